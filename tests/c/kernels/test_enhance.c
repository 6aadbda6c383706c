/* Pillow judges the values, in tests/operators. Here the levels must agree, and stay in bounds. */
#include "testing.h"

#include "kernels/color/enhance.h"

enum { MOST_PIXELS = 700, MOST_BYTES = 3 * MOST_PIXELS };

typedef struct {
    stk_byte_table table;
    uint8_t saturated[MOST_BYTES], shifted[MOST_BYTES], sharpened[MOST_BYTES];
    uint8_t low[3], high[3];
    int64_t sum;
} results;

static void run_kernels(results *made, stk_simd level, uint64_t trial)
{
    const stk_enhance_kernels *kernels = stk_enhance_kernels_for(level);
    stk_random random = test_random(trial);
    const int64_t pixels = random_between(&random, 0, MOST_PIXELS), channels = trial & 4 ? 1 : 3;
    const int64_t row = random_between(&random, 1, 40) * channels, rim = row + channels;
    const float factor = (float)(3 * stk_random_uniform(&random));
    const uint8_t byte = (uint8_t)stk_random_bits(&random);
    const size_t bytes = (size_t)(pixels * channels);
    const guarded in = guarded_alloc(bytes, trial & 1), out = guarded_alloc(bytes, trial & 2);

    memset(made, 0, sizeof *made);
    fill_randomly(&random, in.data, bytes);
    kernels->scale_levels(&made->table, byte, factor);
    kernels->find_range(made->low, made->high, in.data, pixels, channels);
    made->sum = kernels->sum_greys(in.data, pixels, channels);
    if (pixels * channels > 2 * rim)
        kernels->sharpen(made->sharpened, (uint8_t *)in.data + rim, pixels * channels - 2 * rim,
                         row, channels, factor);
    if (channels == 3) {
        kernels->saturate(memcpy(out.data, in.data, bytes), pixels, factor);
        memcpy(made->saturated, out.data, bytes);
        kernels->shift_hue(in.data, pixels, byte);
        memcpy(made->shifted, in.data, bytes);
    }
    guarded_free(in);
    guarded_free(out);
}

TEST(the_vector_kernels_equal_the_portable_ones)
{
    if (stk_simd_level() == STK_SIMD_NONE)
        skip();
    for (uint64_t trial = 0; trial < 1000; trial++) {
        results portable, vector;

        run_kernels(&portable, STK_SIMD_NONE, trial);
        run_kernels(&vector, stk_simd_level(), trial);
        assert_memory_equal(&portable, &vector, sizeof portable);
    }
}

TEST(the_sum_of_greys_may_pass_32_bits)
{
    const int64_t pixels = 17 << 20;
    const guarded white = guarded_alloc((size_t)pixels, false);

    memset(white.data, UINT8_MAX, (size_t)pixels);
    assert_int_equal(stk_enhance_kernels_for(stk_simd_level())->sum_greys(white.data, pixels, 1),
                     pixels * UINT8_MAX);
    guarded_free(white);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_vector_kernels_equal_the_portable_ones),
        cmocka_unit_test(the_sum_of_greys_may_pass_32_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
