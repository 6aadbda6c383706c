#include "ops/geometry/slice_window.h"

#include "base/arith.h"
#include "kernels/convert/convert.h"
#include "ops/common/arguments.h"
#include "ops/common/axes.h"
#include "ops/common/image_layout.h"
#include "tensor/tensor.h"
#include "tensor/type.h"

#include <math.h>

#define PER_AXIS .optional = true, .per_sample = true, .min_count = 1, .max_count = STK_MAX_RANK
#define NOT_NEGATIVE .min = 0, .max = INFINITY

const stk_param stk_slice_params[] = {
    STK_PARAM(INTS, stk_slice_args, axes, .optional = true, .per_sample = true,
              .max_count = STK_MAX_RANK,
              .doc = "The axes that coordinates refer to, by number. Negative ones count from the "
                     "last, and an empty list means all."),
    STK_PARAM(STRING, stk_slice_args, axis_names, .optional = true,
              .doc = "The same by letter. With neither, the axes are \"WH\"."),
    STK_PARAM(INTS, stk_slice_args, start, PER_AXIS,
              .doc = "Where the slice starts; 0 if not given."),
    STK_PARAM(FLOATS, stk_slice_args, rel_start, PER_AXIS,
              .doc = "The start, as a fraction of the input's extent."),
    STK_PARAM(INTS, stk_slice_args, end, PER_AXIS,
              .doc = "Where the slice ends, exclusive; the input's end if not given."),
    STK_PARAM(FLOATS, stk_slice_args, rel_end, PER_AXIS,
              .doc = "The end, as a fraction of the input's extent."),
    STK_PARAM(INTS, stk_slice_args, shape, PER_AXIS, NOT_NEGATIVE,
              .doc = "The slice's extents, instead of its end."),
    STK_PARAM(FLOATS, stk_slice_args, rel_shape, PER_AXIS, NOT_NEGATIVE,
              .doc = "The extents, as fractions of the input's."),
    STK_PARAM(BOOL, stk_slice_args, normalized_anchor, .value = true,
              .doc = "Whether an anchor input of floats holds fractions of the input's extents."),
    STK_PARAM(BOOL, stk_slice_args, normalized_shape, .value = true,
              .doc = "Whether a shape input of floats holds fractions of the input's extents."),
    {0},
};

enum { ANCHOR_INPUT = 1, SHAPE_INPUT = 2 };

static stk_status find_axes(const stk_workspace *ws, const stk_slice_args *args,
                            const stk_tensor *in, stk_axes *axes)
{
    stk_axes_args chosen = {args->axes, args->axis_names};

    if (!args->axis_names && !args->axes.count && !stk_given(ws, &args->axes))
        chosen.axis_names = "WH";
    STK_TRY(stk_resolve_axes(&chosen, in->ndim, stk_image_layout(in), axes));
    if (axes->count == 0)
        *axes = stk_all_axes(in->ndim);
    return STK_OK;
}

static stk_status check_counts(const stk_slice_args *args, int axes)
{
    const struct {
        const char *name, *roi_name;
        int64_t count;
    } lists[] = {
        {"start", "roi_start", args->start.count},
        {"rel_start", "rel_roi_start", args->rel_start.count},
        {"end", "roi_end", args->end.count},
        {"rel_end", "rel_roi_end", args->rel_end.count},
        {"shape", "roi_shape", args->shape.count},
        {"rel_shape", "rel_roi_shape", args->rel_shape.count},
    };

    for (size_t i = 0; i < STK_COUNT(lists); i++)
        STK_TRY(stk_check_per_axis(args->is_roi ? lists[i].roi_name : lists[i].name, lists[i].count,
                                   axes));
    return STK_OK;
}

/* The two ends are rounded separately, so slices that meet leave no gap. */
static stk_status place(stk_region *window, int axis, double start, double end)
{
    const double farthest = (double)STK_FARTHEST;

    if (!(end >= start))
        return stk_fail(STK_ERROR_ARGUMENT,
                        "the window must not end before it starts; got %g to %g on axis %d", start,
                        end, axis);
    window->origin[axis] = llround(STK_CLAMP(start, -farthest, farthest));
    window->shape[axis] = llround(STK_CLAMP(end, -farthest, farthest)) - window->origin[axis];
    return STK_OK;
}

static int64_t given_extent(const stk_slice_args *args, int i)
{
    return args->shape.count ? STK_MIN(STK_NTH(args->shape, i), STK_FARTHEST) : STK_UNKNOWN;
}

/* Like DALI, this multiplies a lone fraction in single precision, which decides near halves. */
static stk_status place_by_arguments(const stk_slice_args *args, int i, int axis, int64_t extent,
                                     stk_region *window)
{
    double start = 0, end = (double)extent;

    if (args->start.count)
        start = (double)STK_NTH(args->start, i);
    else if (args->rel_start.count)
        start = STK_NTH(args->rel_start, i) * (float)extent;

    if (args->shape.count) {
        STK_TRY(place(window, axis, start, start));
        window->shape[axis] = given_extent(args, i);
        return STK_OK;
    }
    if (args->end.count) {
        end = (double)STK_NTH(args->end, i);
    } else if (args->rel_end.count) {
        end = STK_NTH(args->rel_end, i) * (float)extent;
    } else if (args->rel_shape.count && args->rel_start.count) {
        end = ((double)STK_NTH(args->rel_start, i) + STK_NTH(args->rel_shape, i)) * (double)extent;
        /* The two precisions may not agree on a length of 0. */
        end = STK_MAX(start, end);
    } else if (args->rel_shape.count) {
        end = start + STK_NTH(args->rel_shape, i) * (float)extent;
    }
    return place(window, axis, start, end);
}

static stk_status read_input(const stk_tensor *input, const char *name, int count, double *values)
{
    if (input->ndim > 1 || stk_tensor_volume(input) != count)
        return stk_fail(STK_ERROR_DATA,
                        "the %s input needs a value for each of the %d axes; got %s", name, count,
                        stk_describe(input).text);
    for (int i = 0; i < count; i++)
        stk_convert(&values[i], STK_FLOAT64, (char *)input->data + (i ? i * input->strides[0] : 0),
                    input->type, 1);
    return STK_OK;
}

static stk_status place_by_inputs(const stk_workspace *ws, const stk_slice_args *args,
                                  const stk_tensor *in, const stk_axes *axes, stk_region *window)
{
    const stk_tensor *anchor = stk_input(ws, ANCHOR_INPUT), *shape = stk_input(ws, SHAPE_INPUT);
    const bool relative_start = args->normalized_anchor && stk_type_is_float(anchor->type);
    const bool relative_length = args->normalized_shape && stk_type_is_float(shape->type);
    double starts[STK_MAX_RANK] = {0}, lengths[STK_MAX_RANK] = {0};

    STK_TRY(read_input(anchor, "anchor", axes->count, starts));
    STK_TRY(read_input(shape, "shape", axes->count, lengths));
    for (int i = 0; i < axes->count; i++) {
        const double extent = (double)in->shape[axes->at[i]];
        const double start = relative_start ? starts[i] * extent : starts[i];
        const double length = relative_length ? lengths[i] * extent : lengths[i];

        STK_TRY(place(window, axes->at[i], start, start + length));
    }
    return STK_OK;
}

stk_status stk_slice_window(const stk_workspace *ws, const stk_slice_args *args,
                            const stk_tensor *in, stk_region *window)
{
    stk_axes axes;

    STK_TRY(find_axes(ws, args, in, &axes));
    stk_window_whole(in, window);
    if (stk_input_count(ws) > 1)
        return place_by_inputs(ws, args, in, &axes, window);
    STK_TRY(check_counts(args, axes.count));
    for (int i = 0; i < axes.count; i++)
        STK_TRY(place_by_arguments(args, i, axes.at[i], in->shape[axes.at[i]], window));
    return STK_OK;
}

static stk_status check(const stk_workspace *ws, const stk_slice_args *args)
{
    const int starts = stk_given(ws, &args->start) + stk_given(ws, &args->rel_start);
    const int ends = stk_given(ws, &args->end) + stk_given(ws, &args->rel_end) +
                     stk_given(ws, &args->shape) + stk_given(ws, &args->rel_shape);

    STK_TRY(STK_NOT_BOTH(ws, args, axes, axis_names));
    STK_TRY(STK_NOT_BOTH(ws, args, start, rel_start));
    if (ends > 1)
        return stk_fail(STK_ERROR_ARGUMENT,
                        "give only one of 'end', 'rel_end', 'shape' and 'rel_shape'");
    if (stk_input_count(ws) != (starts + ends ? 1 : 3))
        return stk_fail(STK_ERROR_ARGUMENT,
                        "give the slice either by arguments such as 'start' and 'shape', or by two "
                        "more inputs, an anchor and a shape; got %d such arguments and %d more "
                        "inputs",
                        starts + ends, stk_input_count(ws) - 1);
    return STK_OK;
}

static stk_status infer_axis(const stk_workspace *ws, const stk_slice_args *args, int i, int axis,
                             int64_t extent, stk_region *window)
{
    const bool measured = extent != STK_UNKNOWN;
    const bool start_known = stk_input_count(ws) == 1 && !stk_varies(ws, &args->start) &&
                             !stk_varies(ws, &args->rel_start) &&
                             (measured || !args->rel_start.count);
    const bool end_varies = stk_varies(ws, &args->end) || stk_varies(ws, &args->rel_end) ||
                            stk_varies(ws, &args->shape) || stk_varies(ws, &args->rel_shape);
    const bool end_known = !end_varies && (measured || args->end.count || args->shape.count);

    if (start_known && end_known)
        return place_by_arguments(args, i, axis, extent, window);
    window->origin[axis] = STK_UNKNOWN_ORIGIN;
    window->shape[axis] = given_extent(args, i);
    return STK_OK;
}

stk_status stk_slice_infer(const stk_workspace *ws, const stk_slice_args *args,
                           const stk_tensor *in, stk_region *window)
{
    stk_axes axes;

    STK_TRY(check(ws, args));
    if (in->ndim == STK_UNKNOWN || stk_varies(ws, &args->axes) ||
        !(stk_layout_is_known(in) || stk_given(ws, &args->axes))) {
        stk_window_unknown(window);
        return STK_OK;
    }
    STK_TRY(find_axes(ws, args, in, &axes));
    STK_TRY(check_counts(args, axes.count));
    stk_window_whole(in, window);
    for (int i = 0; i < axes.count; i++)
        STK_TRY(infer_axis(ws, args, i, axes.at[i], in->shape[axes.at[i]], window));
    return STK_OK;
}
