/* Sizes that fall halfway between two whole numbers are common, so the precision of each step
 * here decides shapes. The mix of float and double is the one that gives DALI's. */
#include "ops/resize/sizing.h"

#include "base/arith.h"
#include "ops/common/arguments.h"

#include <inttypes.h>
#include <math.h>

#define COORDINATE .per_sample = true, .min = -INT32_MAX, .max = INT32_MAX
#define PER_AXIS .optional = true, .min_count = 1, .max_count = STK_MAX_RESAMPLED_AXES

const stk_param stk_sizing_params[] = {
    STK_PARAM(FLOATS, stk_sizing_args, size, PER_AXIS, COORDINATE,
              .doc = "Size of the result: (height, width), (depth, height, width) or one number "
                     "for all. An extent of 0 follows from `mode`, and a negative one flips."),
    STK_PARAM(FLOAT, stk_sizing_args, resize_x, COORDINATE,
              .doc = "Width of the result, instead of `size`."),
    STK_PARAM(FLOAT, stk_sizing_args, resize_y, COORDINATE,
              .doc = "Height of the result, instead of `size`."),
    STK_PARAM(FLOAT, stk_sizing_args, resize_z, COORDINATE,
              .doc = "Depth of the result, instead of `size`. Only volumes have one."),
    STK_PARAM(FLOAT, stk_sizing_args, resize_shorter, COORDINATE,
              .doc = "Length of the shorter side, keeping the aspect ratio."),
    STK_PARAM(FLOAT, stk_sizing_args, resize_longer, COORDINATE,
              .doc = "Length of the longer side, keeping the aspect ratio."),
    STK_PARAM(CHOICE, stk_sizing_args, mode, .text = "default",
              .choices = STK_WORDS("default", "stretch", "not_larger", "not_smaller"),
              .doc = "How the size is met. \"default\" scales missing extents by the geometric "
                     "mean of the other scales, and \"stretch\" leaves them alone. \"not_larger\" "
                     "and \"not_smaller\" keep the aspect ratio, and fit inside the size or cover "
                     "it."),
    STK_PARAM(FLOATS, stk_sizing_args, max_size, PER_AXIS, .min = 0, .max = INFINITY,
              .doc = "Upper limit on each extent, or on all; 0 is none. It lowers the common scale "
                     "with `resize_shorter`, `resize_longer` and their modes, and otherwise each "
                     "extent by itself."),
    STK_PARAM(FLOATS, stk_sizing_args, roi_start, PER_AXIS, COORDINATE,
              .doc = "Where the region to resize starts, in the order of `size`. The filter also "
                     "reads pixels just outside it."),
    STK_PARAM(FLOATS, stk_sizing_args, roi_end, PER_AXIS, COORDINATE,
              .doc = "Where that region ends. An end before the start flips the axis. As in DALI, "
                     "modes \"default\" and \"stretch\" flip only axes that are given a size."),
    STK_PARAM(BOOL, stk_sizing_args, roi_relative,
              .doc = "Whether the region is in fractions of the input, rather than pixels."),
    STK_PARAM(BOOL, stk_sizing_args, subpixel_scale, .value = true,
              .doc = "When a size is rounded, keep the exact scale by growing or shrinking the "
                     "region about its centre."),
    {0},
};

/* So that a region of no length still has a scale. */
static const float SHORTEST_REGION = 1e-3f;

/* One axis on its way to a stk_resize_range. */
typedef struct side {
    float start, end; /* of the region, in order */
    float size;       /* not rounded yet; 0 if missing */
    float limit;
    bool flips;
} side;

static float length_of(const side *s)
{
    return s->end - s->start;
}

stk_status stk_sizing_check(const stk_workspace *ws, const stk_sizing_args *args)
{
    const bool by_axis = stk_given(ws, &args->resize_x) || stk_given(ws, &args->resize_y) ||
                         stk_given(ws, &args->resize_z);
    const int by_side = stk_given(ws, &args->resize_shorter) + stk_given(ws, &args->resize_longer);
    const int ways = stk_given(ws, &args->size) + by_axis + by_side;

    if (ways != 1)
        return stk_fail(STK_ERROR_ARGUMENT,
                        "give the size in exactly one way: 'size', 'resize_shorter', "
                        "'resize_longer', or some of 'resize_x', 'resize_y' and 'resize_z'; got %d",
                        ways);
    if (by_side && stk_given(ws, &args->mode))
        return stk_fail(STK_ERROR_ARGUMENT,
                        "'mode' cannot be combined with 'resize_shorter' or 'resize_longer'");
    if (stk_given(ws, &args->roi_start) != stk_given(ws, &args->roi_end))
        return stk_fail(STK_ERROR_ARGUMENT, "'roi_start' and 'roi_end' must be given together");
    return STK_OK;
}

static stk_status check_length(const char *name, stk_floats list, int axis_count)
{
    if (list.count <= 1 || list.count == axis_count)
        return STK_OK;
    return stk_fail(STK_ERROR_ARGUMENT,
                    "'%s' must have 1 or %d numbers for this input; got %" PRId64, name, axis_count,
                    list.count);
}

static stk_status check_lengths(const stk_sizing_args *args, int axis_count)
{
    STK_TRY(check_length("size", args->size, axis_count));
    STK_TRY(check_length("max_size", args->max_size, axis_count));
    STK_TRY(check_length("roi_start", args->roi_start, axis_count));
    return check_length("roi_end", args->roi_end, axis_count);
}

static stk_resize_mode mode_of(const stk_sizing_args *args)
{
    if (args->resize_shorter != 0)
        return STK_RESIZE_NOT_SMALLER;
    return args->resize_longer != 0 ? STK_RESIZE_NOT_LARGER : args->mode;
}

static bool keeps_aspect_ratio(stk_resize_mode mode)
{
    return mode == STK_RESIZE_NOT_LARGER || mode == STK_RESIZE_NOT_SMALLER;
}

/* What is asked of axis `i` of `count`, but for its region. */
static side requested_side(const stk_sizing_args *args, int i, int count)
{
    const float by_axis[] = {args->resize_z, args->resize_y, args->resize_x};
    const float limit = STK_NTH_OR(args->max_size, i, 0);
    /* All of these but one are 0. */
    const float size = STK_NTH_OR(args->size, i, 0) + by_axis[STK_MAX_RESAMPLED_AXES - count + i] +
                       args->resize_shorter + args->resize_longer;

    return (side){.size = fabsf(size), .limit = limit > 0 ? limit : INFINITY, .flips = size < 0};
}

static void set_region(side *s, const stk_sizing_args *args, int i, int64_t in_extent)
{
    s->end = (float)in_extent;
    if (args->roi_start.count == 0 || in_extent == 0)
        return;
    const float unit = args->roi_relative ? (float)in_extent : 1;
    const float start = STK_NTH_OR(args->roi_start, i, 0) * unit;
    const float end = STK_NTH_OR(args->roi_end, i, 0) * unit;

    s->flips ^= start > end;
    s->start = STK_MIN(start, end);
    s->end = STK_MAX(start, end);
    if (length_of(s) < SHORTEST_REGION) {
        const float centre = (start + end) / 2;
        s->start = centre - SHORTEST_REGION / 2;
        s->end = STK_MAX(centre + SHORTEST_REGION / 2, nextafterf(s->start, INFINITY));
    }
}

/* The scale for the axes that have no size of their own, or -1 if no axis has one. */
static double common_scale(stk_resize_mode mode, const side *sides, int count)
{
    double product = 1, least = INFINITY, greatest = 0, allowed = INFINITY;
    int given = 0;

    for (const side *s = sides; s < sides + count; s++) {
        if (length_of(s) == 0)
            continue;
        allowed = STK_MIN(allowed, (double)s->limit / length_of(s));
        if (s->size == 0)
            continue;
        const float scale = s->size / length_of(s);
        product *= scale;
        least = STK_MIN(least, scale);
        greatest = STK_MAX(greatest, scale);
        given++;
    }
    if (given == 0)
        return -1;
    if (keeps_aspect_ratio(mode))
        return fmin(mode == STK_RESIZE_NOT_LARGER ? least : greatest, allowed);
    if (mode == STK_RESIZE_STRETCH)
        return 1;
    return given == 2 ? sqrt(product) : product;
}

static void complete_sizes(stk_resize_mode mode, side *sides, int count)
{
    const double scale = common_scale(mode, sides, count);

    for (side *s = sides; s < sides + count; s++) {
        if (s->size == 0 && (scale < 0 || !keeps_aspect_ratio(mode)))
            s->flips = false; /* as in DALI, even if the region is reversed */
        if (scale < 0 || length_of(s) == 0) {
            s->size = length_of(s);
            continue;
        }
        if (s->size == 0 || (keeps_aspect_ratio(mode) && s->size / length_of(s) != scale))
            s->size = (float)(scale * length_of(s));
        s->size = STK_MIN(s->size, s->limit);
    }
}

static stk_status round_size(float size, int64_t *extent)
{
    if (!(size < 0x1p31f))
        return stk_fail(STK_ERROR_ARGUMENT, "the result would be %g pixels long, which is too many",
                        size);
    *extent = STK_MAX((int64_t)((double)size + 0.5), 1);
    return STK_OK;
}

static stk_status make_range(const side *s, bool subpixel_scale, stk_resize_range *range)
{
    *range = (stk_resize_range){s->flips ? s->end : s->start, s->flips ? s->start : s->end, 0};
    if (length_of(s) == 0)
        return STK_OK;
    STK_TRY(round_size(s->size, &range->extent));
    if (subpixel_scale && (float)range->extent != s->size) {
        const double growth = (double)range->extent / s->size;
        const double centre = ((double)s->start + s->end) / 2;
        range->start = (float)(centre + (range->start - centre) * growth);
        range->end = (float)(centre + (range->end - centre) * growth);
    }
    return STK_OK;
}

static bool size_varies(const stk_workspace *ws, const stk_sizing_args *args)
{
    return stk_varies(ws, &args->size) || stk_varies(ws, &args->resize_x) ||
           stk_varies(ws, &args->resize_y) || stk_varies(ws, &args->resize_z) ||
           stk_varies(ws, &args->resize_shorter) || stk_varies(ws, &args->resize_longer);
}

/* Sets `extent` if it is the same for every sample, whatever its shape. */
static stk_status fixed_extent(const stk_workspace *ws, const stk_sizing_args *args, int i,
                               int count, int64_t *extent)
{
    const side s = requested_side(args, i, count);

    if (s.size == 0 || keeps_aspect_ratio(mode_of(args)) || size_varies(ws, args))
        return STK_OK;
    return round_size(STK_MIN(s.size, s.limit), extent);
}

stk_status stk_sizing_ranges(const stk_workspace *ws, const stk_sizing_args *args,
                             stk_spatial_axes axes, stk_resize_range *ranges)
{
    const int64_t *in_extents = stk_input(ws, 0)->shape + axes.first;
    side sides[STK_MAX_RESAMPLED_AXES];

    STK_TRY(check_lengths(args, axes.count));
    for (int i = 0; i < axes.count; i++) {
        sides[i] = requested_side(args, i, axes.count);
        set_region(&sides[i], args, i, in_extents[i]);
    }
    complete_sizes(mode_of(args), sides, axes.count);
    for (int i = 0; i < axes.count; i++) {
        STK_TRY(make_range(&sides[i], args->subpixel_scale, &ranges[i]));
        if (in_extents[i] == 0) /* what `infer` promised holds, so resampling will refuse it */
            STK_TRY(fixed_extent(ws, args, i, axes.count, &ranges[i].extent));
    }
    return STK_OK;
}

static bool all_is_known(const stk_workspace *ws, const stk_sizing_args *args,
                         stk_spatial_axes axes)
{
    for (int i = 0; i < axes.count; i++)
        if (stk_input(ws, 0)->shape[axes.first + i] == STK_UNKNOWN)
            return false;
    return !size_varies(ws, args) && !stk_varies(ws, &args->roi_start) &&
           !stk_varies(ws, &args->roi_end);
}

stk_status stk_sizing_infer(const stk_workspace *ws, const stk_sizing_args *args,
                            stk_spatial_axes axes, stk_tensor *out)
{
    int64_t *extents = out->shape + axes.first;

    STK_TRY(stk_sizing_check(ws, args));
    if (axes.count == 0)
        return STK_OK;
    STK_TRY(check_lengths(args, axes.count));
    if (all_is_known(ws, args, axes)) {
        stk_resize_range ranges[STK_MAX_RESAMPLED_AXES];
        STK_TRY(stk_sizing_ranges(ws, args, axes, ranges));
        for (int i = 0; i < axes.count; i++)
            extents[i] = ranges[i].extent;
        return STK_OK;
    }
    for (int i = 0; i < axes.count; i++)
        STK_TRY(fixed_extent(ws, args, i, axes.count, &extents[i]));
    return STK_OK;
}
