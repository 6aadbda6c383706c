/* brightness, contrast and brightness_contrast: each has some of the arguments of one map. */
#include "kernels/color/map.h"
#include "ops/color/pointwise.h"
#include "ops/common/arguments.h"
#include "tensor/type.h"

typedef struct {
    stk_floats brightness, brightness_shift, contrast, contrast_center;
    stk_type dtype;
} intensity_args;

typedef struct {
    stk_intensity_map *maps; /* one for each frame */
} intensity_job;

/* clang-format off */
#define BRIGHTNESS_PARAMS \
    STK_PER_FRAME_FLOATS(intensity_args, brightness, .list = STK_LIST(1), \
                         .doc = "Factor for each intensity."), \
    STK_PER_FRAME_FLOATS(intensity_args, brightness_shift, .list = STK_LIST(0), \
                         .doc = "Offset, as a fraction of the result's greatest value (1 for " \
                                "floats).")
#define CONTRAST_PARAMS \
    STK_PER_FRAME_FLOATS(intensity_args, contrast, .list = STK_LIST(1), \
                         .doc = "Factor for the distance from the centre; 0 gives a flat image."), \
    STK_PER_FRAME_FLOATS(intensity_args, contrast_center, .optional = true, \
                         .doc = "The intensity that contrast leaves alone. By default it is half " \
                                "of the input type's positive range: 128 for uint8, and 0.5 for " \
                                "floats.")
#define DTYPE_PARAM STK_PARAM(TYPE, intensity_args, dtype, .optional = true, .doc = STK_DTYPE_DOC)
/* clang-format on */

static const stk_param brightness_params[] = {BRIGHTNESS_PARAMS, DTYPE_PARAM, {0}};
static const stk_param contrast_params[] = {CONTRAST_PARAMS, DTYPE_PARAM, {0}};
static const stk_param both_params[] = {BRIGHTNESS_PARAMS, CONTRAST_PARAMS, DTYPE_PARAM, {0}};

static stk_status describe(stk_workspace *ws)
{
    const intensity_args *args = stk_args(ws);
    const stk_tensor *out = stk_describe_image(ws, args->dtype);

    STK_TRY(stk_check_per_frame(out, "brightness", args->brightness));
    STK_TRY(stk_check_per_frame(out, "brightness_shift", args->brightness_shift));
    STK_TRY(stk_check_per_frame(out, "contrast", args->contrast));
    return stk_check_per_frame(out, "contrast_center", args->contrast_center);
}

static float middle_gray(stk_type type)
{
    return stk_type_is_integer(type) ? ((float)stk_type_white(type) + 1) / 2 : 0.5f;
}

static stk_intensity_map make_map(stk_workspace *ws, int64_t frame)
{
    const intensity_args *args = stk_args(ws);
    const stk_type in_type = stk_input(ws, 0)->type, out_type = stk_output(ws, 0)->type;
    const float brightness = STK_NTH_OR(args->brightness, frame, 1);
    const float shift = STK_NTH_OR(args->brightness_shift, frame, 0);
    const float contrast = STK_NTH_OR(args->contrast, frame, 1);
    const float center = STK_NTH_OR(args->contrast_center, frame, middle_gray(in_type));

    return (stk_intensity_map){
        .in_type = in_type,
        .out_type = out_type,
        .scale = brightness * contrast,
        .shift =
            shift * (float)stk_type_white(out_type) + brightness * (center - contrast * center),
    };
}

static stk_status setup(stk_workspace *ws)
{
    intensity_job *job = stk_job(ws);

    STK_TRY(describe(ws));
    const int64_t frames = stk_frame_count(stk_output(ws, 0));
    if (!(job->maps = stk_scratch(ws, (size_t)frames * sizeof *job->maps)))
        return STK_ERROR_MEMORY;
    for (int64_t frame = 0; frame < frames; frame++)
        job->maps[frame] = make_map(ws, frame);
    return STK_OK;
}

static void map_frame(const void *job, int64_t frame, void *to, const void *from, int64_t count)
{
    stk_map_intensities(&((const intensity_job *)job)->maps[frame], to, from, count);
}

static stk_status run(stk_workspace *ws)
{
    return stk_map_frames(ws, map_frame);
}

/* To the GPU, each element is a pixel of one channel. */
static stk_color_map map_of(const void *job, int64_t frame)
{
    const stk_intensity_map *map = &((const intensity_job *)job)->maps[frame];

    return (stk_color_map){map->in_type, map->out_type, 1, 1, {{map->scale, 0, 0, map->shift}}};
}

static stk_status launch(stk_workspace *ws)
{
    return stk_launch_frames(ws, map_of);
}

#define INTENSITY_OP                                                                               \
    STK_POINTWISE_OP, .args_size = sizeof(intensity_args), .job_size = sizeof(intensity_job),      \
                      .infer = describe, .setup = setup, .run = run, .launch = launch

const stk_op stk_op_brightness = {
    INTENSITY_OP,
    .name = "brightness",
    .doc = "Computes brightness * x + brightness_shift * range, rounded and "
           "clamped." STK_PER_FRAME_DOC,
    .params = brightness_params,
};

const stk_op stk_op_contrast = {
    INTENSITY_OP,
    .name = "contrast",
    .doc = "Computes center + contrast * (x - center), rounded and clamped. The centre is "
           "given, and is not the image's mean." STK_PER_FRAME_DOC,
    .params = contrast_params,
};

const stk_op stk_op_brightness_contrast = {
    INTENSITY_OP,
    .name = "brightness_contrast",
    .doc =
        "Applies `contrast` and then `brightness`, and rounds and clamps once." STK_PER_FRAME_DOC,
    .params = both_params,
};
