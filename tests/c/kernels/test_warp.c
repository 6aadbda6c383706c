#include "testing.h"

#include "kernels/warp/bytes.h"

#include <math.h>
#include <stdlib.h>

enum { TRIALS = 600 };

static size_t count_elements(const stk_warp *warp, const stk_warp_image *image)
{
    return (size_t)(image->extent[0] * image->extent[1] * warp->channels);
}

/* Some span several tiles, and some put positions exactly on pixels and edges. */
static stk_warp random_warp(stk_random *random, uint64_t trial)
{
    stk_warp warp = {
        .in = {.type = STK_UINT8, .extent = {0, 0, 1}},
        .out = {.type = STK_UINT8, .extent = {0, 0, 1}},
        .channels = random_between(random, 1, 4),
        .ndim = 2,
        .linear = random_between(random, 0, 2),
        .fills = random_between(random, 0, 1),
        .fill = (double)random_between(random, 0, 255),
    };
    const double grid = trial % 3 ? 0x1p30 : 2;

    for (int i = 0; i < 2; i++) {
        warp.in.extent[i] = random_between(random, i ? 2 : 8, 40);
        warp.out.extent[i] = random_between(random, 1, trial % 16 == (uint64_t)i ? 600 : 40);
        for (int j = 0; j < 2; j++)
            warp.map[i][j] = round((stk_random_uniform(random) * 2 - 0.8) * grid) / grid;
        warp.map[i][3] = round((stk_random_uniform(random) * 24 - 8) * grid) / grid;
    }
    return warp;
}

static guarded random_input(stk_random *random, stk_warp *warp, uint64_t trial)
{
    const size_t count = count_elements(warp, &warp->in);
    const guarded in = guarded_alloc(count, trial & 1);
    uint8_t *bytes = warp->in.data = in.data;

    fill_randomly(random, bytes, count);
    for (size_t i = 0; trial % 5 == 0 && i < count; i++)
        bytes[i] = bytes[i] & 1 ? 255 : 0;
    return in;
}

static guarded run(stk_warp warp, stk_type type, stk_simd level, uint64_t trial)
{
    const guarded out =
        guarded_alloc(count_elements(&warp, &warp.out) * stk_type_size(type), trial & 2);

    warp.out.type = type;
    warp.out.data = out.data;
    stk_warp_with(level, &warp);
    return out;
}

TEST(fixed_point_is_close_to_double_precision)
{
    for (uint64_t trial = 0; trial < TRIALS; trial++) {
        stk_random random = test_random(trial);
        stk_warp warp = random_warp(&random, trial);

        warp.linear = true;
        assert_true(stk_warp_suits_bytes(&warp));
        const guarded in = random_input(&random, &warp, trial);
        const guarded fixed = run(warp, STK_UINT8, STK_SIMD_NONE, trial);
        const guarded exact = run(warp, STK_FLOAT64, STK_SIMD_NONE, trial);
        for (size_t i = 0; i < count_elements(&warp, &warp.out); i++)
            if (fabs(((uint8_t *)fixed.data)[i] - ((double *)exact.data)[i]) > 0.5 + 0.55)
                fail_msg("trial %d differs at %zu", (int)trial, i);
        guarded_free(in);
        guarded_free(fixed);
        guarded_free(exact);
    }
}

TEST(the_vector_kernel_equals_the_portable_one)
{
    if (stk_simd_level() == STK_SIMD_NONE)
        skip();
    for (uint64_t trial = 0; trial < TRIALS; trial++) {
        stk_random random = test_random(trial);
        stk_warp warp = random_warp(&random, trial);
        const guarded in = random_input(&random, &warp, trial);
        const guarded portable = run(warp, STK_UINT8, STK_SIMD_NONE, trial);
        const guarded vector = run(warp, STK_UINT8, stk_simd_level(), trial);

        if (memcmp(portable.data, vector.data, count_elements(&warp, &warp.out)) != 0)
            fail_msg("trial %d differs", (int)trial);
        guarded_free(in);
        guarded_free(portable);
        guarded_free(vector);
    }
}

TEST(far_positions_give_the_fill_or_a_corner)
{
    static const double distances[] = {2000, 15000, 17000, 4e4, 3e9, 1e19, 1e200};

    for (uint64_t trial = 0; trial < TRIALS; trial++) {
        stk_random random = test_random(trial);
        stk_warp warp = random_warp(&random, trial);
        const bool after = random_between(&random, 0, 1);

        warp.map[0][3] = warp.map[1][3] = distances[trial % 7] * (after ? 1 : -1);
        const guarded in = random_input(&random, &warp, trial);
        const guarded out = run(warp, STK_UINT8, stk_simd_level(), trial);
        const size_t channels = (size_t)warp.channels;
        const uint8_t *corner =
            (uint8_t *)in.data + (after ? count_elements(&warp, &warp.in) - channels : 0);
        for (size_t i = 0; i < count_elements(&warp, &warp.out); i++)
            if (((uint8_t *)out.data)[i] != (warp.fills ? warp.fill : corner[i % channels]))
                fail_msg("trial %d differs at %zu", (int)trial, i);
        guarded_free(in);
        guarded_free(out);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fixed_point_is_close_to_double_precision),
        cmocka_unit_test(the_vector_kernel_equals_the_portable_one),
        cmocka_unit_test(far_positions_give_the_fill_or_a_corner),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
