#include "testing.h"

#include "kernels/warp/pillow.h"

#include <math.h>

enum { TRIALS = 900 };

static size_t count_bytes(const stk_warp *warp, const stk_warp_image *image)
{
    return (size_t)(image->extent[0] * image->extent[1] * warp->channels);
}

/* Some span several tiles, some only scale, and some put positions exactly on pixels and edges. */
static stk_warp random_warp(stk_random *random, uint64_t trial)
{
    stk_warp warp = {
        .in = {.type = STK_UINT8, .extent = {0, 0, 1}},
        .out = {.type = STK_UINT8, .extent = {0, 0, 1}},
        .channels = random_between(random, 1, 4),
        .ndim = 2,
    };
    const double grid = trial % 5 ? 0x1p40 : 2, reach = trial % 31 ? 1 : 1e300;

    for (int i = 0; i < 2; i++) {
        warp.in.extent[i] = random_between(random, 1, 24);
        warp.out.extent[i] = random_between(random, 1, trial % 16 == (uint64_t)i ? 600 : 40);
        for (int j = 0; j < 2; j++)
            if (i == j || trial % 7)
                warp.map[i][j] =
                    round((stk_random_uniform(random) * 2 - 0.8) * grid) / grid * reach;
        warp.map[i][3] = round((stk_random_uniform(random) * 16 - 8) * grid) / grid;
    }
    return warp;
}

static guarded run(stk_warp warp, const stk_pillow_sampling *sampling, stk_simd level,
                   uint64_t trial)
{
    const guarded out = guarded_alloc(count_bytes(&warp, &warp.out), trial & 2);

    warp.out.data = out.data;
    stk_pillow_warp(level, &warp, sampling);
    return out;
}

TEST(the_vector_kernels_equal_the_portable_ones)
{
    if (stk_simd_level() == STK_SIMD_NONE)
        skip();
    for (uint64_t trial = 0; trial < TRIALS; trial++) {
        stk_random random = test_random(trial);
        stk_warp warp = random_warp(&random, trial);
        const stk_pillow_sampling sampling = {
            (stk_interp)(trial % 3), {1, 200, 33, 140}, .is_projective = trial % 5 == 0};
        const guarded in = guarded_alloc(count_bytes(&warp, &warp.in), trial & 1);

        warp.map[2][0] = (stk_random_uniform(&random) - 0.5) / 20; /* The horizon may be in view. */
        warp.map[2][1] = (stk_random_uniform(&random) - 0.5) / 20;
        warp.map[2][3] = 1;
        warp.in.data = in.data;
        fill_randomly(&random, in.data, count_bytes(&warp, &warp.in));
        const guarded portable = run(warp, &sampling, STK_SIMD_NONE, trial);
        const guarded vector = run(warp, &sampling, stk_simd_level(), trial);
        if (memcmp(portable.data, vector.data, count_bytes(&warp, &warp.out)) != 0)
            fail_msg("trial %d differs", (int)trial);
        guarded_free(in);
        guarded_free(portable);
        guarded_free(vector);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_vector_kernels_equal_the_portable_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
