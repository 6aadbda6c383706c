/* Resampling on random jobs. What the filters are is tested from Python, against NumPy. */
#include "testing.h"

#include "base/arith.h"
#include "kernels/resample/resample.h"
#include "tensor/tensor.h"

#include <math.h>

enum { TRIALS = 400 };

static const int64_t at_zero[STK_MAX_RANK];

typedef struct {
    stk_random random;
    stk_resample_job job;
    stk_tensor in, out; /* whole; only `in` has data */
    guarded memory;
} example;

static stk_resample_axis random_axis(stk_random *random, int64_t longest)
{
    stk_resample_axis axis = {0};

    axis.in_extent = random_between(random, 1, longest);
    axis.out_extent = random_between(random, 1, random_between(random, 0, 5) ? longest : 4);
    axis.filter = (stk_interp)random_between(random, STK_NEAREST, STK_GAUSSIAN);
    axis.antialias = random_between(random, 0, 3) > 0;
    axis.drifts = random_between(random, 0, 1);

    float end = (float)axis.in_extent;
    if (random_between(random, 0, 1)) { /* a region, which may be reversed or reach outside */
        axis.start = end * (float)(1.4 * stk_random_uniform(random) - 0.2);
        end *= (float)(1.4 * stk_random_uniform(random) - 0.2);
    }
    axis.base = random_between(random, 0, 1) * random_between(random, 0, axis.in_extent);
    axis.step = (end - axis.start) / (float)axis.out_extent;
    return axis;
}

static void add_axis(example *test, int64_t in_extent, int64_t out_extent)
{
    test->in.shape[test->in.ndim++] = in_extent;
    test->out.shape[test->out.ndim++] = out_extent;
}

static guarded allocate(example *test, stk_tensor *tensor)
{
    const guarded memory =
        guarded_alloc(stk_tensor_bytes(tensor), random_between(&test->random, 0, 1));

    stk_tensor_set_dense_strides(tensor);
    tensor->data = memory.data;
    return memory;
}

/* Black and white noise gives the largest overshoots and rounding errors. */
static void fill_input(example *test)
{
    const int64_t count = stk_tensor_volume(&test->in);
    uint8_t *bytes = test->in.data;

    fill_randomly(&test->random, bytes, stk_tensor_bytes(&test->in));
    if (test->in.type == STK_FLOAT32)
        for (int64_t i = 0; i < count; i++)
            ((float *)test->in.data)[i] = (float)stk_random_normal(&test->random);
    if (test->in.type == STK_UINT8 && random_between(&test->random, 0, 1))
        for (int64_t i = 0; i < count; i++)
            bytes[i] = bytes[i] & 1 ? UINT8_MAX : 0;
}

/* With STK_NO_TYPE, the types are random too. */
static example make_example(int trial, stk_type type)
{
    static const stk_type types[] = {STK_UINT8, STK_UINT8, STK_INT16, STK_UINT16, STK_FLOAT32};
    example test = {.random = test_random((uint64_t)trial), .in.type = type, .out.type = type};
    stk_random *random = &test.random;

    if (type == STK_NO_TYPE) {
        test.in.type = types[random_between(random, 0, STK_COUNT(types) - 1)];
        test.out.type = random_between(random, 0, 3) ? test.in.type : STK_FLOAT32;
    }
    while (test.in.ndim < 2 && random_between(random, 0, 4) == 0)
        add_axis(&test, 2, 2);
    test.job.first_axis = test.in.ndim;
    test.job.axis_count = random_between(random, 0, 4) ? 2 : 3;
    for (int i = 0; i < test.job.axis_count; i++) {
        test.job.axes[i] = random_axis(random, i < test.job.axis_count - 2 ? 5 : 70);
        add_axis(&test, test.job.axes[i].in_extent, test.job.axes[i].out_extent);
    }
    const int64_t channels = random_between(random, 0, 7);
    if (channels > 0)
        add_axis(&test, channels, channels);
    test.memory = allocate(&test, &test.in);
    fill_input(&test);
    return test;
}

/* Makes the window `out`, from a guarded copy of no more than it needs. */
static guarded resample(example *test, stk_tensor *out, const int64_t *origin, stk_simd level)
{
    stk_tensor source = test->in;

    for (int i = 0; i < test->job.axis_count; i++) {
        const int axis = test->job.first_axis + i;
        const stk_pixel_span span = stk_resample_source(
            &test->job.axes[i], (stk_pixel_span){origin[axis], out->shape[axis]});
        assert_true(span.first >= 0 && span.first + span.count <= source.shape[axis]);
        stk_tensor_narrow(&source, axis, span.first, span.count);
    }
    stk_tensor in = source;
    const guarded in_memory = allocate(test, &in), out_memory = allocate(test, out);
    const stk_resample_task task = {.job = &test->job, .out = out, .origin = origin, .in = &in};
    const size_t scratch_size = stk_resample_scratch_size(&task);
    const guarded scratch = guarded_alloc(scratch_size, false);

    stk_tensor_copy(&in, &source);
    memset(scratch.data, 0x55, scratch_size);
    stk_resample(&task, scratch.data, level);
    guarded_free(scratch);
    guarded_free(in_memory);
    return out_memory;
}

TEST(vector_loops_equal_portable_ones)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        example test = make_example(trial, STK_NO_TYPE);
        const guarded portable = resample(&test, &test.out, at_zero, STK_SIMD_NONE);
        const guarded vector = resample(&test, &test.out, at_zero, stk_simd_level());

        assert_memory_equal(vector.data, portable.data, stk_tensor_bytes(&test.out));
        guarded_free(vector);
        guarded_free(portable);
        guarded_free(test.memory);
    }
}

TEST(a_window_equals_that_part_of_the_whole)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        example test = make_example(trial, STK_NO_TYPE);
        const guarded whole = resample(&test, &test.out, at_zero, stk_simd_level());
        stk_tensor part = test.out;
        int64_t origin[STK_MAX_RANK] = {0};

        for (int i = 0, axis = test.job.first_axis; i < test.job.axis_count; i++, axis++) {
            const int64_t extent = random_between(&test.random, 1, part.shape[axis]);
            origin[axis] = random_between(&test.random, 0, part.shape[axis] - extent);
            stk_tensor_narrow(&part, axis, origin[axis], extent);
        }
        stk_tensor window = part, dense_part = part;
        const guarded made = resample(&test, &window, origin, stk_simd_level());
        const guarded expected = allocate(&test, &dense_part);

        stk_tensor_copy(&dense_part, &part);
        assert_memory_equal(made.data, expected.data, stk_tensor_bytes(&window));
        guarded_free(expected);
        guarded_free(made);
        guarded_free(whole);
        guarded_free(test.memory);
    }
}

TEST(fixed_point_is_within_a_level_of_floats_and_unbiased)
{
    double total_error = 0, count = 0;

    for (int trial = 0; trial < TRIALS; trial++) {
        example test = make_example(trial, STK_UINT8);
        stk_tensor reals = test.out;
        reals.type = STK_FLOAT32;
        const guarded rounded = resample(&test, &test.out, at_zero, stk_simd_level());
        const guarded exact = resample(&test, &reals, at_zero, stk_simd_level());

        for (int64_t i = 0; i < stk_tensor_volume(&reals); i++, count++) {
            const float real = ((const float *)exact.data)[i];
            const float error = (float)((const uint8_t *)rounded.data)[i] - STK_CLAMP(real, 0, 255);
            assert_true(fabsf(error) < 0.75f);
            total_error += error;
        }
        guarded_free(exact);
        guarded_free(rounded);
        guarded_free(test.memory);
    }
    assert_true(fabs(total_error / count) < 0.02);
}

TEST(a_flat_colour_stays_that_colour)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        example test = make_example(trial, STK_UINT8);
        const uint8_t colour = (uint8_t)trial;
        memset(test.in.data, colour, stk_tensor_bytes(&test.in));
        const guarded result = resample(&test, &test.out, at_zero, stk_simd_level());

        for (int64_t i = 0; i < stk_tensor_volume(&test.out); i++)
            assert_int_equal(((const uint8_t *)result.data)[i], colour);
        guarded_free(result);
        guarded_free(test.memory);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(vector_loops_equal_portable_ones),
        cmocka_unit_test(a_window_equals_that_part_of_the_whole),
        cmocka_unit_test(fixed_point_is_within_a_level_of_floats_and_unbiased),
        cmocka_unit_test(a_flat_colour_stays_that_colour),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
