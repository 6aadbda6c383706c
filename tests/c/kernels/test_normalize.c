#include "testing.h"

#include "base/arith.h"
#include "kernels/convert/convert.h"
#include "kernels/normalize/normalize.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_CHANNELS = 5, UNTOUCHED = 0xA5 };

typedef struct {
    stk_normalization job;
    float mean[MOST_CHANNELS], factor[MOST_CHANNELS];
    guarded in, out;
    size_t out_bytes;
} trial;

static bool one_in(stk_random *random, int64_t odds)
{
    return random_between(random, 1, odds) == 1;
}

/* Sets the strides of planes or of interleaved pixels, and gives the bytes that they span. */
static size_t lay_out(stk_random *random, const stk_normalization *job, int64_t channels,
                      bool planar, stk_strided_pixels *pixels)
{
    const int64_t size = (int64_t)stk_type_size(pixels->type);
    const int64_t gap = one_in(random, 2) ? random_between(random, 1, 5) : 0;

    pixels->pixel_stride = planar ? size : channels * size;
    pixels->row_stride = (job->width + gap) * pixels->pixel_stride;
    pixels->channel_stride = planar ? job->height * pixels->row_stride : size;
    return (size_t)((job->height - 1) * pixels->row_stride +
                    (job->width - 1) * pixels->pixel_stride +
                    (channels - 1) * pixels->channel_stride + size);
}

static void reverse(stk_strided_pixels *pixels, int64_t *stride, int64_t extent)
{
    pixels->data += (extent - 1) * *stride;
    *stride = -*stride;
}

static void make_input(stk_random *random, trial *t)
{
    stk_normalization *job = &t->job;
    const size_t bytes = lay_out(random, job, job->in_channels, one_in(random, 4), &job->in);

    t->in = guarded_alloc(bytes, one_in(random, 2));
    fill_randomly(random, t->in.data, bytes);
    if (job->in.type == STK_FLOAT32)
        for (size_t i = 0; i < bytes / sizeof(float); i++)
            ((float *)t->in.data)[i] = (float)(300 * stk_random_normal(random));
    job->in.data = t->in.data;
    if (one_in(random, 2))
        reverse(&job->in, &job->in.pixel_stride, job->width);
    if (one_in(random, 4))
        reverse(&job->in, &job->in.row_stride, job->height);
}

static void make_trial(uint64_t number, trial *t)
{
    static const stk_type from[] = {STK_UINT8, STK_UINT8, STK_UINT8, STK_FLOAT32, STK_INT16};
    static const stk_type to[] = {STK_FLOAT32, STK_FLOAT16, STK_UINT8, STK_INT8};
    static const float awkward[] = {0.5f, 1e12f, INFINITY};
    stk_random random = test_random(number);
    stk_normalization *job = &t->job;

    *job = (stk_normalization){.mean = t->mean, .factor = t->factor};
    job->in.type = from[stk_random_below(&random, STK_COUNT(from))];
    job->out.type = to[stk_random_below(&random, STK_COUNT(to))];
    job->height = random_between(&random, 1, 4);
    job->width =
        one_in(&random, 3) ? 8 * random_between(&random, 1, 40) : random_between(&random, 1, 50);
    job->in_channels = one_in(&random, 4) ? random_between(&random, 1, 4) : 3;
    job->out_channels = job->in_channels + one_in(&random, 4);
    job->bypass_cache = one_in(&random, 2);
    for (int c = 0; c < MOST_CHANNELS; c++) {
        t->mean[c] = (float)(255 * stk_random_uniform(&random));
        t->factor[c] = (float)stk_random_normal(&random);
    }
    /* Exact halves, and results beyond every type. */
    if (one_in(&random, 4)) {
        t->mean[0] = 128;
        t->factor[0] = awkward[stk_random_below(&random, STK_COUNT(awkward))];
    }
    make_input(&random, t);
    t->out_bytes = lay_out(&random, job, job->out_channels, one_in(&random, 2), &job->out);
    t->out = guarded_alloc(t->out_bytes, one_in(&random, 2));
    job->out.data = memset(t->out.data, UNTOUCHED, t->out_bytes);
}

static int64_t offset_of(const stk_strided_pixels *pixels, int64_t y, int64_t x, int64_t c)
{
    return y * pixels->row_stride + x * pixels->pixel_stride + c * pixels->channel_stride;
}

static void compute_one_by_one(const stk_normalization *job, char *out)
{
    for (int64_t i = 0; i < job->height * job->width * job->out_channels; i++) {
        const int64_t c = i % job->out_channels, x = i / job->out_channels % job->width,
                      y = i / job->out_channels / job->width;
        float value = 0;

        if (c < job->in_channels)
            stk_convert(&value, STK_FLOAT32, job->in.data + offset_of(&job->in, y, x, c),
                        job->in.type, 1);
        value = (value - job->mean[c]) * job->factor[c];
        stk_convert(out + offset_of(&job->out, y, x, c), job->out.type, &value, STK_FLOAT32, 1);
    }
}

static void check_level(stk_simd level)
{
    for (uint64_t number = 0; number < 3000; number++) {
        trial t;

        make_trial(number, &t);
        char *expected = malloc(t.out_bytes);
        assert_non_null(expected);
        compute_one_by_one(&t.job, memset(expected, UNTOUCHED, t.out_bytes));
        stk_normalize_with(level, &t.job);
        if (memcmp(t.out.data, expected, t.out_bytes) != 0)
            fail_msg("trial %d differs", (int)number);
        free(expected);
        guarded_free(t.in);
        guarded_free(t.out);
    }
}

TEST(the_portable_kernel_follows_the_formula)
{
    check_level(STK_SIMD_NONE);
}

TEST(the_vector_kernels_give_the_same_bits)
{
    if (stk_simd_level() == STK_SIMD_NONE)
        skip();
    check_level(stk_simd_level());
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_portable_kernel_follows_the_formula),
        cmocka_unit_test(the_vector_kernels_give_the_same_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
