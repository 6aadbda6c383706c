/* torchvision and Pillow judge the values, in tests/drop_in. Here the levels must agree, and stay
 * in bounds. */
#include "testing.h"

#include "kernels/color/torch.h"
#include "kernels/convolve/box.h"
#include "kernels/warp/grid.h"

#include <math.h>

enum { MOST_SIDE = 30, MOST_PIXELS = MOST_SIDE * MOST_SIDE };

typedef struct {
    stk_random random;
    stk_simd level;
    int32_t height, width, channels;
    int64_t pixels;
    const uint8_t *from;
    uint8_t *to; /* as large as `from` */
} trial;

static void adjust_colors(trial *t)
{
    const stk_torch_color_kernels *kernels = stk_torch_color_kernels_for(t->level);
    const double amount = stk_random_uniform(&t->random);
    const stk_torch_blend blend = {(float)(2 * amount), (float)(1 - 2 * amount), t->width % 2};
    const int64_t row = (int64_t)t->width * t->channels, rim = row + t->channels;

    if (t->channels == 1 || t->height % 3 == 0) {
        if (t->height * row > 2 * rim)
            kernels->sharpen(t->to, t->from + rim, t->height * row - 2 * rim, row, t->channels,
                             blend);
    } else if (t->height % 3 == 1) {
        kernels->saturate(t->to, t->from, t->pixels, blend);
        t->to[0] = (uint8_t)kernels->sum_greys(t->from, t->pixels, blend.is_v2);
    } else {
        kernels->shift_hue(t->to, t->from, t->pixels, (float)(amount - 0.5), blend.is_v2);
    }
}

static void blur(trial *t)
{
    const stk_box_blur_task task = {t->to,       t->from,
                                    t->height,   t->width,
                                    t->channels, (float)(20 * stk_random_uniform(&t->random))};
    const size_t bytes = stk_box_blur_scratch_size(&task);
    const guarded scratch = guarded_alloc(bytes + bytes % 2, false);

    stk_box_blur(t->level, &task, scratch.data);
    guarded_free(scratch);
}

static void sample(trial *t)
{
    static const float odd[] = {NAN, INFINITY, -1e30f};
    float points[2 * MOST_PIXELS];
    const uint32_t bits = stk_random_bits(&t->random);

    for (int i = 0; i < 2 * MOST_PIXELS; i++)
        points[i] = i % 50 == 49 ? odd[i % 3] : (float)(3 * stk_random_uniform(&t->random) - 1.5);
    stk_sample_grid(t->level, &(stk_grid_task){t->from, t->height, t->width, t->channels, points,
                                               t->to, t->pixels, bits & 1, bits & 2, bits & 4,
                                               .fill = {0, 99.5f, 255}});
}

static void compare_levels(void (*kernel)(trial *))
{
    if (stk_simd_level() == STK_SIMD_NONE)
        skip();
    for (uint64_t number = 0; number < 500; number++) {
        trial t = {.random = test_random(number), .channels = number % 4 ? 3 : 1};
        t.height = (int32_t)random_between(&t.random, 1, MOST_SIDE);
        t.width = (int32_t)random_between(&t.random, 1, MOST_SIDE);
        t.pixels = (int64_t)t.height * t.width;
        const size_t bytes = (size_t)(t.pixels * t.channels);
        const guarded in = guarded_alloc(bytes, number & 4);
        const guarded out[] = {guarded_alloc(bytes, false), guarded_alloc(bytes, number & 8)};

        fill_randomly(&t.random, in.data, bytes);
        t.from = in.data;
        for (int i = 0; i < 2; i++) {
            trial copy = t;
            copy.level = i ? stk_simd_level() : STK_SIMD_NONE;
            copy.to = memset(out[i].data, 0, bytes);
            kernel(&copy);
        }
        assert_memory_equal(out[0].data, out[1].data, bytes);
        guarded_free(in);
        guarded_free(out[0]);
        guarded_free(out[1]);
    }
}

TEST(the_vector_colours_equal_the_portable_ones)
{
    compare_levels(adjust_colors);
}

TEST(the_vector_blur_equals_the_portable_one)
{
    compare_levels(blur);
}

TEST(the_vector_sampling_equals_the_portable_one)
{
    compare_levels(sample);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_vector_colours_equal_the_portable_ones),
        cmocka_unit_test(the_vector_blur_equals_the_portable_one),
        cmocka_unit_test(the_vector_sampling_equals_the_portable_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
