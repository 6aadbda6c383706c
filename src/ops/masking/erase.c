#include "base/arith.h"
#include "ops/common/axes.h"
#include "ops/common/describe.h"
#include "ops/common/fill.h"
#include "ops/common/image_layout.h"
#include "tensor/tensor.h"

#include <float.h>
#include <inttypes.h>

typedef struct {
    stk_floats anchor, shape, fill_value;
    stk_axes_args axes;
    bool normalized, normalized_anchor, normalized_shape, centered_anchor;
} erase_args;

#define COORDINATES .optional = true, .per_sample = true, .min = -FLT_MAX, .max = FLT_MAX

static const stk_param params[] = {
    STK_PARAM(FLOATS, erase_args, anchor, COORDINATES,
              .doc = "Where the regions start: a number for each axis, one region after another, "
                     "as in (y0, x0, y1, x1). By default, at 0."),
    STK_PARAM(FLOATS, erase_args, shape, COORDINATES,
              .doc = "The extents of the regions, in the same order."),
    STK_PARAM(FLOATS, erase_args, fill_value, .list = STK_LIST(0), .per_sample = true,
              .min_count = 1, .doc = "What the regions get: one value, or one for each channel."),
    STK_GROUP(erase_args, axes, stk_axes_params),
    STK_PARAM(BOOL, erase_args, normalized_anchor,
              .doc = "Whether `anchor` is in fractions of the input's extents."),
    STK_PARAM(BOOL, erase_args, normalized_shape,
              .doc = "Whether `shape` is in fractions of the input's extents."),
    STK_PARAM(BOOL, erase_args, normalized,
              .doc = "Instead of `normalized_anchor` and `normalized_shape`: sets both."),
    STK_PARAM(BOOL, erase_args, centered_anchor,
              .doc = "Whether `anchor` gives the centres of the regions."),
    {0},
};

typedef struct {
    stk_axes axes;
    int channel_axis; /* -1 if there is none */
} erase_job;

static stk_status find_axes(const erase_args *args, const stk_tensor *in, erase_job *job)
{
    const char *layout = stk_image_layout(in);
    stk_axes_args chosen = args->axes;
    int64_t all_but_channels[STK_MAX_RANK];

    job->channel_axis = stk_channel_axis(in);
    if (chosen.axis_names && chosen.axis_names[0]) {
        chosen.axes.count = 0;
    } else if (chosen.axes.count == 0) {
        chosen.axes.at = all_but_channels;
        for (int axis = 0; axis < in->ndim; axis++)
            if (axis != job->channel_axis)
                all_but_channels[chosen.axes.count++] = axis;
    }
    return stk_resolve_axes(&chosen, in->ndim, layout, &job->axes);
}

static stk_status check_anchors(const erase_args *args)
{
    if (args->anchor.count == 0 || args->anchor.count == args->shape.count)
        return STK_OK;
    return stk_fail(STK_ERROR_ARGUMENT,
                    "'anchor' and 'shape' must be equally long; got %" PRId64 " and %" PRId64
                    " numbers",
                    args->anchor.count, args->shape.count);
}

/* Arguments that are not known yet hold their defaults, which pass. */
static stk_status plan(const erase_args *args, const stk_tensor *in, erase_job *job)
{
    STK_TRY(find_axes(args, in, job));
    if (args->shape.count > 0 && (job->axes.count == 0 || args->shape.count % job->axes.count))
        return stk_fail(STK_ERROR_ARGUMENT,
                        "'shape' needs %d numbers for each region, one per axis; got %" PRId64,
                        job->axes.count, args->shape.count);
    return stk_check_fill_value(args->fill_value, in);
}

static stk_status infer(stk_workspace *ws)
{
    const erase_args *args = stk_args(ws);
    const stk_tensor *in = stk_output_like(ws, 0, stk_input(ws, 0));
    erase_job job;

    if (stk_given(ws, &args->normalized) &&
        (stk_given(ws, &args->normalized_anchor) || stk_given(ws, &args->normalized_shape)))
        return stk_fail(STK_ERROR_ARGUMENT, "'normalized' cannot be combined with "
                                            "'normalized_anchor' or 'normalized_shape'");
    if (stk_is_known(ws, &args->shape))
        STK_TRY(check_anchors(args));
    return stk_rank_and_layout_are_known(in) ? plan(args, in, &job) : STK_OK;
}

static stk_status setup(stk_workspace *ws)
{
    const stk_tensor *in = stk_output_like(ws, 0, stk_input(ws, 0));

    STK_TRY(check_anchors(stk_args(ws)));
    return plan(stk_args(ws), in, stk_job(ws));
}

/* Takes NaN, which a sum of overflowed coordinates may be, to 0. */
static int64_t clip(float coordinate, int64_t extent)
{
    if (coordinate >= (float)extent)
        return extent;
    return coordinate > 0 ? (int64_t)coordinate : 0;
}

/* The part of an axis that element `i` of `anchor` and `shape` covers. Gives its length. */
static int64_t find_span(const erase_args *args, int64_t i, int64_t extent, int64_t *first)
{
    float start = args->anchor.count ? args->anchor.at[i] : 0, length = args->shape.at[i];

    if (args->normalized || args->normalized_anchor)
        start *= (float)extent;
    if (args->normalized || args->normalized_shape)
        length *= (float)extent;
    if (args->centered_anchor)
        start -= length / 2;
    *first = clip(start, extent);
    return STK_MAX(clip(start + length, extent) - *first, 0);
}

/* Narrows both views to the region whose numbers start at `first`. Gives false if it is empty. */
static bool select_region(const stk_workspace *ws, int64_t first, stk_tensor *a, stk_tensor *b)
{
    const erase_job *job = stk_job(ws);

    for (int i = 0; i < job->axes.count; i++) {
        const int axis = job->axes.at[i];
        int64_t start = 0;
        const int64_t length = find_span(stk_args(ws), first + i, a->shape[axis], &start);

        if (length == 0)
            return false;
        stk_tensor_narrow(a, axis, start, length);
        stk_tensor_narrow(b, axis, start, length);
    }
    return true;
}

static stk_status run(stk_workspace *ws)
{
    const erase_args *args = stk_args(ws);
    const erase_job *job = stk_job(ws);
    const stk_tensor *in = stk_input(ws, 0), *out = stk_output(ws, 0);
    stk_tensor filler = *in;

    if (stk_tensor_volume(in) == 0)
        return STK_OK;
    STK_TRY(stk_make_filler_from_values(ws, &filler, args->fill_value, job->channel_axis));
    STK_TRY(stk_copy(ws, out, in));
    stk_barrier(ws); /* Regions need none between them: where they overlap, they agree. */
    for (int64_t first = 0; first < args->shape.count; first += job->axes.count) {
        stk_tensor to = *out, from = filler;

        if (select_region(ws, first, &to, &from))
            STK_TRY(stk_copy(ws, &to, &from));
    }
    return STK_OK;
}

const stk_op stk_op_erase = {
    .size = sizeof(stk_op),
    .name = "erase",
    .doc = "Fills box-shaped regions with a value. They are given along all axes but C, unless "
           "`axis_names` or else `axes` chooses some, and span the others. Their bounds are "
           "rounded down and clipped to the input. An input with no layout is taken as HW, HWC, "
           "DHWC or FDHWC.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(erase_args),
    .job_size = sizeof(erase_job),
    .traits = STK_OP_STRIDED,
    .infer = infer,
    .setup = setup,
    .run = run,
    .launch = run,
};
