/* The pixel stage of the JPEG decoder: the pixel writer against libjpeg, and vector against
 * portable. */
#include "testing.h"

#include "codecs/jpeg/pixel_writer.h"
#include "kernels/color/space.h"
#include "kernels/jpeg/arithmetic.h"
#include "kernels/jpeg/pixels.h"

#include <stdio.h>
#include <stdlib.h>

#include <jpeglib.h>

enum { MOST_SIDE = 90, MOST_BLOCKS = 6 * (MOST_SIDE / 8 + 1), MOST_SCRATCH = 4 };

static int between(stk_random *random, int least, int greatest)
{
    return (int)random_between(random, least, greatest);
}

/* Files that libjpeg writes from coefficients of our choice. */

typedef struct {
    stk_jpeg_frame frame;
    int16_t blocks[MOST_SIDE / 8 + 1][MOST_BLOCKS]
                  [STK_DCT_SIZE]; /* as the pixel writer takes them */
    unsigned char *bytes;
    unsigned long size;
} picture;

/* The index in a block that lies row by row of the kth coefficient in zigzag order. */
static int natural_index(int k)
{
    int diagonal = 0;

    if (k >= 36)
        return 63 - natural_index(63 - k);
    while (k > diagonal)
        k -= ++diagonal;
    return diagonal % 2 ? 8 * k + diagonal - k : 8 * (diagonal - k) + k;
}

static stk_jpeg_frame random_frame(stk_random *random)
{
    stk_jpeg_frame f = {.component_count = between(random, 0, 5) ? 3 : 1};
    const int most_sampling = f.component_count == 3 ? 2 : 1;

    f.luma_across = between(random, 1, most_sampling);
    f.luma_down = between(random, 1, most_sampling);
    f.width = between(random, f.luma_across == 2 ? 5 : 1, MOST_SIDE);
    f.height = between(random, 1, MOST_SIDE);
    f.mcu_blocks = f.luma_across * f.luma_down + f.component_count - 1;
    f.mcu_columns = (f.width - 1) / (8 * f.luma_across) + 1;
    f.mcu_rows = (f.height - 1) / (8 * f.luma_down) + 1;
    for (int c = 0; c < f.component_count; c++)
        for (int k = 0; k < STK_DCT_SIZE; k++)
            f.components[c].quantizers[k] = (uint16_t)between(random, 1, 12);
    return f;
}

/* From faint to as heavy as is allowed, with the weight in a few coefficients or in many. */
static void make_block(stk_random *random, int16_t *ours, JCOEF *theirs, const uint16_t *quantizers)
{
    const int weight = STK_DCT_MAX_WEIGHT >> between(random, 0, 4);
    const int most = weight >> between(random, 0, 5), last = between(random, 0, 1) ? 63 : 5;
    int left_for_columns[] = {weight, weight}; /* the even ones and the odd ones */

    for (int tries = 0; tries < STK_DCT_SIZE; tries++) {
        const int k = between(random, 0, last);
        int *left = &left_for_columns[natural_index(k) % 2];
        assert_int_equal(stk_is_in_odd_column(k), natural_index(k) % 2);
        const int limit = STK_MIN(STK_MIN(*left, most) / quantizers[k], 1023);
        const int value = between(random, 0, 3) ? between(random, -limit, limit) : limit;
        if (ours[stk_dct_places[k]] != 0)
            continue;
        ours[stk_dct_places[k]] = theirs[natural_index(k)] = (int16_t)value;
        *left -= abs(value) * quantizers[k];
    }
}

static jvirt_barray_ptr make_component(stk_random *random, picture *p, j_compress_ptr jpeg, int c)
{
    const stk_jpeg_frame *f = &p->frame;
    const int across = c ? 1 : f->luma_across, down = c ? 1 : f->luma_down;
    const int first = c ? f->luma_across * f->luma_down + c - 1 : 0;
    j_common_ptr common = (j_common_ptr)jpeg;
    jvirt_barray_ptr array = jpeg->mem->request_virt_barray(
        common, JPOOL_IMAGE, TRUE, f->mcu_columns * across, f->mcu_rows * down, down);

    jpeg->comp_info[c].h_samp_factor = across;
    jpeg->comp_info[c].v_samp_factor = down;
    jpeg->comp_info[c].quant_tbl_no = c;
    jpeg->quant_tbl_ptrs[c] = jpeg_alloc_quant_table(common);
    for (int k = 0; k < STK_DCT_SIZE; k++)
        jpeg->quant_tbl_ptrs[c]->quantval[natural_index(k)] = f->components[c].quantizers[k];

    jpeg->mem->realize_virt_arrays(common);
    for (int y = 0; y < f->mcu_rows * down; y++) {
        JBLOCKROW row = jpeg->mem->access_virt_barray(common, array, y, 1, TRUE)[0];
        for (int x = 0; x < f->mcu_columns * across; x++) {
            const int i = x / across * f->mcu_blocks + first + y % down * across + x % across;
            make_block(random, p->blocks[y / down][i], row[x], f->components[c].quantizers);
        }
    }
    return array;
}

static void make_picture(stk_random *random, picture *p)
{
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct jpeg = {.err = jpeg_std_error(&errors)};
    jvirt_barray_ptr arrays[STK_JPEG_MAX_COMPONENTS];

    memset(p, 0, sizeof *p);
    p->frame = random_frame(random);
    jpeg_create_compress(&jpeg);
    jpeg_mem_dest(&jpeg, &p->bytes, &p->size);
    jpeg.image_width = p->frame.width;
    jpeg.image_height = p->frame.height;
    jpeg.input_components = p->frame.component_count;
    jpeg.in_color_space = p->frame.component_count == 3 ? JCS_YCbCr : JCS_GRAYSCALE;
    jpeg_set_defaults(&jpeg);
    for (int c = 0; c < p->frame.component_count; c++)
        arrays[c] = make_component(random, p, &jpeg, c);
    jpeg_write_coefficients(&jpeg, arrays);
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
}

static void decode_with_libjpeg(uint8_t rows[][3 * MOST_SIDE], const picture *p, stk_color color)
{
    struct jpeg_error_mgr errors;
    struct jpeg_decompress_struct jpeg = {.err = jpeg_std_error(&errors)};
    uint8_t buffer[3 * MOST_SIDE], *row = buffer;

    jpeg_create_decompress(&jpeg);
    jpeg_mem_src(&jpeg, p->bytes, p->size);
    jpeg_read_header(&jpeg, TRUE);
    jpeg.out_color_space = color == STK_GRAY ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_start_decompress(&jpeg);
    for (int y = 0; y < p->frame.height; y++) {
        jpeg_read_scanlines(&jpeg, &row, 1);
        if (color == STK_GRAY)
            memcpy(rows[y], row, p->frame.width);
        else
            stk_convert_rgb(rows[y], color, row, p->frame.width);
    }
    jpeg_destroy_decompress(&jpeg);
}

/* The pixel writer. */

typedef struct {
    stk_random *random;
    guarded parts[MOST_SCRATCH];
    int count;
} scratch;

static void *take_scratch(void *context, size_t bytes)
{
    scratch *s = context;

    assert_true(s->count < MOST_SCRATCH);
    s->parts[s->count] = guarded_alloc(stk_align_up(bytes, 64), between(s->random, 0, 1));
    fill_randomly(s->random, s->parts[s->count].data, bytes);
    return s->parts[s->count++].data;
}

static void write_window(const picture *p, const stk_decoding *window)
{
    static const int16_t zeros[MOST_BLOCKS * STK_DCT_SIZE];
    const stk_jpeg_area area = stk_jpeg_area_of(&p->frame, window);
    const size_t bytes = sizeof p->blocks[0][0] * area.columns * p->frame.mcu_blocks;
    const guarded blocks = guarded_alloc(bytes, false);
    stk_jpeg_pixel_writer *writer = stk_jpeg_pixel_writer_create(&p->frame, window, window->color);

    for (int y = area.top; y < area.top + area.rows; y++) {
        memcpy(blocks.data, p->blocks[y][(ptrdiff_t)area.left * p->frame.mcu_blocks], bytes);
        stk_jpeg_write_pixels(writer, blocks.data);
        assert_true(memcmp(blocks.data, zeros, bytes) == 0);
    }
    guarded_free(blocks);
}

static void random_span(stk_random *random, int64_t *start, int64_t *length, int side)
{
    *start = between(random, 0, 3) ? between(random, 0, side - 1) : 0;
    *length = between(random, 0, 3) ? random_between(random, 1, side - *start) : side - *start;
}

static bool window_matches(stk_random *random, const picture *p, stk_color color,
                           uint8_t expected[][3 * MOST_SIDE])
{
    enum { UNTOUCHED = 0x5a };
    const int channels = stk_color_channels(color, 0);
    const stk_encoded_image image = {.height = p->frame.height, .width = p->frame.width};
    scratch s = {.random = random};
    stk_decoding w = {.image = &image, .color = color, .scratch = take_scratch, .context = &s};
    bool matches = true;

    random_span(random, &w.top, &w.height, p->frame.height);
    random_span(random, &w.left, &w.width, p->frame.width);
    const int64_t row_bytes = w.width * channels;
    w.row_stride = row_bytes + 1;
    const guarded pixels = guarded_alloc(w.height * w.row_stride, between(random, 0, 1));
    w.pixels = memset(pixels.data, UNTOUCHED, w.height * w.row_stride);

    write_window(p, &w);
    for (int64_t y = 0; y < w.height; y++) {
        const uint8_t *row = w.pixels + y * w.row_stride;
        matches &= memcmp(row, expected[w.top + y] + w.left * channels, row_bytes) == 0;
        matches &= row[row_bytes] == UNTOUCHED;
    }
    guarded_free(pixels);
    while (s.count > 0)
        guarded_free(s.parts[--s.count]);
    return matches;
}

TEST(the_pixel_writer_gives_libjpegs_pixels)
{
    static const stk_color colors[] = {STK_RGB, STK_BGR, STK_GRAY, STK_YCBCR};
    static picture p;
    static uint8_t expected[MOST_SIDE][3 * MOST_SIDE];

    for (uint64_t trial = 0; trial < 400; trial++) {
        stk_random random = test_random(trial);
        const stk_color color = colors[trial % STK_COUNT(colors)];

        make_picture(&random, &p);
        decode_with_libjpeg(expected, &p, color);
        free(p.bytes);
        for (int window = 0; window < 12; window++)
            if (!window_matches(&random, &p, color, expected))
                fail_msg("window %d of trial %d differs", window, (int)trial);
    }
}

/* The kernels. */

static void get_both(const stk_jpeg_kernels *kernels[2])
{
    if (stk_simd_level() == STK_SIMD_NONE)
        skip();
    kernels[0] = stk_jpeg_kernels_for(STK_SIMD_NONE);
    kernels[1] = stk_jpeg_kernels_for(stk_simd_level());
}

TEST(the_inverse_dcts_agree_at_any_weight)
{
    enum { COUNT = 70, STRIDE = 8 * COUNT + STK_SAMPLE_SLACK };
    const stk_jpeg_kernels *kernels[2];
    get_both(kernels);

    for (uint64_t trial = 0; trial < 300; trial++) {
        stk_random random = test_random(trial);
        const int most = INT16_MAX >> trial % 15, count = between(&random, 1, COUNT);
        _Alignas(32) int16_t blocks[2][COUNT * STK_DCT_SIZE];
        _Alignas(32) uint16_t quantizers[STK_DCT_SIZE];
        int8_t samples[2][8][STRIDE];

        for (int k = 0; k < STK_DCT_SIZE; k++)
            quantizers[k] = (uint16_t)between(&random, 1, trial % 4 ? 2 : UINT16_MAX);
        for (int i = 0; i < COUNT * STK_DCT_SIZE; i++)
            blocks[0][i] = blocks[1][i] = (int16_t)between(&random, -most - 1, most);
        for (int i = 0; i < 2; i++)
            kernels[i]->invert((int8_t *)samples[i], STRIDE,
                               &(stk_dct_run){blocks[i], count, 1, 2, quantizers});
        assert_memory_equal(blocks[0], blocks[1], sizeof blocks[0]);
        for (int y = 0; y < 8; y++)
            assert_memory_equal(samples[0][y], samples[1][y], 8 * (size_t)count);
    }
}

TEST(the_colours_agree_for_all_chroma)
{
    enum { COUNT = 256, ROOM = COUNT + STK_SAMPLE_SLACK };
    int8_t luma[ROOM], cb[ROOM], cr[ROOM];
    uint8_t pixels[2][3 * COUNT];
    const stk_sample_row row = {.luma = luma, .chroma = {cb, cr}, .count = COUNT};
    const stk_jpeg_kernels *kernels[2];
    get_both(kernels);

    for (int x = 0; x < ROOM; x++)
        cb[x] = (int8_t)x;
    for (int y = INT8_MIN; y <= INT8_MAX; y += 51)
        for (int red = INT8_MIN; red <= INT8_MAX; red++) {
            memset(luma, y, ROOM);
            memset(cr, red, ROOM);
            for (int i = 0; i < 2; i++)
                kernels[i]->convert_full(pixels[i], &row);
            assert_memory_equal(pixels[0], pixels[1], sizeof pixels[0]);
        }
}

TEST(upsampled_rows_agree)
{
    enum { HALF = 300, ROOM = 2 * HALF + STK_SAMPLE_SLACK };
    const stk_jpeg_kernels *kernels[2];
    get_both(kernels);

    for (uint64_t trial = 0; trial < 1000; trial++) {
        stk_random random = test_random(trial);
        int8_t samples[5][ROOM];
        int16_t blended[2][ROOM];
        stk_sample_row row = {.luma = samples[4],
                              .blended = {blended[0] + 1, blended[1] + 1},
                              .halved_down = trial & 1,
                              .is_bgr = trial & 2,
                              .first = between(&random, 0, HALF),
                              .count = between(&random, 1, HALF)};
        const size_t bytes = 3 * (size_t)row.count;
        guarded pixels[2];

        fill_randomly(&random, samples, sizeof samples);
        for (int i = 0; i < 2; i++) {
            memset(blended, 0, sizeof blended);
            for (int c = 0; c < 2; c++)
                kernels[i]->blend_down(blended[c], samples[c], samples[2 + c], HALF + 2);
            pixels[i] = guarded_alloc(bytes, trial & 4);
            kernels[i]->convert_halved(pixels[i].data, &row);
        }
        assert_memory_equal(pixels[0].data, pixels[1].data, bytes);
        guarded_free(pixels[0]);
        guarded_free(pixels[1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_pixel_writer_gives_libjpegs_pixels),
        cmocka_unit_test(the_inverse_dcts_agree_at_any_weight),
        cmocka_unit_test(the_colours_agree_for_all_chroma),
        cmocka_unit_test(upsampled_rows_agree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
