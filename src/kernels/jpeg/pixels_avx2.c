#include "kernels/jpeg/pixels.h"

#include "kernels/common/vectors_avx2.h"
#include "kernels/jpeg/arithmetic.h"

/* The inverse DCT. A pass works on 8 lines at once. It takes four vectors of pairs of terms, which
 * are frequencies 0 and 4, 2 and 6, 1 and 3, 5 and 7, and gives a vector for each place. */

STK_SPECIALIZED __m256i weigh(__m256i pairs, int first, int second)
{
    const uint32_t weights = (uint16_t)first | (uint32_t)second << 16;

    return _mm256_madd_epi16(pairs, _mm256_set1_epi32((int32_t)weights));
}

STK_SPECIALIZED __m256i weigh_odd(const __m256i in[4], int x1, int x3, int x5, int x7)
{
    return _mm256_add_epi32(weigh(in[2], x1, x3), weigh(in[3], x5, x7));
}

STK_SPECIALIZED void butterfly(__m256i out[8], int i, __m256i even, __m256i odd)
{
    out[i] = _mm256_add_epi32(even, odd);
    out[7 - i] = _mm256_sub_epi32(even, odd);
}

STK_SPECIALIZED void transform(__m256i out[8], const __m256i in[4], int32_t rounding)
{
    const __m256i half = _mm256_set1_epi32(rounding);
    const __m256i sum = _mm256_add_epi32(weigh(in[0], STK_COS4, STK_COS4), half);
    const __m256i difference = _mm256_add_epi32(weigh(in[0], STK_COS4, -STK_COS4), half);
    const __m256i outer = weigh(in[1], STK_COS2, STK_COS6);
    const __m256i inner = weigh(in[1], STK_COS6, -STK_COS2 - 1);

    butterfly(out, 0, _mm256_add_epi32(sum, outer),
              weigh_odd(in, STK_COS1, STK_COS3, STK_COS5, STK_COS7));
    butterfly(out, 1, _mm256_add_epi32(difference, inner),
              weigh_odd(in, STK_COS3, 1 - STK_COS7, 1 - STK_COS1, 1 - STK_COS5));
    butterfly(out, 2, _mm256_sub_epi32(difference, inner),
              weigh_odd(in, STK_COS5, 1 - STK_COS1, STK_COS7 + 1, STK_COS3));
    butterfly(out, 3, _mm256_sub_epi32(sum, outer),
              weigh_odd(in, STK_COS7, 1 - STK_COS5, STK_COS3, -STK_COS1));
}

STK_SPECIALIZED __m256 narrow_rows(__m256i upper, __m256i lower)
{
    return _mm256_castsi256_ps(_mm256_packs_epi32(_mm256_srai_epi32(upper, STK_IDCT_COLUMN_SHIFT),
                                                  _mm256_srai_epi32(lower, STK_IDCT_COLUMN_SHIFT)));
}

/* Gives the row pass its terms. A block's layout keeps pairs whole, so only 32-bit units move. */
STK_SPECIALIZED void transform_columns(__m256i terms[4], const int16_t *block,
                                       const uint16_t *quantizers)
{
    __m256i in[4], rows[8];

    for (ptrdiff_t i = 0; i < 4; i++)
        in[i] = _mm256_mullo_epi16(load_vector(block + 16 * i), load_vector(quantizers + 16 * i));
    transform(rows, in, 1 << (STK_IDCT_COLUMN_SHIFT - 1));

    const __m256 a = narrow_rows(rows[0], rows[1]), b = narrow_rows(rows[2], rows[3]);
    const __m256 c = narrow_rows(rows[4], rows[5]), d = narrow_rows(rows[6], rows[7]);
    const __m256i top_02 = _mm256_castps_si256(_mm256_shuffle_ps(a, b, 0x88));
    const __m256i top_13 = _mm256_castps_si256(_mm256_shuffle_ps(a, b, 0xdd));
    const __m256i bottom_02 = _mm256_castps_si256(_mm256_shuffle_ps(c, d, 0x88));
    const __m256i bottom_13 = _mm256_castps_si256(_mm256_shuffle_ps(c, d, 0xdd));

    terms[0] = _mm256_permute2x128_si256(top_02, bottom_02, 0x20);
    terms[1] = _mm256_permute2x128_si256(top_13, bottom_13, 0x20);
    terms[2] = _mm256_permute2x128_si256(top_02, bottom_02, 0x31);
    terms[3] = _mm256_permute2x128_si256(top_13, bottom_13, 0x31);
}

/* Interleaves the high halves of two columns, and rounds off the bits that remain. */
STK_SPECIALIZED __m256i narrow_columns(__m256i left, __m256i right)
{
    const __m256i high = _mm256_blend_epi16(_mm256_srli_epi32(left, 16), right, 0xaa);

    return _mm256_mulhrs_epi16(high, _mm256_set1_epi16(1 << (31 - STK_IDCT_ROW_SHIFT)));
}

/* Gives rows 0 1 4 5 and 2 3 6 7 of the samples. */
STK_SPECIALIZED void transform_rows(__m256i samples[2], const __m256i terms[4])
{
    __m256i x[8];

    transform(x, terms, 0);
    const __m256i a = _mm256_packs_epi16(narrow_columns(x[0], x[1]), narrow_columns(x[4], x[5]));
    const __m256i b = _mm256_packs_epi16(narrow_columns(x[2], x[3]), narrow_columns(x[6], x[7]));
    const __m256i left = _mm256_unpacklo_epi16(a, b), right = _mm256_unpackhi_epi16(a, b);

    samples[0] = _mm256_unpacklo_epi32(left, right);
    samples[1] = _mm256_unpackhi_epi32(left, right);
}

STK_SPECIALIZED void clear_block(int16_t *block)
{
    for (ptrdiff_t i = 0; i < STK_DCT_SIZE; i += 16)
        store_vector(block + i, _mm256_setzero_si256());
}

STK_SPECIALIZED void store_rows(int8_t *upper, ptrdiff_t stride, __m256i rows)
{
    _mm256_storeu2_m128i((__m128i *)(upper + 4 * stride), (__m128i *)upper, rows);
}

STK_SPECIALIZED void finish_pair(int8_t *samples, ptrdiff_t stride, const __m256i left_terms[4],
                                 const __m256i right_terms[4])
{
    __m256i left[2], right[2];

    transform_rows(left, left_terms);
    transform_rows(right, right_terms);
    store_rows(samples, stride, _mm256_unpacklo_epi64(left[0], right[0]));
    store_rows(samples + stride, stride, _mm256_unpackhi_epi64(left[0], right[0]));
    store_rows(samples + 2 * stride, stride, _mm256_unpacklo_epi64(left[1], right[1]));
    store_rows(samples + 3 * stride, stride, _mm256_unpackhi_epi64(left[1], right[1]));
}

/* Each pass takes a batch of blocks. Its chains of dependent instructions are then short enough for
 * the processor to overlap several. */
static void invert(int8_t *samples, ptrdiff_t stride, const stk_dct_run *given)
{
    enum { BATCH = 32 };
    const stk_dct_run run = *given;
    __m256i terms[BATCH][4];

    for (int start = 0; start < run.count; start += BATCH) {
        const int count = STK_MIN(run.count - start, BATCH);

        for (int i = 0; i < count; i++) {
            int16_t *block = stk_dct_block_at(&run, start + i);
            transform_columns(terms[i], block, run.quantizers);
            clear_block(block);
        }
        for (int i = 0; i < count; i += 2, samples += 16)
            finish_pair(samples, stride, terms[i], terms[STK_MIN(i + 1, count - 1)]);
    }
}

static void clear(const stk_dct_run *given)
{
    const stk_dct_run run = *given;

    for (int i = 0; i < run.count; i++)
        clear_block(stk_dct_block_at(&run, i));
}

/* Upsampling and colour. A group of pixels is split into the even and the odd ones, which suits
 * halved chroma and makes the bytes cheap to interleave. */

enum { GROUP = 32 };

/* Each 16 bits are a pixel's Cb and Cr. */
typedef struct {
    __m256i even, odd;
} group_chroma;

typedef struct {
    __m256i first, green, last;
} primaries;

STK_SPECIALIZED __m256i blend(__m256i near, __m256i far)
{
    return _mm256_add_epi16(_mm256_add_epi16(near, near), _mm256_add_epi16(near, far));
}

STK_SPECIALIZED __m256i widen(const int8_t *samples)
{
    return _mm256_cvtepi8_epi16(_mm_loadu_si128((const __m128i *)samples));
}

static void blend_down(int16_t *blended, const int8_t *near, const int8_t *far, int count)
{
    for (int i = 0; i < count; i += 16)
        store_vector(blended + i, blend(widen(near + i), widen(far + i)));
}

STK_SPECIALIZED __m256i join_bytes(__m256i low, __m256i high)
{
    return _mm256_blendv_epi8(high, low, _mm256_set1_epi16(0xff));
}

STK_SPECIALIZED group_chroma full_chroma(const stk_sample_row *row, ptrdiff_t x)
{
    const __m256i cb = load_vector(row->chroma[0] + x), cr = load_vector(row->chroma[1] + x);

    return (group_chroma){join_bytes(cb, _mm256_slli_epi16(cr, 8)),
                          join_bytes(_mm256_srli_epi16(cb, 8), cr)};
}

/* For every other pixel of a group. Only `group` changes along a row, so the rest is hoisted. */
STK_SPECIALIZED __m256i upsample(const stk_sample_row *row, int x, ptrdiff_t group)
{
    const ptrdiff_t near = (x >> 1) + group * (GROUP / 2);
    const ptrdiff_t far = stk_far_sample(x) + group * (GROUP / 2);
    const __m256i bias =
        _mm256_set1_epi16((int16_t)stk_upsampling_bias(true, row->halved_down, x, 0));
    const __m256i cb =
        blend(load_vector(row->blended[0] + near), load_vector(row->blended[0] + far));
    const __m256i cr =
        blend(load_vector(row->blended[1] + near), load_vector(row->blended[1] + far));

    return join_bytes(_mm256_srli_epi16(_mm256_add_epi16(cb, bias), 4),
                      _mm256_slli_epi16(_mm256_add_epi16(cr, bias), 4));
}

STK_SPECIALIZED __m256i weigh_chroma(__m256i chroma, int cb, int cr)
{
    return _mm256_maddubs_epi16(_mm256_set1_epi16((int16_t)(cb | cr << 8)), chroma);
}

STK_SPECIALIZED __m256i scale(__m256i value, int16_t fraction)
{
    return _mm256_mulhrs_epi16(value, _mm256_set1_epi16(fraction));
}

/* All in 16 bits. Red's and blue's factors are a quarter of the exact ones. Green's are half, split
 * into high and low bytes. Each rounds as arithmetic.h does for every Cb and Cr. */
STK_SPECIALIZED primaries convert(__m256i luma, __m256i chroma, bool is_bgr)
{
    const __m256i red = _mm256_add_epi16(luma, scale(weigh_chroma(chroma, 0, 2), 22970));
    const __m256i blue = _mm256_add_epi16(luma, scale(weigh_chroma(chroma, 2, 0), 29033));
    const __m256i high = weigh_chroma(chroma, 44, 91), low = weigh_chroma(chroma, 13, 105);
    const __m256i sum = _mm256_add_epi16(high, _mm256_srai_epi16(low, 8));
    const __m256i green = _mm256_sub_epi16(luma, scale(sum, 256));

    return (primaries){is_bgr ? blue : red, green, is_bgr ? red : blue};
}

/* Two pixels are three pairs of bytes. This makes the kth pair of each two, and puts it where it
 * lies in whichever 16 bytes of the output it belongs to. */
STK_SPECIALIZED __m256i place_pairs(__m256i low, __m256i high, int k)
{
#define PAIR(place) (int16_t)(0x0800 + 0x0101 * (3 * ((place) + 8 - k) % 8))
    const __m128i order =
        _mm_setr_epi16(PAIR(0), PAIR(1), PAIR(2), PAIR(3), PAIR(4), PAIR(5), PAIR(6), PAIR(7));
#undef PAIR
    return _mm256_shuffle_epi8(_mm256_packus_epi16(low, high), _mm256_set_m128i(order, order));
}

STK_SPECIALIZED void store_pixels(uint8_t *pixels, primaries even, primaries odd)
{
    const __m256i a = place_pairs(even.first, even.green, 0);
    const __m256i b = place_pairs(even.last, odd.first, 1);
    const __m256i c = place_pairs(odd.green, odd.last, 2);
    const __m256i start = _mm256_blend_epi16(_mm256_blend_epi16(a, b, 0x92), c, 0x24);
    const __m256i middle = _mm256_blend_epi16(_mm256_blend_epi16(a, b, 0x24), c, 0x49);
    const __m256i end = _mm256_blend_epi16(_mm256_blend_epi16(a, b, 0x49), c, 0x92);

    store_vector(pixels, _mm256_permute2x128_si256(start, middle, 0x20));
    store_vector(pixels + 32, _mm256_blend_epi32(end, start, 0xf0));
    store_vector(pixels + 64, _mm256_permute2x128_si256(middle, end, 0x31));
}

/* Converts group number `group` of those that start at pixel `first`. */
STK_SPECIALIZED void convert_group(uint8_t *pixels, const stk_sample_row *row, int first,
                                   ptrdiff_t group, bool halved, bool is_bgr)
{
    const ptrdiff_t x = first + group * GROUP;
    const group_chroma chroma =
        halved ? (group_chroma){upsample(row, first, group), upsample(row, first + 1, group)}
               : full_chroma(row, x);
    const __m256i luma = _mm256_xor_si256(load_vector(row->luma + x), _mm256_set1_epi8(INT8_MIN));

    store_pixels(pixels + group * GROUP * 3,
                 convert(_mm256_and_si256(luma, _mm256_set1_epi16(0xff)), chroma.even, is_bgr),
                 convert(_mm256_srli_epi16(luma, 8), chroma.odd, is_bgr));
}

#include "kernels/jpeg/color_loops.h"

const stk_jpeg_kernels stk_jpeg_kernels_avx2 = {invert, clear, blend_down, convert_full,
                                                convert_halved};
