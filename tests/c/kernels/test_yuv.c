#include "testing.h"

#include "base/arith.h"
#include "kernels/yuv/yuv.h"

#include <math.h>

enum { MOST_HEIGHT = 5, MOST_WIDTH = 150, MOST_MARGIN = 5 };

/* A window of bytes that ends where its planes do. */
typedef struct {
    stk_yuv_image image;
    stk_yuv_matrix matrix;
    int64_t top, left;
    stk_tensor out;
    guarded planes[3], pixels;
} conversion;

/* Up to the bounds that stk_round_yuv_matrix() allows. Results are spread around the bytes. */
static void draw_row(stk_random *random, float row[4])
{
    double spread = 0, middle = 0;

    do {
        spread = middle = 0;
        for (int i = 0; i < 3; i++) {
            row[i] = (float)(3.999 * (2 * stk_random_uniform(random) - 1));
            spread += 127.5 * fabsf(row[i]);
            middle += 127.5 * row[i];
        }
        row[3] = (float)(255 * stk_random_uniform(random) - middle);
    } while (fabs(row[3] + middle) + spread > 1000 || fabsf(row[3]) > 1000);
}

static void draw_plane(stk_random *random, conversion *c, int plane, bool guard_start)
{
    const stk_yuv_format format = c->image.format;
    const int64_t last_row = (c->top + c->out.shape[0] - 1) >> (plane ? format.shift_y : 0);
    const int64_t width = ((c->left + c->out.shape[1] - 1) >> (plane ? format.shift_x : 0)) + 1;
    const int64_t stride = width + random_between(random, 0, 3);
    const size_t bytes = (size_t)(last_row * stride + width);

    c->planes[plane] = guarded_alloc(bytes, guard_start);
    fill_randomly(random, c->planes[plane].data, bytes);
    c->image.planes[plane] = c->planes[plane].data;
    c->image.strides[plane] = stride;
}

static conversion draw_conversion(uint64_t trial)
{
    stk_random random = test_random(trial);
    conversion c = {.out = {.type = STK_UINT8, .ndim = 3}};

    c.image.format.shift_y = (int)random_between(&random, 0, 2);
    c.image.format.shift_x = (int)random_between(&random, 0, 4) % 3;
    c.top = random_between(&random, 0, MOST_MARGIN);
    c.left = random_between(&random, 0, MOST_MARGIN);
    c.out.shape[0] = random_between(&random, 1, MOST_HEIGHT);
    c.out.shape[1] = random_between(&random, 1, MOST_WIDTH);
    c.out.shape[2] = random_between(&random, 0, 7) ? 3 : 1;
    c.pixels = guarded_alloc((size_t)(c.out.shape[0] * c.out.shape[1] * c.out.shape[2]), trial & 2);
    c.out.data = c.pixels.data;
    stk_tensor_set_dense_strides(&c.out);
    for (int i = 0; i < 3; i++) {
        draw_plane(&random, &c, i, trial & 1);
        draw_row(&random, c.matrix.real[i]);
    }
    stk_round_yuv_matrix(&c.matrix);
    return c;
}

static void convert(const conversion *c, stk_simd level)
{
    stk_convert_yuv(&c->out, &c->image, c->top, c->left, &c->matrix, UINT8_MAX, level);
}

static void free_conversion(const conversion *c)
{
    for (int i = 0; i < 3; i++)
        guarded_free(c->planes[i]);
    guarded_free(c->pixels);
}

TEST(the_vector_kernel_converts_as_the_portable_one)
{
    if (stk_simd_level() == STK_SIMD_NONE)
        skip();
    for (uint64_t trial = 0; trial < 2000; trial++) {
        const conversion c = draw_conversion(trial);
        const size_t bytes = stk_tensor_bytes(&c.out);
        uint8_t expected[MOST_HEIGHT * MOST_WIDTH * 3];

        convert(&c, STK_SIMD_NONE);
        memcpy(expected, c.out.data, bytes);
        memset(c.out.data, 0x55, bytes);
        convert(&c, stk_simd_level());
        if (memcmp(c.out.data, expected, bytes) != 0)
            fail_msg("trial %d differs", (int)trial);
        free_conversion(&c);
    }
}

static double exact_value(const conversion *c, int64_t y, int64_t x, int64_t channel)
{
    const stk_yuv_image *image = &c->image;
    const float *row = c->matrix.real[channel];
    double sum = row[3];

    for (int i = 0; i < 3; i++) {
        const int64_t down = (c->top + y) >> (i ? image->format.shift_y : 0);
        const int64_t across = (c->left + x) >> (i ? image->format.shift_x : 0);
        sum += (double)row[i] * image->planes[i][down * image->strides[i] + across];
    }
    return STK_CLAMP(sum, 0, UINT8_MAX);
}

/* Half a level is for rounding the result, and the rest for the weights and the products. */
TEST(fixed_point_is_close_to_doubles)
{
    for (uint64_t trial = 0; trial < 500; trial++) {
        const conversion c = draw_conversion(trial);
        const int64_t width = c.out.shape[1], channels = c.out.shape[2];
        const uint8_t *made = c.out.data;

        convert(&c, STK_SIMD_NONE);
        for (int64_t i = 0; i < stk_tensor_volume(&c.out); i++) {
            const int64_t pixel = i / channels;
            const double exact = exact_value(&c, pixel / width, pixel % width, i % channels);
            if (fabs(made[i] - exact) > 0.625)
                fail_msg("trial %d gives %d for %f", (int)trial, made[i], exact);
        }
        free_conversion(&c);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_vector_kernel_converts_as_the_portable_one),
        cmocka_unit_test(fixed_point_is_close_to_doubles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
