#include "ops/geometry/cut.h"

#include "base/arith.h"
#include "ops/common/on_device.h"
#include "tensor/tensor.h"
#include "tensor/type.h"

const stk_param stk_cut_params[] = {
    STK_GROUP(stk_cut_args, bounds, stk_bounds_params),
    STK_PARAM(TYPE, stk_cut_args, dtype, .optional = true, .old_name = "output_dtype",
              .doc = "Element type of the result, if not the input's. Converts as `cast` does."),
    STK_HINT(COLOR, image_type),
    {0},
};

stk_status stk_cut_describe(stk_workspace *ws, const stk_cut_args *args, const stk_tensor *in,
                            stk_cut *cut)
{
    stk_tensor *out = stk_output_like(ws, 0, in);

    STK_TRY(stk_bounds_apply(&args->bounds, in, &cut->window));
    cut->ndim = in->ndim;
    cut->reversed = 0;
    out->type = stk_type_or(args->dtype, in->type);
    for (int axis = 0; axis < in->ndim; axis++)
        out->shape[axis] = cut->window.shape[axis];
    return stk_bounds_check_fill(&args->bounds, out);
}

static bool is_reversed(const stk_cut *cut, int axis)
{
    return cut->reversed >> axis & 1;
}

/* The window of the input that a window of the result shows. */
static void find_part(const stk_cut *cut, const int64_t *origin, const int64_t *shape,
                      stk_region *part)
{
    for (int axis = 0; axis < cut->ndim; axis++) {
        const int64_t after = cut->window.shape[axis] - origin[axis] - shape[axis];

        part->origin[axis] =
            cut->window.origin[axis] + (is_reversed(cut, axis) ? after : origin[axis]);
        part->shape[axis] = shape[axis];
    }
}

void stk_cut_input_region(stk_workspace *ws, const stk_region *wanted, stk_region *needed)
{
    find_part(stk_job(ws), wanted->origin, wanted->shape, needed);
}

bool stk_cut_source(const stk_workspace *ws, const stk_cut *cut, stk_tensor *source,
                    int64_t offset[STK_MAX_RANK])
{
    const int64_t *held = stk_input_origin(ws);
    bool whole = true;

    *source = *stk_input(ws, 0);
    for (int axis = 0; axis < cut->ndim; axis++) {
        const int64_t start = cut->window.origin[axis] - held[axis];
        const int64_t end = start + cut->window.shape[axis];
        const int64_t first = STK_CLAMP(start, 0, source->shape[axis]);
        const int64_t last = STK_CLAMP(end, 0, source->shape[axis]);

        stk_tensor_narrow(source, axis, first, last - first);
        if (is_reversed(cut, axis))
            stk_tensor_reverse(source, axis);
        offset[axis] = is_reversed(cut, axis) ? end - last : first - start;
        whole &= last - first == end - start;
    }
    return whole;
}

static stk_status copy_converted(stk_workspace *ws, const stk_tensor *to, const stk_tensor *from)
{
    stk_tensor dense_from = *from, dense_to = *to;

    STK_TRY(stk_require_dense(ws, &dense_from));
    stk_barrier(ws);
    if (stk_tensor_is_dense(to))
        return stk_cast(ws, to, &dense_from);
    STK_TRY(stk_move_to_scratch(ws, &dense_to));
    STK_TRY(stk_cast(ws, &dense_to, &dense_from));
    stk_barrier(ws);
    return stk_copy(ws, to, &dense_to);
}

stk_status stk_cut_run(stk_workspace *ws, const stk_bounds_args *bounds)
{
    const stk_tensor *out = stk_output(ws, 0);
    const stk_cut *whole_cut = stk_job(ws);
    stk_cut cut = {.ndim = whole_cut->ndim, .reversed = whole_cut->reversed};
    stk_tensor source;
    int64_t offset[STK_MAX_RANK] = {0};

    find_part(whole_cut, stk_output_origin(ws), out->shape, &cut.window);
    const bool padded = !stk_cut_source(ws, &cut, &source, offset);

    if (!padded && out->type == source.type) {
        stk_tensor_set_layout(&source, out->layout);
        stk_view_output(ws, 0, 0, &source);
        return STK_OK;
    }
    STK_TRY(stk_allocate_output(ws, 0));
    if (padded && stk_tensor_volume(out) > 0)
        STK_TRY(stk_bounds_fill(ws, bounds, out));
    if (stk_tensor_volume(&source) == 0)
        return STK_OK;

    stk_tensor target = *out;
    for (int axis = 0; axis < cut.ndim; axis++)
        stk_tensor_narrow(&target, axis, offset[axis], source.shape[axis]);
    if (target.type != source.type)
        return copy_converted(ws, &target, &source);
    return stk_copy(ws, &target, &source);
}
