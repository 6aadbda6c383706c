#include "testing.h"

#include "ops/geometry/random_window.h"

static const stk_random_window_args usual = {
    .random_area = {(const float[]){0.08f, 1}, 2},
    .random_aspect_ratio = {(const float[]){3.0f / 4, 4.0f / 3}, 2},
    .num_attempts = 10,
};

static stk_region draw(const stk_random_window_args *args, int64_t height, int64_t width,
                       uint64_t trial)
{
    const stk_tensor image = {.ndim = 3, .shape = {height, width, 3}, .layout = "HWC"};
    stk_region window;

    stk_random_window(args, test_random(trial), &image, &window);
    return window;
}

TEST(a_window_lies_inside_any_image_whatever_the_ranges)
{
    static const float ends[] = {1e-30f, 0.01f, 0.5f, 1, 3, 1e30f};

    for (uint64_t trial = 0; trial < 5000; trial++) {
        stk_random random = test_random(~trial);
        const int64_t sides[] = {random_between(&random, 1, 1 << trial % 12),
                                 random_between(&random, 1, 1 << trial % 11)};
        const stk_random_window_args args = {
            .random_area = {ends + random_between(&random, 0, 4), 2},
            .random_aspect_ratio = {ends + random_between(&random, 0, 4), 2},
            .num_attempts = random_between(&random, 0, 10),
        };
        const stk_region window = draw(&args, sides[0], sides[1], trial);

        for (int axis = 0; axis < 2; axis++) {
            assert_in_range(window.shape[axis], 1, sides[axis]);
            assert_in_range(window.origin[axis], 0, sides[axis] - window.shape[axis]);
        }
        assert_true(window.origin[2] == 0 && window.shape[2] == 3);
    }
}

TEST(a_window_keeps_to_the_ranges)
{
    for (uint64_t trial = 0; trial < 2000; trial++) {
        const stk_region window = draw(&usual, 375, 500, trial);
        const int64_t height = window.shape[0], width = window.shape[1];

        assert_true(4 * width >= 3 * height && 3 * width <= 4 * height);
        assert_true((double)(height * width) >= 0.079 * 375 * 500);
    }
}

TEST(a_thin_image_gives_the_largest_window_of_a_legal_ratio)
{
    const stk_region wide = draw(&usual, 10, 1000, 0), tall = draw(&usual, 1000, 10, 0);

    assert_true(wide.shape[0] == 10 && wide.shape[1] == 13);
    assert_true(tall.shape[0] == 13 && tall.shape[1] == 10);
}

TEST(a_range_that_is_upside_down_is_refused)
{
    stk_random_window_args args = usual;

    assert_ok(stk_random_window_check(&args));
    args.random_area = (stk_floats){(const float[]){0.9f, 0.1f}, 2};
    assert_fails(stk_random_window_check(&args), STK_ERROR_ARGUMENT, "got (0.9, 0.1)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_window_lies_inside_any_image_whatever_the_ranges),
        cmocka_unit_test(a_window_keeps_to_the_ranges),
        cmocka_unit_test(a_thin_image_gives_the_largest_window_of_a_legal_ratio),
        cmocka_unit_test(a_range_that_is_upside_down_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
