#include "ops/geometry/random_window.h"

#include "base/arith.h"
#include "ops/common/random.h"

#include <math.h>

const stk_param stk_random_window_params[] = {
    STK_PARAM(FLOATS, stk_random_window_args, random_area, .list = STK_LIST(0.08f, 1),
              .min_count = 1, .max_count = 2,
              .doc = "Range of the window's area, as a fraction of the image's; drawn uniformly."),
    STK_PARAM(FLOATS, stk_random_window_args, random_aspect_ratio,
              .list = STK_LIST(3.0f / 4, 4.0f / 3), .min_count = 1, .max_count = 2,
              .doc = "Range of the window's width over its height; drawn log-uniformly."),
    STK_PARAM(INT, stk_random_window_args, num_attempts, .value = 10, .min = 0, .max = 1e6,
              .doc = "How many windows are drawn in search of one that fits. If none does, the "
                     "largest that the ranges allow is taken."),
    {0},
};

typedef struct {
    float low, high;
} range;

/* Whole numbers, held as reals until they are known to fit the image. */
typedef struct {
    double height, width;
} size;

static range range_of(stk_floats list)
{
    return (range){list.at[0], list.at[list.count - 1]};
}

static stk_status check_range(const char *name, range r)
{
    if (r.low >= 0 && r.low <= r.high && r.high > 0 && isfinite(r.high))
        return STK_OK;
    return stk_fail(STK_ERROR_ARGUMENT,
                    "'%s' must be a finite, positive range with its lower end first; got (%g, %g)",
                    name, r.low, r.high);
}

stk_status stk_random_window_check(const stk_random_window_args *args)
{
    const range ratio = range_of(args->random_aspect_ratio);

    STK_TRY(check_range("random_area", range_of(args->random_area)));
    STK_TRY(check_range("random_aspect_ratio", ratio));
    if (ratio.low == 0)
        return stk_fail(STK_ERROR_ARGUMENT, "'random_aspect_ratio' must not include 0");
    return STK_OK;
}

static size largest_window(size image, range ratio)
{
    const double widest = floorf((float)image.height * ratio.high);
    const double tallest = floorf((float)image.width * (1 / ratio.low));

    return (size){STK_CLAMP(tallest, 1, image.height), STK_CLAMP(widest, 1, image.width)};
}

static size draw_size(const stk_random_window_args *args, stk_random *random, size image)
{
    const range area = range_of(args->random_area), ratio = range_of(args->random_aspect_ratio);
    const size largest = largest_window(image, ratio);
    const double whole = image.height * image.width, most = largest.height * largest.width;
    const double log_low = log((double)ratio.low), log_high = log((double)ratio.high);

    if (most < area.low * whole)
        return largest;
    for (int64_t attempt = 0; attempt < args->num_attempts; attempt++) {
        const double pixels = whole * stk_random_between(random, area.low, area.high);
        const double wanted = exp(stk_random_between(random, log_low, log_high));
        const size drawn = {fmax(round(sqrt(pixels / wanted)), 1),
                            fmax(round(sqrt(pixels * wanted)), 1)};

        if (drawn.height > image.height || drawn.width > image.width)
            continue;
        const float got = (float)drawn.width / (float)drawn.height;
        if (got >= ratio.low && got <= ratio.high)
            return drawn;
    }
    const double shrink = sqrt(fmin(area.high * whole / most, 1));
    return (size){fmax(floor(largest.height * shrink), 1), fmax(floor(largest.width * shrink), 1)};
}

static void draw_position(stk_random *random, int axis, double extent, stk_region *window)
{
    const int64_t room = window->shape[axis] - (int64_t)extent;

    window->origin[axis] = (int64_t)stk_random_below(random, (uint64_t)room + 1);
    window->shape[axis] -= room;
}

void stk_random_window(const stk_random_window_args *args, stk_random random, const stk_tensor *in,
                       stk_region *window)
{
    const int y = stk_tensor_axis(in, 'H'), x = stk_tensor_axis(in, 'W');

    stk_window_whole(in, window);
    if (in->shape[y] == 0 || in->shape[x] == 0)
        return;
    const size image = {(double)STK_MIN(in->shape[y], STK_FARTHEST),
                        (double)STK_MIN(in->shape[x], STK_FARTHEST)};
    const size drawn = draw_size(args, &random, image);

    draw_position(&random, y, drawn.height, window);
    draw_position(&random, x, drawn.width, window);
}

void stk_draw_window(stk_workspace *ws, const stk_random_window_args *args, const stk_tensor *in,
                     stk_region *window)
{
    const int y = stk_tensor_axis(in, 'H'), x = stk_tensor_axis(in, 'W');

    stk_random_window(args, stk_sample_random(ws), in, window);
    stk_note_draws(
        ws, (int64_t[]){window->origin[y], window->origin[x], window->shape[y], window->shape[x]},
        4);
}
