#include "testing.h"

#include "base/arith.h"
#include "kernels/convolve/convolve.h"

#include <math.h>

enum { TRIALS = 400, MOST_TAPS = 25 };

typedef void applier(const void *filter, void *out, const void *in, void *scratch, stk_simd level);

static void apply_dense(const void *filter, void *out, const void *in, void *scratch,
                        stk_simd level)
{
    stk_apply_dense_filter(filter, out, in, scratch, level);
}

static void apply_separable(const void *filter, void *out, const void *in, void *scratch,
                            stk_simd level)
{
    stk_apply_separable_filter(filter, out, in, scratch, level);
}

static stk_filter_data random_data(stk_random *random)
{
    static const stk_type types[] = {STK_UINT8, STK_UINT8, STK_INT16, STK_FLOAT32};
    stk_filter_data data;

    data.in_type = types[random_between(random, 0, 3)];
    data.out_type = types[random_between(random, 0, 3)];
    data.shape[STK_ALONG_Z] = random_between(random, 1, 3);
    data.shape[STK_ALONG_Y] = random_between(random, 1, 9);
    data.shape[STK_ALONG_X] = random_between(random, 1, 70);
    data.channels = random_between(random, 1, 4);
    return data;
}

static void fill_floats(stk_random *random, float *values, size_t count, double low, double high)
{
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(low + (high - low) * stk_random_uniform(random));
}

static size_t elements(const int64_t *shape, int64_t channels)
{
    return (size_t)(shape[STK_ALONG_Z] * shape[STK_ALONG_Y] * shape[STK_ALONG_X] * channels);
}

static void compare_levels(uint64_t trial, applier *apply, const void *filter,
                           const stk_filter_data *data, const int64_t *out_shape, int64_t room)
{
    stk_random random = test_random(TRIALS + trial);
    const size_t count = elements(data->shape, data->channels);
    const size_t out_bytes = elements(out_shape, data->channels) * stk_type_size(data->out_type);
    const guarded in = guarded_alloc(count * stk_type_size(data->in_type), trial & 1);
    const guarded scratch = guarded_alloc((size_t)room, trial & 2);
    const guarded out[] = {guarded_alloc(out_bytes, true), guarded_alloc(out_bytes, trial & 4)};

    if (data->in_type == STK_FLOAT32)
        fill_floats(&random, in.data, count, -100, 400);
    else
        fill_randomly(&random, in.data, count * stk_type_size(data->in_type));
    if (data->in_type == STK_FLOAT32 && data->out_type == STK_UINT8)
        ((float *)in.data)[count / 2] = (const float[]){NAN, INFINITY, -1e30f}[trial % 3];
    for (int i = 0; i < 2; i++) {
        fill_randomly(&random, scratch.data, (size_t)room);
        apply(filter, out[i].data, in.data, scratch.data, i ? stk_simd_level() : STK_SIMD_NONE);
    }
    if (memcmp(out[0].data, out[1].data, out_bytes) != 0)
        fail_msg("trial %d differs", (int)trial);
    guarded_free(in);
    guarded_free(scratch);
    guarded_free(out[0]);
    guarded_free(out[1]);
}

TEST(dense_filters_give_the_same_bits_at_each_level)
{
    for (uint64_t trial = 0; trial < TRIALS; trial++) {
        stk_random random = test_random(trial);
        float weights[5 * 5 * 5];
        stk_dense_filter filter = {.data = random_data(&random), .weights = weights, .fill = 77};

        filter.border = (stk_filter_border)random_between(&random, 0, STK_EDGE_CONSTANT);
        fill_floats(&random, weights, STK_COUNT(weights), -0.2, 0.3);
        for (int axis = 0; axis < STK_FILTER_AXES; axis++) {
            const int64_t extent = filter.data.shape[axis];

            filter.size[axis] = random_between(&random, 1, 5);
            filter.anchor[axis] = random_between(&random, 0, filter.size[axis] - 1);
            filter.out_shape[axis] = random_between(&random, STK_MAX(extent - 4, 1), extent);
        }
        compare_levels(trial, apply_dense, &filter, &filter.data, filter.out_shape,
                       stk_dense_filter_scratch(&filter));
    }
}

static void make_triangle(float *weights, int64_t radius)
{
    for (int64_t k = 0; k <= radius; k++)
        weights[k] = weights[2 * radius - k] =
            (float)(k + 1) / (float)((radius + 1) * (radius + 1));
}

TEST(separable_filters_give_the_same_bits_at_each_level)
{
    for (uint64_t trial = 0; trial < TRIALS; trial++) {
        stk_random random = test_random(trial);
        float weights[STK_FILTER_AXES][STK_FILTER_AXES][MOST_TAPS];
        stk_separable_filter filter = {.data = random_data(&random), .is_blur = trial % 5 < 3};

        filter.term_count = filter.is_blur ? 1 : (int)random_between(&random, 1, STK_FILTER_AXES);
        for (int t = 0; t < filter.term_count; t++) {
            filter.terms[t].scale = filter.is_blur ? 1 : (float)stk_random_normal(&random);
            for (int axis = 0; axis < STK_FILTER_AXES; axis++) {
                const int64_t radius = random_between(&random, 0, axis ? MOST_TAPS / 2 : 2);

                make_triangle(weights[t][axis], radius);
                filter.terms[t].size[axis] = 2 * radius + 1;
                filter.terms[t].weights[axis] = weights[t][axis];
            }
        }
        compare_levels(trial, apply_separable, &filter, &filter.data, filter.data.shape,
                       stk_separable_filter_scratch(&filter));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dense_filters_give_the_same_bits_at_each_level),
        cmocka_unit_test(separable_filters_give_the_same_bits_at_each_level),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
