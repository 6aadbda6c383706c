#include "ops/resize/torchvision_window.h"

#include "ops/common/random.h"

#include <math.h>

static double first(stk_floats range)
{
    return range.at[0];
}

static double last(stk_floats range)
{
    return range.at[range.count - 1];
}

/* Cuts `window`, which is the whole image, if what is drawn fits. */
static bool try_drawing(const stk_random_window_args *args, stk_random *random, stk_region *window)
{
    const stk_floats areas = args->random_area, ratios = args->random_aspect_ratio;
    const double height = (double)window->shape[0], width = (double)window->shape[1];
    const double area = height * width * stk_random_between(random, first(areas), last(areas));
    const double ratio = exp(stk_random_between(random, log(first(ratios)), log(last(ratios))));
    const double size[] = {rint(sqrt(area / ratio)), rint(sqrt(area * ratio))};

    if (!(size[0] >= 1 && size[0] <= height && size[1] >= 1 && size[1] <= width))
        return false;
    for (int i = 0; i < 2; i++) {
        const int64_t room = window->shape[i] - (int64_t)size[i];

        window->origin[i] = (int64_t)stk_random_below(random, (uint64_t)room + 1);
        window->shape[i] -= room;
    }
    return true;
}

static void cut_to_ratio(stk_floats ratios, stk_region *window)
{
    /* Rounding to float first restores the ties that were lost when the ratios became floats. */
    const double most[] = {rintf((float)((double)window->shape[1] / first(ratios))),
                           rintf((float)((double)window->shape[0] * last(ratios)))};

    for (int i = 0; i < 2; i++)
        if (most[i] < (double)window->shape[i]) {
            const int64_t room = window->shape[i] - (int64_t)most[i];

            window->origin[i] = room / 2;
            window->shape[i] -= room;
        }
}

void stk_draw_torchvision_window(stk_workspace *ws, const stk_random_window_args *args,
                                 const stk_tensor *in, stk_region *window)
{
    stk_random random = stk_sample_random(ws);
    const int y = in->ndim == 4; /* after the frames */
    stk_region plane = {.shape = {in->shape[y], in->shape[y + 1]}};
    bool found = false;

    for (int64_t attempt = 0; attempt < args->num_attempts && !found; attempt++)
        found = try_drawing(args, &random, &plane);
    if (!found)
        cut_to_ratio(args->random_aspect_ratio, &plane);
    stk_note_draws(
        ws, (int64_t[]){plane.origin[0], plane.origin[1], plane.shape[0], plane.shape[1]}, 4);
    stk_window_whole(in, window);
    for (int i = 0; i < 2; i++) {
        window->origin[y + i] = plane.origin[i];
        window->shape[y + i] = plane.shape[i];
    }
}
