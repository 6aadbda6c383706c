#include "ops/warp/warping.h"

#include "base/arith.h"
#include "kernels/convert/convert.h"
#include "kernels/warp/warp_cuda.h"
#include "ops/common/describe.h"
#include "ops/common/image_layout.h"
#include "tensor/tensor.h"
#include "tensor/type.h"

#include <math.h>
#include <stoker/gpu.h>
#include <string.h>

const stk_param stk_warping_params[] = {
    STK_PARAM(FLOATS, stk_warping_args, size, .per_sample = true, .max_count = 3,
              .doc = "Size of the result: (height, width) or (depth, height, width). Constants "
                     "are rounded, and per-sample values rounded down."),
    STK_PARAM(
        INTERP, stk_warping_args, interp_type, .value = STK_LINEAR,
        .doc = "INTERP_LINEAR or INTERP_NN, and for Pillow also INTERP_CUBIC. None antialiases."),
    STK_PARAM(
        FLOATS, stk_warping_args, fill_value, .optional = true, .min_count = 1,
        .max_count = STK_PILLOW_WARP_CHANNELS,
        .doc = "What lies outside the input, rounded to fit both types. By default, the "
               "border repeats. For Pillow it is 0 by default, and may be one for each channel."),
    STK_PARAM(TYPE, stk_warping_args, dtype, .optional = true, .old_name = "output_dtype",
              .doc = "Element type of the result. By default, that of the input."),
    STK_COMPAT_PARAM(
        stk_warping_args,
        "Whose result to give. 'pillow' is that of `Image.transform` and `Image.rotate`, "
        "bit for bit, for uint8 images of up to 4 channels, none of which counts as alpha. "
        "Matrices and angles that are float64 then keep their precision."),
    {0},
};

/* Where the spatial axes lie in a tensor. */
typedef struct {
    int count, x;
} spatial_axes;

static int64_t count_channels(const stk_tensor *in, spatial_axes axes)
{
    return axes.x + 1 < in->ndim ? in->shape[axes.x + 1] : 1;
}

/* Gives the output the input's shape. There are no axes while its layout or rank is unknown. */
static stk_status describe(stk_workspace *ws, const stk_warping_args *args, spatial_axes *axes)
{
    const stk_tensor *in = stk_input(ws, 0);
    stk_tensor image;

    *axes = (spatial_axes){0};
    STK_TRY(stk_as_image_or_sequence(in, &image));
    stk_output_like(ws, 0, &image)->type = stk_type_or(args->dtype, in->type);
    if (!stk_rank_and_layout_are_known(&image))
        return STK_OK;

    const int first = stk_is_sequence(&image), deep = image.layout[first] == 'D';
    const char *plane = image.layout + first + deep;
    if (strcmp(plane, "HWC") != 0 && strcmp(plane, "HW") != 0)
        return stk_fail(STK_ERROR_DATA,
                        "the layout must be HWC, DHWC, FHWC or FDHWC, or one of those without C; "
                        "got '%s'",
                        image.layout);
    *axes = (spatial_axes){.count = 2 + deep, .x = first + deep + 1};
    return STK_OK;
}

static stk_status read_size(const stk_workspace *ws, const stk_warping_args *args, int ndim,
                            int64_t *extent)
{
    if (args->size.count != ndim)
        return stk_fail(STK_ERROR_ARGUMENT, "'size' must have %d values, not %d", ndim,
                        (int)args->size.count);
    for (int i = 0; i < ndim; i++) {
        const float size = args->size.at[ndim - 1 - i];

        if (!(size > 0 && size < 0x1p31f))
            return stk_fail(STK_ERROR_ARGUMENT, "'size' must be positive and below 2^31, not %g",
                            size);
        extent[i] = (int64_t)fmaxf(stk_varies(ws, &args->size) ? size : roundf(size), 1);
    }
    return STK_OK;
}

static stk_status check_sampling(const stk_warping_args *args)
{
    const bool pillow = args->compat == STK_AS_PILLOW;
    const stk_interp interp = args->interp_type;

    if (interp != STK_LINEAR && interp != STK_NEAREST && !(pillow && interp == STK_CUBIC))
        return stk_fail(STK_ERROR_ARGUMENT, "'interp_type' must be INTERP_LINEAR or INTERP_NN, or "
                                            "INTERP_CUBIC with compat='pillow'");
    if (!pillow && args->fill_value.count > 1)
        return stk_fail(STK_ERROR_ARGUMENT,
                        "'fill_value' must have one value, not %d, unless compat='pillow'",
                        (int)args->fill_value.count);
    if (pillow && stk_type_or(args->dtype, STK_UINT8) != STK_UINT8)
        return stk_fail(STK_ERROR_ARGUMENT, "with compat='pillow', 'dtype' must be uint8, not %s",
                        stk_type_name(args->dtype));
    return STK_OK;
}

/* Passes what is not known yet. */
static stk_status check_pillow_input(const stk_tensor *in, const stk_warping_args *args,
                                     spatial_axes axes)
{
    const int64_t channels = axes.count ? count_channels(in, axes) : STK_UNKNOWN;
    const int64_t fills = args->fill_value.count;

    if (args->compat != STK_AS_PILLOW)
        return STK_OK;
    if (!stk_may_hold(in, STK_UINT8) || axes.count == 3 || channels > STK_PILLOW_WARP_CHANNELS)
        return stk_fail(STK_ERROR_DATA,
                        "compat='pillow' needs uint8 images of up to %d channels; got %s",
                        STK_PILLOW_WARP_CHANNELS, stk_describe(in).text);
    if (fills > 1 && channels != STK_UNKNOWN && fills != channels)
        return stk_fail(STK_ERROR_ARGUMENT, "'fill_value' has %d values, but the input is %s",
                        (int)fills, stk_describe(in).text);
    return STK_OK;
}

stk_status stk_warping_infer(stk_workspace *ws, const stk_warping_args *args,
                             stk_warping_sizer *sizer)
{
    stk_tensor *out = stk_output(ws, 0);
    int64_t extent[3] = {STK_UNKNOWN, STK_UNKNOWN, STK_UNKNOWN};
    spatial_axes axes;

    STK_TRY(check_sampling(args));
    STK_TRY(describe(ws, args, &axes));
    STK_TRY(check_pillow_input(stk_input(ws, 0), args, axes));
    if (args->size.count)
        STK_TRY(read_size(ws, args, axes.count ? axes.count : STK_MAX((int)args->size.count, 2),
                          extent));
    else if (!sizer && !stk_varies(ws, &args->size))
        return STK_OK;
    if (axes.count == 0)
        stk_forget_extents(out);
    for (int i = 0; i < axes.count; i++)
        out->shape[axes.x - i] = extent[i];
    return STK_OK;
}

static double as_value_of(stk_type type, double number)
{
    uint64_t element;
    double value;

    stk_convert(&element, type, &number, STK_FLOAT64, 1);
    stk_convert(&value, STK_FLOAT64, &element, type, 1);
    return value;
}

static float fill_of(const stk_warping_args *args, int channel)
{
    const stk_floats fill = args->fill_value;

    return fill.count ? fill.at[channel % fill.count] : 0;
}

static stk_pillow_sampling pillow_sampling(const stk_warping_args *args)
{
    stk_pillow_sampling sampling = {.interp = args->interp_type};

    for (int i = 0; i < STK_PILLOW_WARP_CHANNELS; i++)
        sampling.fill[i] = (uint8_t)as_value_of(STK_UINT8, fill_of(args, i));
    return sampling;
}

static stk_status map_frame(const stk_workspace *ws, stk_warping_job *job)
{
    stk_affine map;

    STK_TRY(job->map(ws, &job->warp, &job->frames, &map));
    for (int i = 0; i < 3; i++) {
        memcpy(job->warp.map[i], map.matrix[i], 3 * sizeof(double));
        job->warp.map[i][3] = map.offset[i];
    }
    return STK_OK;
}

stk_status stk_warping_setup(stk_workspace *ws, const stk_warping_args *args,
                             stk_warping_sizer *sizer, stk_warping_mapper *map)
{
    const stk_tensor *in = stk_input(ws, 0);
    stk_tensor *out = stk_output(ws, 0);
    stk_warping_job *job = stk_job(ws);
    stk_warp *warp = &job->warp;
    spatial_axes axes;

    STK_TRY(describe(ws, args, &axes));
    STK_TRY(check_pillow_input(in, args, axes));
    const bool pillow = args->compat == STK_AS_PILLOW;
    *job = (stk_warping_job){.map = map, .frames.precise = pillow, .as_pillow = pillow};
    if (pillow)
        job->sampling = pillow_sampling(args);
    *warp = (stk_warp){
        .in = {.type = in->type, .extent = {1, 1, 1}},
        .out = {.type = out->type, .extent = {1, 1, 1}},
        .channels = count_channels(in, axes),
        .ndim = axes.count,
        .linear = args->interp_type == STK_LINEAR,
        .fills = pillow || args->fill_value.count,
        .fill = as_value_of(in->type, as_value_of(out->type, fill_of(args, 0))),
    };
    for (int i = 0; i < axes.count; i++)
        warp->in.extent[i] = warp->out.extent[i] = in->shape[axes.x - i];
    if (args->size.count)
        STK_TRY(read_size(ws, args, axes.count, warp->out.extent));
    else if (sizer)
        STK_TRY(sizer(ws, warp));
    for (int i = 0; i < axes.count; i++)
        out->shape[axes.x - i] = warp->out.extent[i];
    STK_TRY(map_frame(ws, job));
    return stk_check_frames(&job->frames, out);
}

static stk_status enqueue(stk_workspace *ws, const stk_warp *warp)
{
    const int64_t *extent = warp->out.extent;

    if (stk_warp_suits_bytes(warp) && STK_MAX(extent[0], extent[1]) <= STK_WARP_MOST_EXTENT) {
        const stk_warp_bytes_job job = {*warp, stk_warp_source_of(warp),
                                        (uint32_t)stk_ceil_div(extent[0], STK_WARP_PATCH)};
        return stk_enqueue(ws, &stk_kernel_warp_patches,
                           job.patches_across * stk_ceil_div(extent[1], STK_WARP_PATCH), &job);
    }
    const stk_warp_any_job job = {*warp, extent[0] * extent[1] * extent[2],
                                  (int)stk_type_size(warp->in.type)};
    return stk_enqueue(ws, &stk_kernel_warp_any, stk_ceil_div(job.pixels, STK_WARP_THREADS), &job);
}

static stk_status enqueue_pillow(stk_workspace *ws, const stk_warping_job *frame)
{
    const int64_t *extent = frame->warp.out.extent;
    const stk_pillow_walk walk = stk_pillow_plan_walk(&frame->warp);
    const bool by_rows = frame->sampling.interp == STK_NEAREST && !walk.is_exact;
    const stk_warp_pillow_job job = {frame->warp, frame->sampling, walk, by_rows ? 1 : extent[0]};

    return stk_enqueue(ws, &stk_kernel_warp_pillow,
                       stk_ceil_div(job.threads_across * extent[1], STK_WARP_THREADS), &job);
}

stk_status stk_warping_run(stk_workspace *ws)
{
    const stk_tensor *in = stk_input(ws, 0), *out = stk_output(ws, 0);
    const int64_t count = stk_is_sequence(out) ? out->shape[0] : 1;
    stk_warping_job job = *(const stk_warping_job *)stk_job(ws);

    if (stk_tensor_volume(out) == 0)
        return STK_OK;
    const size_t in_bytes = stk_tensor_bytes(in) / (size_t)count;
    const size_t out_bytes = stk_tensor_bytes(out) / (size_t)count;
    if (in_bytes == 0 && !job.warp.fills)
        return stk_fail(STK_ERROR_DATA, "an empty input has no border to repeat; got %s",
                        stk_describe(in).text);
    if (in_bytes == 0) /* Its other extents may be huge. */
        memset(job.warp.in.extent, 0, sizeof job.warp.in.extent);
    for (int64_t i = 0; i < count; i++) {
        job.frames.index = i;
        if (i > 0 && job.frames.count > 1)
            STK_TRY(map_frame(ws, &job));
        job.warp.in.data = in_bytes ? (char *)in->data + (size_t)i * in_bytes : NULL;
        job.warp.out.data = (char *)out->data + (size_t)i * out_bytes;
        if (stk_on_gpu(ws))
            STK_TRY(job.as_pillow ? enqueue_pillow(ws, &job) : enqueue(ws, &job.warp));
        else if (job.as_pillow)
            stk_pillow_warp(stk_simd_level(), &job.warp, &job.sampling);
        else
            stk_warp_with(stk_simd_level(), &job.warp);
    }
    return STK_OK;
}
