#include "ops/geometry/window.h"
#include "ops/resize/compat.h"

typedef struct {
    stk_sizing_args sizing;
    stk_resampling_args resampling;
    bool save_attrs;
    stk_compat compat;
} resize_args;

static const stk_param params[] = {
    STK_GROUP(resize_args, sizing, stk_sizing_params),
    STK_GROUP(resize_args, resampling, stk_resampling_params),
    STK_PARAM(BOOL, resize_args, save_attrs,
              .doc = "Add a second output: the input's size as int32, in the order of `size`."),
    STK_RESIZE_COMPAT_PARAM(
        resize_args,
        "Whose pixels to make. \"pillow\" gives those of torchvision's `resize` on a PIL image "
        "with Pillow 13, \"pillow12\" with Pillow 12, which orders the axes otherwise, "
        "and \"torch\" those of its v2 on a uint8 tensor. These take uint8 HWC or FHWC, treat all "
        "channels alike, and round sizes down. Give `size`, `resize_longer`, or `resize_shorter` "
        "and perhaps `max_size`; and an `interp_type` other than Gaussian."),
    STK_HINT(COLOR, image_type),
    {0},
};

static int count_outputs(const void *args)
{
    return ((const resize_args *)args)->save_attrs ? 2 : 1;
}

static stk_status describe(stk_workspace *ws, stk_spatial_axes *axes)
{
    const resize_args *args = stk_args(ws);

    STK_TRY(stk_resampling_describe(ws, &args->resampling, axes));
    if (args->save_attrs)
        stk_shape_output(ws, 1, STK_INT32, 1, axes->count ? &(int64_t){axes->count} : NULL);
    return args->compat ? stk_compat_check(ws, &args->resampling) : STK_OK;
}

static stk_status infer(stk_workspace *ws)
{
    const resize_args *args = stk_args(ws);
    stk_spatial_axes axes;

    STK_TRY(describe(ws, &axes));
    if (!args->compat)
        return stk_sizing_infer(ws, &args->sizing, axes, stk_output(ws, 0));
    if (args->save_attrs)
        return stk_fail(STK_ERROR_ARGUMENT, "'save_attrs' cannot be combined with 'compat'");
    STK_TRY(stk_sizing_check(ws, &args->sizing));
    return stk_compat_size(ws, &args->sizing, true);
}

static stk_status setup_compat(stk_workspace *ws, const resize_args *args)
{
    stk_region whole;

    stk_window_whole(stk_input(ws, 0), &whole);
    STK_TRY(stk_compat_size(ws, &args->sizing, false));
    return stk_compat_setup(ws, &args->resampling, args->compat, &whole);
}

static stk_status setup(stk_workspace *ws)
{
    const resize_args *args = stk_args(ws);
    stk_resize_range ranges[STK_MAX_RESAMPLED_AXES];
    stk_spatial_axes axes;

    STK_TRY(describe(ws, &axes));
    if (args->compat)
        return setup_compat(ws, args);
    STK_TRY(stk_sizing_ranges(ws, &args->sizing, axes, ranges));
    return stk_resampling_setup(ws, &args->resampling, axes, ranges);
}

static void input_region(stk_workspace *ws, const stk_region *wanted, stk_region *needed)
{
    const resize_args *args = stk_args(ws);

    if (args->compat)
        stk_compat_input_region(ws, wanted, needed);
    else
        stk_resampling_input_region(ws, wanted, needed);
}

static stk_status save_input_size(stk_workspace *ws)
{
    const stk_resample_job *job = stk_job(ws);
    int32_t extents[STK_MAX_RESAMPLED_AXES];
    stk_tensor size = *stk_output(ws, 1);

    for (int i = 0; i < job->axis_count; i++)
        extents[i] = (int32_t)job->axes[i].in_extent;
    size.data = stk_upload(ws, extents, (size_t)job->axis_count * sizeof *extents);
    return size.data ? stk_copy(ws, stk_output(ws, 1), &size) : STK_ERROR_MEMORY;
}

static stk_status run(stk_workspace *ws)
{
    const resize_args *args = stk_args(ws);

    if (args->save_attrs)
        STK_TRY(save_input_size(ws));
    return args->compat ? stk_compat_run(ws) : stk_resampling_run(ws);
}

const stk_op stk_op_resize = {
    .size = sizeof(stk_op),
    .name = "resize",
    .doc = "Resizes images, volumes, or sequences of either, with channels first or last. Elements "
           "are uint8, int16, uint16 or float32. An input without a layout is taken as HWC, FHWC "
           "or FDHWC. Sizes are rounded half up, to at least 1, and edge pixels repeat beyond the "
           "image. An empty axis stays empty, or is an error if the arguments fix its extent.",
    .min_inputs = 1,
    .max_inputs = 1,
    .count_outputs = count_outputs,
    .params = params,
    .args_size = sizeof(resize_args),
    .job_size = sizeof(stk_resize_job),
    .traits = STK_RESAMPLING_TRAITS,
    .infer = infer,
    .setup = setup,
    .input_region = input_region,
    .run = run,
    .launch = run,
};
