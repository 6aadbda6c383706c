/* reshape and reinterpret: the same bytes in the same order, with another shape or type. */
#include "base/arith.h"
#include "base/limit.h"
#include "kernels/convert/convert.h"
#include "ops/common/describe.h"
#include "ops/common/view.h"
#include "ops/tensor/new_shape.h"
#include "tensor/restride.h"
#include "tensor/tensor.h"
#include "tensor/type.h"

#include <inttypes.h>
#include <math.h>
#include <stoker/gpu.h>

typedef struct {
    stk_ints shape;
    stk_floats rel_shape;
    stk_ints src_dims;
    const char *layout;
} shape_args;

typedef struct {
    shape_args reshape;
    stk_type dtype;
} reinterpret_args;

#define PER_AXIS .optional = true, .per_sample = true, .max_count = STK_MAX_RANK

static const stk_param reshape_params[] = {
    STK_PARAM(INTS, shape_args, shape, PER_AXIS,
              .doc = "The new extents. One may be negative, and takes what the others leave."),
    STK_PARAM(FLOATS, shape_args, rel_shape, PER_AXIS, .min = -0x1p62, .max = 0x1p62,
              .doc = "The same as factors for the input's extents. The products are rounded."),
    STK_PARAM(INTS, shape_args, src_dims, PER_AXIS, .min = -1, .max = STK_MAX_RANK - 1,
              .doc = "For each new axis, the input's axis whose extent it takes, or -1 for an "
                     "extent of 1. `rel_shape` scales these, and `shape` overrides them. No "
                     "element moves."),
    STK_PARAM(STRING, shape_args, layout, .optional = true,
              .doc = "The new layout. By default the input's stays if the rank does."),
    {0},
};

static const stk_param reinterpret_params[] = {
    STK_GROUP(reinterpret_args, reshape, reshape_params),
    STK_PARAM(TYPE, reinterpret_args, dtype, .optional = true,
              .doc =
                  "The new element type. If no shape is given, the last extent changes to suit."),
    {0},
};

enum { SHAPE_INPUT = 1, NO_AXIS = -1 };

/* The result while its shape is worked out. */
typedef struct {
    stk_tensor *out;
    int free_axis; /* takes what the others leave */
} partial_shape;

static stk_status set_free(partial_shape *shape, int axis)
{
    if (shape->free_axis != NO_AXIS)
        return stk_fail(STK_ERROR_ARGUMENT, "only one extent may be negative; axes %d and %d are",
                        shape->free_axis, axis);
    shape->free_axis = axis;
    shape->out->shape[axis] = STK_UNKNOWN;
    return STK_OK;
}

static stk_status take_extents(partial_shape *shape, stk_ints extents)
{
    shape->out->ndim = (int)extents.count;
    for (int axis = 0; axis < extents.count; axis++) {
        shape->out->shape[axis] = extents.at[axis];
        if (extents.at[axis] < 0)
            STK_TRY(set_free(shape, axis));
    }
    return STK_OK;
}

static stk_status take_input(partial_shape *shape, const stk_tensor *list)
{
    int64_t extents[STK_MAX_RANK] = {0};

    if (!stk_may_hold_integers(list) || (list->ndim != STK_UNKNOWN && list->ndim != 1))
        return stk_fail(STK_ERROR_DATA, "the shape input must be a list of integers; got %s",
                        stk_describe(list).text);
    STK_TRY(stk_check_limit(STK_LIMIT_RANK, list->shape[0]));
    if (!list->data) {
        stk_forget_axes(shape->out);
        shape->out->ndim = list->ndim == 1 ? (int)list->shape[0] : STK_UNKNOWN;
        return STK_OK;
    }
    for (int i = 0; i < list->shape[0]; i++)
        stk_convert(&extents[i], STK_INT64, (char *)list->data + i * list->strides[0], list->type,
                    1);
    return take_extents(shape, (stk_ints){extents, list->shape[0]});
}

static stk_status pick_extents(stk_tensor *out, const stk_tensor *in, stk_ints sources)
{
    out->ndim = (int)sources.count;
    for (int axis = 0; axis < out->ndim; axis++) {
        const int64_t source = sources.at[axis];

        if (in->ndim != STK_UNKNOWN && source >= in->ndim)
            return stk_fail(STK_ERROR_DATA,
                            "'src_dims' has %" PRId64 ", but the input has %d dimensions", source,
                            in->ndim);
        if (source < 0)
            out->shape[axis] = 1;
        else
            out->shape[axis] = in->ndim == STK_UNKNOWN ? STK_UNKNOWN : in->shape[source];
    }
    return STK_OK;
}

static stk_status scale_extents(partial_shape *shape, stk_floats factors)
{
    stk_tensor *out = shape->out;
    const int sources = out->ndim;

    out->ndim = (int)factors.count;
    for (int axis = 0; axis < out->ndim; axis++) {
        if (factors.at[axis] < 0)
            STK_TRY(set_free(shape, axis));
        else if (sources == STK_UNKNOWN)
            out->shape[axis] = STK_UNKNOWN;
        else if (axis >= sources)
            return stk_fail(STK_ERROR_DATA,
                            "'rel_shape' scales axis %d, but the input has %d dimensions; see "
                            "'src_dims'",
                            axis, sources);
        else if (out->shape[axis] != STK_UNKNOWN)
            out->shape[axis] = llround(fmin(factors.at[axis] * (double)out->shape[axis], 0x1p62));
    }
    return STK_OK;
}

/* Gives the last axis as many bytes as it would have in the input's type. */
static stk_status convert_last_extent(stk_tensor *out, stk_type from)
{
    const int64_t size = (int64_t)stk_type_size(out->type);
    int64_t bytes = 0;

    if (out->ndim <= 0)
        return STK_OK;
    int64_t *extent = &out->shape[out->ndim - 1];
    if (from == STK_NO_TYPE || *extent == STK_UNKNOWN) {
        *extent = STK_UNKNOWN;
        return STK_OK;
    }
    if (!stk_checked_mul(*extent, (int64_t)stk_type_size(from), &bytes) || bytes % size)
        return stk_fail(STK_ERROR_DATA,
                        "the last axis, %" PRId64 " of %s, is not a whole number of %s", *extent,
                        stk_type_name(from), stk_type_name(out->type));
    *extent = bytes / size;
    return STK_OK;
}

static stk_status resolve_shape(const stk_workspace *ws, stk_type dtype, partial_shape *shape)
{
    const shape_args *args = stk_args(ws);
    const stk_tensor *in = stk_input(ws, 0);
    const bool picked = stk_given(ws, &args->src_dims);

    if (stk_input_count(ws) > SHAPE_INPUT)
        return take_input(shape, stk_input(ws, SHAPE_INPUT));
    if (!stk_is_known(ws, &args->shape) || !stk_is_known(ws, &args->rel_shape) ||
        !stk_is_known(ws, &args->src_dims)) {
        stk_forget_axes(shape->out);
        return STK_OK;
    }
    if (stk_given(ws, &args->shape))
        return take_extents(shape, args->shape);
    if (picked)
        STK_TRY(pick_extents(shape->out, in, args->src_dims));
    if (!stk_given(ws, &args->rel_shape))
        return dtype == STK_NO_TYPE ? STK_OK : convert_last_extent(shape->out, in->type);
    if (picked && args->src_dims.count != args->rel_shape.count)
        return stk_fail(STK_ERROR_ARGUMENT,
                        "'src_dims' has %" PRId64 " values, but 'rel_shape' has %" PRId64,
                        args->src_dims.count, args->rel_shape.count);
    return scale_extents(shape, args->rel_shape);
}

/* Gives false if the size is unknown. A size that overflows is INT64_MAX. */
static bool count_bytes(const stk_tensor *tensor, int but_axis, int64_t *bytes)
{
    *bytes = (int64_t)stk_type_size(tensor->type);
    for (int axis = 0; axis < tensor->ndim; axis++) {
        if (axis == but_axis)
            continue;
        if (tensor->shape[axis] == STK_UNKNOWN)
            return false;
        if (!stk_checked_mul(*bytes, tensor->shape[axis], bytes))
            *bytes = INT64_MAX;
    }
    return tensor->type != STK_NO_TYPE && tensor->ndim != STK_UNKNOWN;
}

static stk_status match_size(const partial_shape *shape, const stk_tensor *in)
{
    int64_t have = 0, need = 0;

    if (!count_bytes(in, NO_AXIS, &have) || !count_bytes(shape->out, shape->free_axis, &need))
        return STK_OK;
    if (shape->free_axis == NO_AXIS ? have != need : need == 0 || have % need)
        return stk_fail(STK_ERROR_DATA, "cannot take %s as %s", stk_describe(in).text,
                        stk_describe(shape->out).text);
    if (shape->free_axis != NO_AXIS)
        shape->out->shape[shape->free_axis] = have / need;
    return STK_OK;
}

static stk_status describe(stk_workspace *ws, stk_type dtype)
{
    const shape_args *args = stk_args(ws);
    const stk_tensor *in = stk_input(ws, 0);
    stk_tensor *out = stk_output_like(ws, 0, in);
    partial_shape shape = {out, NO_AXIS};

    out->type = stk_type_or(dtype, in->type);
    out->layout[0] = '\0';
    STK_TRY(resolve_shape(ws, dtype, &shape));
    STK_TRY(match_size(&shape, in));
    if (args->layout)
        return stk_name_axes(out, args->layout);
    if (in->layout[0] && (in->ndim == STK_UNKNOWN || out->ndim == STK_UNKNOWN))
        stk_tensor_set_layout(out, STK_UNKNOWN_LAYOUT);
    else
        stk_tensor_set_layout(out, out->ndim == in->ndim ? in->layout : "");
    return STK_OK;
}

static stk_status infer(stk_workspace *ws, stk_type dtype)
{
    const shape_args *args = stk_args(ws);
    const int shapes = stk_given(ws, &args->shape) + stk_given(ws, &args->rel_shape) +
                       (stk_input_count(ws) > SHAPE_INPUT);

    if (shapes > 1)
        return stk_fail(STK_ERROR_ARGUMENT,
                        "give only one of 'shape', 'rel_shape' and a shape input");
    if (!shapes && !stk_given(ws, &args->src_dims) && !args->layout && dtype == STK_NO_TYPE)
        return stk_fail(STK_ERROR_ARGUMENT, "no argument says what to change");
    return describe(ws, dtype);
}

static stk_status run(stk_workspace *ws)
{
    const stk_tensor *in = stk_input(ws, 0), *out = stk_output(ws, 0);
    stk_tensor view = *out;

    STK_TRY(stk_tensor_check(out));
    if (stk_tensor_restride(&view, in)) {
        stk_view_output(ws, 0, 0, &view);
        return STK_OK;
    }
    STK_TRY(stk_allocate_output(ws, 0));
    view = *in;
    view.data = out->data;
    stk_tensor_set_dense_strides(&view);
    return stk_copy(ws, &view, in);
}

static stk_status infer_reshape(stk_workspace *ws)
{
    return infer(ws, STK_NO_TYPE);
}

static stk_status setup_reshape(stk_workspace *ws)
{
    return describe(ws, STK_NO_TYPE);
}

static stk_status infer_reinterpret(stk_workspace *ws)
{
    return infer(ws, ((const reinterpret_args *)stk_args(ws))->dtype);
}

static stk_status setup_reinterpret(stk_workspace *ws)
{
    return describe(ws, ((const reinterpret_args *)stk_args(ws))->dtype);
}

const stk_op stk_op_reshape = {
    .size = sizeof(stk_op),
    .name = "reshape",
    .doc = "Gives the same elements, in the same order, another shape or layout. A second input "
           "may stand for `shape`.",
    .min_inputs = 1,
    .max_inputs = 2,
    .outputs = 1,
    .params = reshape_params,
    .args_size = sizeof(shape_args),
    .traits = STK_VIEW_TRAITS,
    .infer = infer_reshape,
    .setup = setup_reshape,
    .run = run,
    .launch = run,
    .host_inputs = STK_ALL_BUT_FIRST,
};

const stk_op stk_op_reinterpret = {
    .size = sizeof(stk_op),
    .name = "reinterpret",
    .doc = "Gives the same bytes another element type, shape or layout. A second input may stand "
           "for `shape`.",
    .min_inputs = 1,
    .max_inputs = 2,
    .outputs = 1,
    .params = reinterpret_params,
    .args_size = sizeof(reinterpret_args),
    .traits = STK_VIEW_TRAITS,
    .infer = infer_reinterpret,
    .setup = setup_reinterpret,
    .run = run,
    .launch = run,
    .host_inputs = STK_ALL_BUT_FIRST,
};
