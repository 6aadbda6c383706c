#include "base/arith.h"
#include "ops/common/arguments.h"
#include "ops/common/axes.h"
#include "ops/common/describe.h"
#include "ops/common/fill.h"
#include "tensor/tensor.h"

#include <math.h>

typedef struct {
    stk_axes_args which;
    stk_ints shape, align;
    float fill_value;
} pad_args;

#define PER_AXIS .optional = true, .per_sample = true, .max_count = STK_MAX_RANK

static const stk_param params[] = {
    STK_GROUP(pad_args, which, stk_varying_axes_params),
    STK_PARAM(INTS, pad_args, shape, PER_AXIS,
              .doc =
                  "The least extent for each padded axis, or one for all. Larger samples are not "
                  "cut. A value below 1, like the default, means the largest in the batch."),
    STK_PARAM(INTS, pad_args, align, PER_AXIS, .min = 1, .max = INFINITY,
              .doc = "Extents are then rounded up to multiples of these. To do only that, set "
                     "`shape` to 1."),
    STK_PARAM(FLOAT, pad_args, fill_value, .per_sample = true, .doc = "What to pad with."),
    {0},
};

static stk_status find_axes(const pad_args *args, const stk_tensor *in, stk_axes *axes)
{
    STK_TRY(stk_resolve_axes(&args->which, in->ndim, in->layout, axes));
    if (axes->count == 0)
        *axes = stk_all_axes(in->ndim);
    STK_TRY(stk_check_per_axis("shape", args->shape.count, axes->count));
    return stk_check_per_axis("align", args->align.count, axes->count);
}

/* An extent that overflows is left for the engine to refuse. */
static int64_t padded_extent(const pad_args *args, int i, int64_t own, int64_t largest)
{
    const int64_t least = STK_NTH_OR(args->shape, i, 0), multiple = STK_NTH_OR(args->align, i, 1);
    int64_t extent = least > 0 ? STK_MAX(own, least) : largest;

    return stk_checked_mul(stk_ceil_div(extent, multiple), multiple, &extent) ? extent : INT64_MAX;
}

static stk_status infer(stk_workspace *ws)
{
    const pad_args *args = stk_args(ws);
    const stk_tensor *in = stk_input(ws, 0);
    const bool sizes_known = stk_is_known(ws, &args->shape) && stk_is_known(ws, &args->align);
    stk_tensor *out = stk_output_like(ws, 0, in);
    stk_axes axes;

    STK_TRY(stk_check_axes(ws, &args->which));
    if (!stk_axes_are_known(ws, &args->which, in)) {
        stk_forget_extents(out);
        return STK_OK;
    }
    STK_TRY(find_axes(args, in, &axes));
    for (int i = 0; i < axes.count; i++) {
        const int64_t own = in->shape[axes.at[i]];

        out->shape[axes.at[i]] =
            sizes_known && own != STK_UNKNOWN ? padded_extent(args, i, own, own) : STK_UNKNOWN;
    }
    return STK_OK;
}

/* Writes each element once: the margin of each axis in turn, and then what is left. */
static stk_status copy_padded(stk_workspace *ws, stk_tensor rest, const stk_tensor *in,
                              float fill_value)
{
    for (int axis = 0; axis < in->ndim; axis++) {
        if (rest.shape[axis] == in->shape[axis])
            continue;
        stk_tensor margin = rest;

        stk_tensor_narrow(&margin, axis, in->shape[axis], rest.shape[axis] - in->shape[axis]);
        STK_TRY(stk_fill(ws, &margin, fill_value));
        rest.shape[axis] = in->shape[axis];
    }
    return stk_copy(ws, &rest, in);
}

static stk_status pad_sample(stk_workspace *ws, const int64_t *largest)
{
    const pad_args *args = stk_args(ws);
    const stk_tensor *in = stk_input(ws, 0);
    stk_tensor *out = stk_output_like(ws, 0, in);
    stk_axes axes;

    STK_TRY(find_axes(args, in, &axes));
    for (int i = 0; i < axes.count; i++) {
        const int axis = axes.at[i];

        out->shape[axis] = padded_extent(args, i, in->shape[axis], largest[axis]);
    }
    if (stk_tensor_same_shape(out, in)) {
        stk_view_output(ws, 0, 0, in);
        return STK_OK;
    }
    STK_TRY(stk_allocate_output(ws, 0));
    return stk_tensor_volume(out) > 0 ? copy_padded(ws, *out, in, args->fill_value) : STK_OK;
}

static bool needs_batch(const stk_workspace *ws)
{
    const pad_args *args = stk_args(ws);

    for (int64_t i = 0; i < args->shape.count; i++)
        if (args->shape.at[i] < 1)
            return true;
    return args->shape.count == 0;
}

static stk_status run(stk_workspace *ws)
{
    return pad_sample(ws, stk_input(ws, 0)->shape);
}

static stk_status run_batch(stk_workspace *ws)
{
    int64_t largest[STK_MAX_RANK] = {0};

    for (int sample = 0; sample < stk_sample_count(ws); sample++) {
        const stk_tensor *in = stk_sample_input(ws, 0, sample);

        for (int axis = 0; axis < in->ndim; axis++)
            largest[axis] = STK_MAX(largest[axis], in->shape[axis]);
    }
    for (int sample = 0; sample < stk_sample_count(ws); sample++) {
        STK_TRY(stk_select_sample(ws, sample));
        STK_TRY(pad_sample(ws, largest));
    }
    return STK_OK;
}

const stk_op stk_op_pad = {
    .size = sizeof(stk_op),
    .name = "pad",
    .doc =
        "Pads samples at the ends of their axes, to the largest extents in the batch or to given "
        "ones. If no axes are given, it pads all.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(pad_args),
    .traits = STK_OP_STRIDED | STK_OP_OWN_MEMORY,
    .infer = infer,
    .run = run,
    .run_batch = run_batch,
    .needs_batch = needs_batch,
    .launch = run,
    .launch_batch = run_batch,
};
