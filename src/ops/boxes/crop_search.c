#include "ops/boxes/crop_search.h"

#include "base/arith.h"

#include <math.h>

static const stk_box_crop no_crop = {.shape = {1, 1, 1}, .window.end = {1, 1, 1}, .whole = true};

/* The axes of each aspect ratio: x/y, x/z and y/z. A plane has only the first. */
static const int pairs[3][2] = {{0, 1}, {0, 2}, {1, 2}};

static float volume(const stk_box *box)
{
    float product = 1;

    for (int axis = 0; axis < 3; axis++)
        product *= box->end[axis] - box->start[axis];
    return product;
}

static float overlap(const stk_box *window, const stk_box *box, stk_overlap_measure measure)
{
    float common = 1;

    for (int axis = 0; axis < 3; axis++) {
        const float extent = STK_MIN(window->end[axis], box->end[axis]) -
                             STK_MAX(window->start[axis], box->start[axis]);
        common *= STK_MAX(extent, 0);
    }
    if (common == 0)
        return 0;
    return common / (measure == STK_OVER_BOX ? volume(box) : volume(window) + volume(box) - common);
}

bool stk_crop_keeps_box(const stk_crop_search *search, const stk_box_crop *crop, const stk_box *box)
{
    if (crop->whole)
        return true;
    if (search->least_inside >= 0) {
        const float inside = overlap(&crop->window, box, STK_OVER_BOX);
        return inside > 0 && inside >= search->least_inside;
    }
    for (int axis = 0; axis < search->ndim; axis++) {
        const float centre = 0.5f * (box->start[axis] + box->end[axis]);
        if (centre < crop->window.start[axis] || centre >= crop->window.end[axis])
            return false;
    }
    return true;
}

static bool keeps_any(const stk_crop_search *search, const stk_box_crop *crop)
{
    for (int64_t i = 0; i < search->count; i++)
        if (stk_crop_keeps_box(search, crop, &search->boxes[i]))
            return true;
    return false;
}

/* What is held against the threshold: the least overlap of a box, or the greatest. */
static float score(const stk_crop_search *search, const stk_box *window)
{
    float result = search->all_above ? 1 : 0;

    for (int64_t i = 0; i < search->count; i++) {
        const float share = overlap(window, &search->boxes[i], search->measure);
        result = search->all_above ? STK_MIN(result, share) : STK_MAX(result, share);
    }
    return result;
}

static const float *ratio_range(const stk_crop_search *search, int64_t pair)
{
    return search->aspect_ratio.at + (search->aspect_ratio.count == 2 ? 0 : 2 * pair);
}

static int pair_count(const stk_crop_search *search)
{
    return search->ndim == 2 ? 1 : 3;
}

static float longest(const float *shape, int ndim)
{
    return fmaxf(fmaxf(shape[0], shape[1]), shape[ndim - 1]);
}

/* Chance would never meet a range of one value, so such a ratio is imposed. The longest side keeps
 * its length, and so stays within `scaling`. */
static void impose_ratios(const stk_crop_search *search, float *shape)
{
    const float before = longest(shape, search->ndim), *image = search->image;
    bool imposed[3] = {false};

    for (int pair = 0; pair < pair_count(search); pair++) {
        const float *range = ratio_range(search, pair);
        const int a = pairs[pair][0], b = pairs[pair][1];
        if (range[0] != range[1])
            continue;
        const float ratio = range[0] * image[b] / image[a];
        if (!imposed[b])
            shape[b] = shape[a] / ratio;
        else if (!imposed[a])
            shape[a] = shape[b] * ratio;
        imposed[b] = true;
    }
    if (!imposed[1] && !imposed[2])
        return;
    const float after = longest(shape, search->ndim);
    for (int axis = 0; axis < search->ndim; axis++)
        shape[axis] = shape[axis] / after * before;
}

static bool has_good_ratios(const stk_crop_search *search, const float *shape)
{
    const float slack = 1 + 1e-6f; /* for the rounding of imposed ratios */

    for (int pair = 0; pair < pair_count(search); pair++) {
        const float *range = ratio_range(search, pair);
        const int a = pairs[pair][0], b = pairs[pair][1];
        const float ratio = shape[a] * search->image[a] / (shape[b] * search->image[b]);
        if (!(ratio * slack >= range[0] && ratio <= range[1] * slack))
            return false;
    }
    return true;
}

static float between(stk_random *random, float from, float to)
{
    return from + (to - from) * (float)(stk_random_bits(random) >> 8) * 0x1p-24f;
}

static bool draw_free_crop(const stk_crop_search *search, stk_random *random, stk_box_crop *crop)
{
    for (int axis = 0; axis < search->ndim; axis++)
        crop->shape[axis] = between(random, search->scaling.at[0], search->scaling.at[1]);
    impose_ratios(search, crop->shape);
    if (!has_good_ratios(search, crop->shape))
        return false;
    for (int axis = 0; axis < search->ndim; axis++) {
        crop->anchor[axis] = crop->window.start[axis] = between(random, 0, 1 - crop->shape[axis]);
        crop->window.end[axis] = crop->anchor[axis] + crop->shape[axis];
        if (crop->window.end[axis] == crop->window.start[axis])
            return false;
    }
    return true;
}

/* A window that is larger than the image lies around it. */
static void draw_fixed_crop(const stk_crop_search *search, stk_random *random, stk_box_crop *crop)
{
    for (int axis = 0; axis < search->ndim; axis++) {
        const float image = search->image[axis], room = image - search->pixels[axis];
        const uint64_t place = stk_random_below(random, (uint64_t)fabsf(room) + 1);
        crop->anchor[axis] = STK_MIN(room, 0) + (float)place;
        crop->shape[axis] = search->pixels[axis];
        crop->window.start[axis] = crop->anchor[axis] / image;
        crop->window.end[axis] = (crop->anchor[axis] + crop->shape[axis]) / image;
    }
}

static bool draw_crop(const stk_crop_search *search, stk_random *random, stk_box_crop *crop)
{
    *crop = no_crop;
    crop->whole = false;
    if (!search->fixed)
        return draw_free_crop(search, random, crop);
    draw_fixed_crop(search, random, crop);
    return true;
}

bool stk_find_box_crop(const stk_crop_search *search, stk_random *random, stk_box_crop *crop)
{
    const uint64_t thresholds = (uint64_t)search->thresholds.count;
    float threshold = 0, best = -1;
    stk_box_crop candidate = no_crop;

    for (int64_t attempt = 0; attempt < search->attempts; attempt++) {
        if (attempt % search->attempts_per_threshold == 0) {
            const uint64_t choice = stk_random_below(random, thresholds + search->allow_no_crop);
            if (choice == thresholds) {
                *crop = no_crop;
                return true;
            }
            threshold = search->thresholds.at[choice];
        }
        if (!draw_crop(search, random, &candidate))
            continue;
        const float reached = search->count ? score(search, &candidate.window) : 1;
        if (reached < threshold && reached <= best)
            continue;
        if (search->count && !keeps_any(search, &candidate))
            continue;
        *crop = candidate;
        best = reached;
        if (reached >= threshold)
            return true;
    }
    if (best < 0)
        *crop = search->fixed ? candidate : no_crop;
    return false;
}
