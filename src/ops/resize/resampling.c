#include "ops/resize/resampling.h"

#include "base/arith.h"
#include "ops/common/arguments.h"
#include "ops/common/describe.h"
#include "ops/common/on_device.h"
#include "ops/resize/resampling_gpu.h"
#include "tensor/tensor.h"
#include "tensor/type.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

const stk_param stk_filter_params[] = {
    STK_PARAM(INTERP, stk_resampling_args, interp_type, .value = STK_LINEAR, .per_sample = true,
              .doc = "The filter, unless `min_filter` or `mag_filter` says otherwise."),
    STK_PARAM(INTERP, stk_resampling_args, min_filter, .value = STK_LINEAR, .per_sample = true,
              .doc = "The filter for axes that shrink."),
    STK_PARAM(INTERP, stk_resampling_args, mag_filter, .value = STK_LINEAR, .per_sample = true,
              .doc = "The filter for axes that grow or keep their size."),
    STK_PARAM(BOOL, stk_resampling_args, antialias, .value = true,
              .doc = "Widen the filter when shrinking, so that every input pixel counts. Nearest "
                     "neighbour is never widened."),
    {0},
};

const stk_param stk_resampling_params[] = {
    STK_ALL_OF(stk_filter_params),
    STK_PARAM(TYPE, stk_resampling_args, dtype, .optional = true,
              .doc = "Element type of the result: the input's, which is the default, or float32."),
    STK_HINT(INT, minibatch_size),
    STK_HINT(INT, temp_buffer_hint),
    {0},
};

enum {
    /* Weights are computed for all of a region, so it may not reach too far outside its image. */
    MAX_OVERHANG = 1 << 22,
    /* DALI finds the nearest row or slice by adding up steps. Doing likewise picks the same one
     * where two are equally near, but on a longer axis the sum could stray by whole rows. */
    MAX_DRIFTING_EXTENT = 8192,
};

static bool is_supported(stk_type type)
{
    return type == STK_UINT8 || type == STK_INT16 || type == STK_UINT16 || type == STK_FLOAT32;
}

static stk_status check_types(stk_type in, stk_type out)
{
    if (in != STK_NO_TYPE && !is_supported(in))
        return stk_fail(STK_ERROR_DATA, "the input must be uint8, int16, uint16 or float32; got %s",
                        stk_type_name(in));
    if (out != in && out != STK_FLOAT32 && (in != STK_NO_TYPE || !is_supported(out)))
        return stk_fail(STK_ERROR_ARGUMENT, "'dtype' must be the input's type or float32; got %s",
                        stk_type_name(out));
    return STK_OK;
}

/* Also gives a tensor that has no layout the usual one for its rank. */
static stk_status find_axes(stk_tensor *tensor, stk_spatial_axes *axes)
{
    static const char *const layouts[] = {"HWC",  "FHWC", "FDHWC", "CHW",   "FCHW",
                                          "CFHW", "DHWC", "CDHW",  "FCDHW", "CFDHW"};

    if (!tensor->layout[0] && tensor->ndim >= 3 && tensor->ndim <= 5)
        stk_tensor_set_layout(tensor, layouts[tensor->ndim - 3]);
    for (size_t i = 0; i < STK_COUNT(layouts); i++)
        if (strcmp(tensor->layout, layouts[i]) == 0) {
            axes->count = stk_tensor_axis(tensor, 'D') >= 0 ? 3 : 2;
            axes->first = stk_tensor_axis(tensor, 'W') + 1 - axes->count;
            return STK_OK;
        }
    return stk_fail(STK_ERROR_DATA,
                    "the input's layout must be HWC, CHW, FHWC, FCHW, CFHW, DHWC, CDHW, FDHWC, "
                    "FCDHW or CFDHW; got %d dimensions with layout '%s'",
                    tensor->ndim, tensor->layout);
}

stk_status stk_resampling_describe(stk_workspace *ws, const stk_resampling_args *args,
                                   stk_spatial_axes *axes)
{
    const stk_tensor *in = stk_input(ws, 0);
    stk_tensor *out = stk_output_like(ws, 0, in);

    *axes = (stk_spatial_axes){0};
    out->type = stk_type_or(args->dtype, in->type);
    STK_TRY(check_types(in->type, out->type));
    if (!stk_rank_and_layout_are_known(in)) {
        stk_forget_extents(out);
        if (!in->layout[0])
            stk_tensor_set_layout(out, STK_UNKNOWN_LAYOUT);
        return STK_OK;
    }
    STK_TRY(find_axes(out, axes));
    for (int i = 0; i < axes->count; i++)
        out->shape[axes->first + i] = STK_UNKNOWN;
    return STK_OK;
}

static stk_interp choose_filter(const stk_workspace *ws, const stk_resampling_args *args,
                                bool shrinks)
{
    const stk_interp *special = shrinks ? &args->min_filter : &args->mag_filter;

    return stk_given(ws, special) ? *special : args->interp_type;
}

static stk_status check_range(stk_resize_range range, int64_t in_extent, char letter)
{
    const float low = -MAX_OVERHANG, high = (float)in_extent + MAX_OVERHANG;

    if (in_extent == 0)
        return stk_fail(STK_ERROR_DATA,
                        "the input is empty along %c, and cannot be resized to %" PRId64 " pixels",
                        letter, range.extent);
    if (range.start >= low && range.start <= high && range.end >= low && range.end <= high)
        return STK_OK;
    return stk_fail(STK_ERROR_ARGUMENT,
                    "the region from %g to %g along %c reaches too far outside the input's %" PRId64
                    " pixels",
                    range.start, range.end, letter, in_extent);
}

static stk_resample_axis plan_axis(const stk_workspace *ws, const stk_resampling_args *args,
                                   bool antialias, stk_resize_range range, int64_t in_extent,
                                   char letter)
{
    const float length = range.end - range.start;
    stk_resample_axis axis = {
        .in_extent = in_extent,
        .out_extent = range.extent,
        .start = range.start,
        .step = length / (float)range.extent,
        .filter = choose_filter(ws, args, fabsf(length) > (float)range.extent),
        .antialias = antialias,
        .drifts = letter != 'W' && STK_MAX(in_extent, range.extent) <= MAX_DRIFTING_EXTENT,
    };

    /* Where pixels land on pixels, any filter but the Gaussian only copies them. */
    if (fabsf(axis.step) == 1 && axis.start == floorf(axis.start) && axis.filter != STK_GAUSSIAN)
        axis.filter = STK_NEAREST;
    return axis;
}

/* An axis as DALI sees it: the input pixels under the region and its filter, and the time that one
 * result takes, as fitted to its outputs. */
typedef struct {
    stk_pixel_span source;
    float cost;
} axis_pass;

static axis_pass pass_along(const stk_resample_axis *axis, stk_resize_range range, float tap_cost)
{
    const float reach = stk_resample_reach(axis), taps = STK_MAX(ceilf(2 * reach), 1);
    const int64_t low = (int64_t)floorf(STK_MIN(range.start, range.end) - reach);
    const int64_t high = (int64_t)ceilf(STK_MAX(range.start, range.end) - reach + taps);
    const int64_t first = STK_CLAMP(low, 0, axis->in_extent);

    return (axis_pass){{first, STK_CLAMP(high, 0, axis->in_extent) - first}, tap_cost * taps + 3};
}

/* DALI resamples the axes in the cheaper order, and reckons positions along the second from where
 * its source begins. Doing likewise settles ties between pixels in the same way. */
static void choose_base(stk_resample_axis *y, stk_resample_axis *x, const stk_resize_range *ranges)
{
    const axis_pass down = pass_along(y, ranges[0], 1), across = pass_along(x, ranges[1], 1.4f);
    const float height = (float)y->out_extent, width = (float)x->out_extent;
    const float x_first = width * (across.cost * (float)down.source.count + down.cost * height);
    const float y_first = height * (down.cost * (float)across.source.count + across.cost * width);

    if (x_first <= y_first)
        y->base = down.source.first;
    else
        x->base = across.source.first;
}

stk_status stk_resampling_setup(stk_workspace *ws, const stk_resampling_args *args,
                                stk_spatial_axes axes, const stk_resize_range *ranges)
{
    return stk_resampling_setup_with(ws, args, args->antialias, axes, ranges);
}

stk_status stk_resampling_setup_with(stk_workspace *ws, const stk_resampling_args *args,
                                     bool antialias, stk_spatial_axes axes,
                                     const stk_resize_range *ranges)
{
    const stk_tensor *in = stk_input(ws, 0);
    stk_tensor *out = stk_output(ws, 0);
    stk_resample_job *job = stk_job(ws);

    *job = (stk_resample_job){.first_axis = axes.first, .axis_count = axes.count};
    for (int i = 0; i < axes.count; i++) {
        const int axis = axes.first + i;

        out->shape[axis] = ranges[i].extent;
        if (ranges[i].extent == 0) /* then so is the input's */
            continue;
        STK_TRY(check_range(ranges[i], in->shape[axis], out->layout[axis]));
        job->axes[i] =
            plan_axis(ws, args, antialias, ranges[i], in->shape[axis], out->layout[axis]);
    }
    if (axes.count == 2 && ranges[0].extent > 0 && ranges[1].extent > 0)
        choose_base(&job->axes[0], &job->axes[1], ranges);
    return STK_OK;
}

void stk_resampling_input_region(stk_workspace *ws, const stk_region *wanted, stk_region *needed)
{
    const stk_resample_job *job = stk_job(ws);

    for (int i = job->axis_count - 2; i < job->axis_count; i++) {
        const int axis = job->first_axis + i;

        if (wanted->shape[axis] == 0)
            continue;
        const stk_pixel_span source = stk_resample_source(
            &job->axes[i], (stk_pixel_span){wanted->origin[axis], wanted->shape[axis]});
        needed->origin[axis] = source.first;
        needed->shape[axis] = source.count;
    }
}

/* The part of the input that the output, or its window, is made from. */
static stk_tensor source_view(const stk_workspace *ws, const stk_resample_job *job)
{
    stk_tensor view = *stk_input(ws, 0);

    for (int i = 0; i < job->axis_count; i++) {
        const int axis = job->first_axis + i;
        const stk_pixel_span wanted = {stk_output_origin(ws)[axis], stk_output(ws, 0)->shape[axis]};
        const stk_pixel_span source = stk_resample_source(&job->axes[i], wanted);

        stk_tensor_narrow(&view, axis, source.first - stk_input_origin(ws)[axis], source.count);
    }
    return view;
}

static bool has_dense_rows(const stk_tensor *tensor, int x_axis)
{
    stk_tensor row = *tensor;

    for (int axis = 0; axis < x_axis; axis++)
        row.shape[axis] = 1;
    return stk_tensor_is_dense(&row);
}

stk_status stk_resampling_need_dense_rows(stk_workspace *ws, stk_tensor *tensor, int x_axis)
{
    return has_dense_rows(tensor, x_axis) ? STK_OK : stk_copy_to_scratch(ws, tensor);
}

stk_status stk_resampling_run(stk_workspace *ws)
{
    const stk_resample_job *job = stk_job(ws);
    const stk_tensor *out = stk_output(ws, 0);

    if (stk_tensor_volume(out) == 0)
        return STK_OK;
    stk_tensor in = source_view(ws, job);
    STK_TRY(stk_resampling_need_dense_rows(ws, &in, job->first_axis + job->axis_count - 1));

    const stk_resample_task task = {
        .job = job, .out = out, .origin = stk_output_origin(ws), .in = &in};
    if (stk_on_gpu(ws))
        return stk_resampling_enqueue(ws, &task);
    void *scratch = stk_scratch(ws, stk_resample_scratch_size(&task));
    if (!scratch)
        return STK_ERROR_MEMORY;
    stk_resample(&task, scratch, stk_simd_level());
    return STK_OK;
}
