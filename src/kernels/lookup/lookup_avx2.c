/* A byte shuffle looks up 16 entries, and gives 0 for a negative index. So the shuffle of row r by
 * x - 16r counts only for the rows up to x's own. If each row is stored XOR the one before it, the
 * XOR of those shuffles is x's entry. The two halves of the table go side by side. */
#include "kernels/lookup/lookup.h"

#include <immintrin.h>

enum { VECTOR = 32, ROW = 16, ROWS_PER_HALF = 8 };

typedef struct {
    __m256i rows[2][ROWS_PER_HALF];
} row_differences;

static void prepare(row_differences *prepared, const stk_byte_table *table)
{
    const __m128i *rows = (const __m128i *)table->at;

    for (int half = 0; half < 2; half++) {
        __m256i before = _mm256_setzero_si256();

        for (int r = 0; r < ROWS_PER_HALF; r++) {
            const __m256i row = _mm256_broadcastsi128_si256(_mm_loadu_si128(rows++));

            prepared->rows[half][r] = _mm256_xor_si256(row, before);
            before = row;
        }
    }
}

static inline __m256i look_up(const row_differences *table, __m256i x)
{
    __m256i index = _mm256_and_si256(x, _mm256_set1_epi8(INT8_MAX));
    __m256i low = _mm256_setzero_si256(), high = low;

    for (int r = 0; r < ROWS_PER_HALF; r++) {
        low = _mm256_xor_si256(low, _mm256_shuffle_epi8(table->rows[0][r], index));
        high = _mm256_xor_si256(high, _mm256_shuffle_epi8(table->rows[1][r], index));
        index = _mm256_subs_epi8(index, _mm256_set1_epi8(ROW));
    }
    return _mm256_blendv_epi8(low, high, x);
}

static void map_bytes(__m256i *to, const __m256i *from, int64_t steps, const stk_byte_table *table)
{
    row_differences prepared;

    prepare(&prepared, table);
    for (int64_t i = 0; i < steps; i++)
        _mm256_storeu_si256(to + i, look_up(&prepared, _mm256_loadu_si256(from + i)));
}

/* Takes the bytes at places 0, 3, 6... from `a`, at 1, 4, 7... from `b`, and the rest from `c`. */
static inline __m256i interleave(__m256i a, __m256i b, __m256i c)
{
    static const int8_t thirds[VECTOR + 2] = {0, 0, -1, 0, 0, -1, 0, 0, -1, 0, 0, -1,
                                              0, 0, -1, 0, 0, -1, 0, 0, -1, 0, 0, -1,
                                              0, 0, -1, 0, 0, -1, 0, 0, -1, 0};
    const __m256i second = _mm256_loadu_si256((const __m256i *)(thirds + 1));
    const __m256i third = _mm256_loadu_si256((const __m256i *)thirds);

    return _mm256_blendv_epi8(_mm256_blendv_epi8(a, b, second), c, third);
}

/* At any one place, three vectors in a row hold three different channels. So blends can sort them
 * by channel and back, and no byte has to move. */
static void map_rgb(__m256i *to, const __m256i *from, int64_t steps, const stk_byte_table *tables)
{
    row_differences prepared[3];

    for (int channel = 0; channel < 3; channel++)
        prepare(&prepared[channel], &tables[channel]);
    for (int64_t i = 0; i < steps; i++, from += 3, to += 3) {
        const __m256i x = _mm256_loadu_si256(from), y = _mm256_loadu_si256(from + 1),
                      z = _mm256_loadu_si256(from + 2);
        const __m256i red = look_up(&prepared[0], interleave(x, y, z));
        const __m256i green = look_up(&prepared[1], interleave(z, x, y));
        const __m256i blue = look_up(&prepared[2], interleave(y, z, x));

        _mm256_storeu_si256(to, interleave(red, green, blue));
        _mm256_storeu_si256(to + 1, interleave(blue, red, green));
        _mm256_storeu_si256(to + 2, interleave(green, blue, red));
    }
}

int64_t stk_lookup_avx2(uint8_t *to, const uint8_t *from, int64_t pixels, int64_t channels,
                        const stk_byte_table *tables)
{
    const int64_t steps = pixels / VECTOR;

    if (channels == 1)
        map_bytes((__m256i *)to, (const __m256i *)from, steps, tables);
    else if (channels == 3)
        map_rgb((__m256i *)to, (const __m256i *)from, steps, tables);
    else
        return 0;
    return steps * VECTOR;
}
