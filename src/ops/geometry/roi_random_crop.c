#include "base/arith.h"
#include "ops/geometry/window.h"

#include <inttypes.h>

typedef struct {
    stk_ints crop_shape, roi_start, roi_end, roi_shape, in_shape;
} roi_args;

#define PER_AXIS .per_sample = true, .min_count = 1, .max_count = STK_MAX_RANK
#define COORDINATES PER_AXIS, .min = -(double)STK_FARTHEST, .max = (double)STK_FARTHEST
#define EXTENTS PER_AXIS, .min = 0, .max = (double)STK_FARTHEST

static const stk_param params[] = {
    STK_PARAM(INTS, roi_args, crop_shape, EXTENTS, .required = true,
              .doc = "The window's extents."),
    STK_PARAM(INTS, roi_args, roi_start, COORDINATES, .required = true,
              .doc = "Where the region of interest starts."),
    STK_PARAM(INTS, roi_args, roi_end, COORDINATES, .optional = true,
              .doc = "Where the region ends, exclusive."),
    STK_PARAM(INTS, roi_args, roi_shape, EXTENTS, .optional = true,
              .doc = "The region's extents, instead of its end."),
    STK_PARAM(INTS, roi_args, in_shape, EXTENTS, .optional = true,
              .doc = "The shape that the window must lie in, instead of an input's."),
    {0},
};

/* Empty if there are no bounds, or they are not known yet. */
static stk_ints bounds_of(const stk_workspace *ws)
{
    const stk_tensor *in = stk_input_count(ws) ? stk_input(ws, 0) : NULL;

    return in ? (stk_ints){in->shape, STK_MAX(in->ndim, 0)}
              : ((const roi_args *)stk_args(ws))->in_shape;
}

static stk_status check_counts(const stk_workspace *ws)
{
    const roi_args *args = stk_args(ws);
    const struct {
        const char *name;
        int64_t count;
    } lists[] = {
        {"'roi_start'", args->roi_start.count},
        {"'roi_end'", args->roi_end.count},
        {"'roi_shape'", args->roi_shape.count},
        {stk_input_count(ws) ? "the input's shape" : "'in_shape'", bounds_of(ws).count},
    };

    if (stk_input_count(ws) && stk_input(ws, 0)->ndim == 0)
        return stk_fail(STK_ERROR_DATA, "the input must have at least one axis; got a scalar");
    for (size_t i = 0; args->crop_shape.count && i < STK_COUNT(lists); i++)
        if (lists[i].count && lists[i].count != args->crop_shape.count)
            return stk_fail(STK_ERROR_ARGUMENT,
                            "%s must be as long as 'crop_shape', which has %" PRId64
                            " values; got %" PRId64,
                            lists[i].name, args->crop_shape.count, lists[i].count);
    return STK_OK;
}

typedef struct {
    int64_t first, last;
} range;

/* Where the window may start on an axis. */
static stk_status find_starts(const stk_workspace *ws, int axis, range *starts)
{
    const roi_args *args = stk_args(ws);
    const stk_ints bounds = bounds_of(ws);
    const int64_t crop = args->crop_shape.at[axis], start = args->roi_start.at[axis];
    const int64_t end =
        args->roi_end.count ? args->roi_end.at[axis] : start + args->roi_shape.at[axis];

    if (end < start)
        return stk_fail(STK_ERROR_ARGUMENT,
                        "the region must not end before it starts; got %" PRId64 " to %" PRId64
                        " on axis %d",
                        start, end, axis);
    *starts = (range){STK_MIN(start, end - crop), STK_MAX(start, end - crop)};
    if (!bounds.count || bounds.at[axis] == STK_UNKNOWN)
        return STK_OK;

    const int64_t size = bounds.at[axis];
    if (crop > size)
        return stk_fail(STK_ERROR_DATA,
                        "'crop_shape' is %" PRId64 " on axis %d, where the input has only %" PRId64
                        "; pad the input first",
                        crop, axis, size);
    if (start < 0 || end > size)
        return stk_fail(STK_ERROR_DATA,
                        "the region is out of bounds: it goes from %" PRId64 " to %" PRId64
                        " on axis %d, where the input has %" PRId64,
                        start, end, axis, size);
    *starts = (range){STK_MAX(starts->first, 0), STK_MIN(starts->last, size - crop)};
    return STK_OK;
}

static stk_status infer(stk_workspace *ws)
{
    const roi_args *args = stk_args(ws);
    const int64_t count = args->crop_shape.count;
    const bool known = args->roi_start.count && (args->roi_end.count || args->roi_shape.count);

    if (stk_given(ws, &args->roi_end) == stk_given(ws, &args->roi_shape))
        return stk_fail(STK_ERROR_ARGUMENT, "give exactly one of 'roi_end' and 'roi_shape'");
    if (stk_input_count(ws) && stk_given(ws, &args->in_shape))
        return stk_fail(STK_ERROR_ARGUMENT, "give an input or 'in_shape', not both");
    STK_TRY(check_counts(ws));
    for (int axis = 0; known && axis < count; axis++)
        STK_TRY(find_starts(ws, axis, &(range){0}));
    stk_shape_output(ws, 0, STK_INT64, 1, count ? &count : NULL);
    return STK_OK;
}

static stk_status setup(stk_workspace *ws)
{
    const roi_args *args = stk_args(ws);

    stk_shape_output(ws, 0, STK_INT64, 1, &args->crop_shape.count);
    return check_counts(ws);
}

static stk_status run(stk_workspace *ws)
{
    const stk_tensor *out = stk_output(ws, 0);
    stk_random random = stk_sample_random(ws);
    int64_t *anchor = out->data;

    for (int axis = 0; axis < out->shape[0]; axis++) {
        range starts = {0};

        STK_TRY(find_starts(ws, axis, &starts));
        anchor[axis] = starts.first + (int64_t)stk_random_below(
                                          &random, (uint64_t)(starts.last - starts.first + 1));
    }
    return STK_OK;
}

const stk_op stk_op_roi_random_crop = {
    .size = sizeof(stk_op),
    .name = "roi_random_crop",
    .doc = "Draws where a window starts, as int64, uniformly among the places where it covers as "
           "much of a region as it can: on each axis, the shorter of the two lies inside the "
           "other. With an input or `in_shape`, the window also stays inside that.",
    .max_inputs = 1,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(roi_args),
    .traits = STK_OP_RANDOM | STK_OP_SHAPES_ONLY | STK_OP_STRIDED,
    .infer = infer,
    .setup = setup,
    .run = run,
};
