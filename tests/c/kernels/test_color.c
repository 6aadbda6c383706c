#include "testing.h"

#include "base/arith.h"
#include "kernels/color/map.h"
#include "kernels/lookup/histogram.h"

#include <math.h>

enum { MOST_PIXELS = 700, MOST_CHANNELS = 7 };

/* Often a multiple of a quarter, which makes ties, and now and then far out of range. */
static float random_factor(stk_random *random, double bound)
{
    static const float extremes[] = {1e10f, -1e10f, 3e38f, INFINITY, -INFINITY, NAN};
    const double x = (2 * stk_random_uniform(random) - 1) * bound;
    const uint64_t kind = stk_random_below(random, 200);

    return kind < STK_COUNT(extremes) ? extremes[kind] : (float)(kind & 1 ? round(4 * x) / 4 : x);
}

TEST(the_vector_kernel_maps_intensities_as_the_portable_one)
{
    if (stk_simd_level() == STK_SIMD_NONE)
        skip();
    for (uint64_t trial = 0; trial < 1000; trial++) {
        stk_random random = test_random(trial);
        const int64_t count = random_between(&random, 0, MOST_PIXELS);
        const guarded in = guarded_alloc((size_t)count, trial & 1);
        const guarded out = guarded_alloc((size_t)count, trial & 2);
        stk_intensity_map map = {.in_type = STK_UINT8, .out_type = STK_UINT8};
        uint8_t expected[MOST_PIXELS];

        map.scale = random_factor(&random, 2);
        map.shift = random_factor(&random, 200);
        fill_randomly(&random, in.data, (size_t)count);
        stk_map_intensities_with(STK_SIMD_NONE, &map, expected, in.data, count);
        stk_map_intensities(&map, out.data, in.data, count);
        if (memcmp(out.data, expected, (size_t)count) != 0)
            fail_msg("trial %d differs", (int)trial);
        guarded_free(in);
        guarded_free(out);
    }
}

TEST(the_vector_kernel_maps_colors_as_the_portable_one)
{
    if (stk_simd_level() == STK_SIMD_NONE)
        skip();
    for (uint64_t trial = 0; trial < 2000; trial++) {
        stk_random random = test_random(trial);
        stk_color_map map = {STK_UINT8, STK_UINT8, trial & 4 ? 1 : 3, trial & 8 ? 1 : 3, {{0}}};
        const int64_t pixels = random_between(&random, 0, MOST_PIXELS);
        const size_t in_bytes = (size_t)(pixels * map.in_channels);
        const size_t out_bytes = (size_t)(pixels * map.out_channels);
        const guarded in = guarded_alloc(in_bytes, trial & 1);
        const guarded out = guarded_alloc(out_bytes, trial & 2);
        uint8_t expected[3 * MOST_PIXELS];

        for (int row = 0; row < 3; row++)
            for (int column = 0; column < 4; column++)
                map.matrix[row][column] = random_factor(&random, column < 3 ? 1 : 200);
        fill_randomly(&random, in.data, in_bytes);
        stk_map_colors_with(STK_SIMD_NONE, &map, expected, in.data, pixels);
        stk_map_colors(&map, out.data, in.data, pixels);
        if (memcmp(out.data, expected, out_bytes) != 0)
            fail_msg("trial %d differs", (int)trial);
        guarded_free(in);
        guarded_free(out);
    }
}

TEST(histograms_count_each_channel)
{
    for (uint64_t trial = 0; trial < 500; trial++) {
        stk_random random = test_random(trial);
        const int64_t pixels = random_between(&random, 0, 3 * MOST_PIXELS);
        const int64_t channels = random_between(&random, 1, MOST_CHANNELS);
        const guarded in = guarded_alloc((size_t)(pixels * channels), trial & 1);
        const uint8_t *bytes = in.data;
        stk_histogram found[MOST_CHANNELS], expected[MOST_CHANNELS] = {0};

        fill_randomly(&random, in.data, (size_t)(pixels * channels));
        for (int64_t i = 0; i < pixels * channels; i++)
            expected[i % channels].at[bytes[i]]++;
        stk_count_values(found, bytes, pixels, channels);
        assert_memory_equal(found, expected, (size_t)channels * sizeof *found);
        guarded_free(in);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_vector_kernel_maps_intensities_as_the_portable_one),
        cmocka_unit_test(the_vector_kernel_maps_colors_as_the_portable_one),
        cmocka_unit_test(histograms_count_each_channel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
