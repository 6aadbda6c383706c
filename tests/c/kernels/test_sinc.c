#include "testing.h"

#include "base/arith.h"
#include "kernels/sinc/sinc.h"

#include <math.h>

static const stk_type types[] = {STK_FLOAT32, STK_INT16,  STK_UINT8, STK_INT8,
                                 STK_UINT16,  STK_UINT32, STK_INT32};

static size_t bytes_of(const stk_sinc *sinc, stk_type type, int64_t length)
{
    return (size_t)(length * sinc->channels) * stk_type_size(type);
}

/* Some steps are so long that a block's outputs cannot share a copy of the input. */
static stk_sinc draw_task(stk_random *random)
{
    const double step = exp2(11 * stk_random_uniform(random) - 4);
    const bool drifts = random_between(random, 0, 1);
    const int lobes = (int)random_between(random, 3, 24);
    stk_sinc sinc = {.step = step, .drifts = drifts};

    sinc.filter = stk_design_sinc(lobes, drifts ? 1 : STK_MAX(step, 1));
    sinc.range = (stk_sample_range)random_between(random, STK_AROUND_ZERO, STK_ABOVE_ZERO);
    sinc.channels = random_between(random, 1, 3);
    sinc.in.type = types[stk_random_below(random, STK_COUNT(types))];
    sinc.out.type = types[stk_random_below(random, 2) * stk_random_below(random, STK_COUNT(types))];
    sinc.in.length = random_between(random, 1, (int64_t)(600 * step));
    sinc.out.length = (int64_t)ceil((double)sinc.in.length / step);
    return sinc;
}

static guarded draw_input(stk_random *random, stk_sinc *sinc, bool guard_start)
{
    const size_t bytes = bytes_of(sinc, sinc->in.type, sinc->in.length);
    const guarded in = guarded_alloc(bytes, guard_start);

    if (sinc->in.type == STK_FLOAT32)
        for (size_t i = 0; i < bytes / sizeof(float); i++)
            ((float *)in.data)[i] = (float)(2 * stk_random_uniform(random) - 1);
    else
        fill_randomly(random, in.data, bytes);
    sinc->in.data = in.data;
    return in;
}

static guarded resample(stk_simd level, stk_sinc sinc, bool guard_start)
{
    const guarded out = guarded_alloc(bytes_of(&sinc, sinc.out.type, sinc.out.length), guard_start);
    const guarded table = guarded_alloc(stk_sinc_table_bytes(&sinc.filter), guard_start);
    const guarded scratch = guarded_alloc(stk_sinc_scratch_bytes(&sinc), guard_start);

    memset(scratch.data, 0xff, stk_sinc_scratch_bytes(&sinc));
    sinc.out.data = out.data;
    stk_tabulate_sinc(&sinc.filter, table.data);
    stk_sinc_resample(level, &sinc, scratch.data);
    guarded_free(table);
    guarded_free(scratch);
    return out;
}

TEST(the_vector_kernel_equals_the_portable_one)
{
    if (stk_simd_level() == STK_SIMD_NONE)
        skip();
    for (uint64_t trial = 0; trial < 200; trial++) {
        stk_random random = test_random(trial);
        stk_sinc sinc = draw_task(&random);
        const guarded in = draw_input(&random, &sinc, trial & 1);
        const guarded expected = resample(STK_SIMD_NONE, sinc, trial & 2);
        const guarded got = resample(stk_simd_level(), sinc, trial & 2);

        assert_memory_equal(got.data, expected.data,
                            bytes_of(&sinc, sinc.out.type, sinc.out.length));
        guarded_free(in);
        guarded_free(expected);
        guarded_free(got);
    }
}

/* Leaves a part of the output, and only the input that it needs. */
static void draw_window(stk_random *random, stk_sinc *sinc)
{
    int64_t first, end;

    sinc->out.start = random_between(random, 0, sinc->out.length - 1);
    sinc->out.length = random_between(random, 1, sinc->out.length - sinc->out.start);
    stk_sinc_reach(sinc, &first, &end);
    sinc->in.start = STK_MAX(first, 0);
    sinc->in.length = STK_MIN(end, sinc->in.length) - sinc->in.start;
    sinc->in.data = (char *)sinc->in.data + bytes_of(sinc, sinc->in.type, sinc->in.start);
}

TEST(a_window_equals_that_part_of_the_whole)
{
    for (uint64_t trial = 0; trial < 200; trial++) {
        stk_random random = test_random(trial);
        stk_sinc sinc = draw_task(&random);
        const guarded in = draw_input(&random, &sinc, trial & 1);
        const guarded whole = resample(stk_simd_level(), sinc, trial & 2);

        draw_window(&random, &sinc);
        const guarded part = resample(stk_simd_level(), sinc, trial & 2);
        assert_memory_equal(part.data,
                            (char *)whole.data + bytes_of(&sinc, sinc.out.type, sinc.out.start),
                            bytes_of(&sinc, sinc.out.type, sinc.out.length));
        guarded_free(in);
        guarded_free(whole);
        guarded_free(part);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_vector_kernel_equals_the_portable_one),
        cmocka_unit_test(a_window_equals_that_part_of_the_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
