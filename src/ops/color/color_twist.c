/* color_twist, hsv, hue and saturation: each has some of the arguments of one map in YIQ space. */
#include "kernels/color/matrix.h"
#include "ops/color/pointwise.h"
#include "ops/common/arguments.h"
#include "tensor/type.h"

#include <math.h>

typedef struct {
    stk_floats hue, saturation, value, brightness, contrast;
    stk_type dtype;
} twist_args;

typedef struct {
    stk_color_map *maps; /* one for each frame */
} twist_job;

#define HUE_PARAM                                                                                  \
    STK_PER_FRAME_FLOATS(twist_args, hue, .list = STK_LIST(0),                                     \
                         .doc = "Turn of the hue, in degrees.")
#define SATURATION_PARAM                                                                           \
    STK_PER_FRAME_FLOATS(twist_args, saturation, .list = STK_LIST(1),                              \
                         .doc = "Factor for the saturation; 0 gives grey.")
#define TYPE_PARAMS                                                                                \
    STK_PARAM(TYPE, twist_args, dtype, .optional = true, .doc = STK_DTYPE_DOC),                    \
        STK_HINT(COLOR, image_type)

static const stk_param hue_params[] = {HUE_PARAM, TYPE_PARAMS, {0}};
static const stk_param saturation_params[] = {SATURATION_PARAM, TYPE_PARAMS, {0}};

static const stk_param hsv_params[] = {
    HUE_PARAM,
    SATURATION_PARAM,
    STK_PER_FRAME_FLOATS(twist_args, value, .list = STK_LIST(1),
                         .doc = "Factor for each intensity."),
    STK_PARAM(TYPE, twist_args, dtype, .value = STK_UINT8,
              .doc = "Element type of the result, whatever the input's. Values are not rescaled."),
    {0},
};

static const stk_param twist_params[] = {
    HUE_PARAM,
    SATURATION_PARAM,
    STK_PER_FRAME_FLOATS(
        twist_args, contrast, .list = STK_LIST(1),
        .doc = "Factor for the distance from 128, or from 0.5 for an input of floats."),
    STK_PER_FRAME_FLOATS(twist_args, brightness, .list = STK_LIST(1),
                         .doc = "Factor for each intensity."),
    TYPE_PARAMS,
    {0},
};

static stk_status describe(stk_workspace *ws)
{
    const twist_args *args = stk_args(ws);
    const stk_tensor *out = stk_describe_image(ws, args->dtype);

    STK_TRY(stk_check_channels_last(out, 3));
    STK_TRY(stk_check_per_frame(out, "hue", args->hue));
    STK_TRY(stk_check_per_frame(out, "saturation", args->saturation));
    STK_TRY(stk_check_per_frame(out, "value", args->value));
    STK_TRY(stk_check_per_frame(out, "brightness", args->brightness));
    return stk_check_per_frame(out, "contrast", args->contrast);
}

static stk_color_matrix turn_and_scale_chroma(double degrees, double saturation)
{
    static const stk_color_matrix to_yiq = {
        {{0.299, 0.587, 0.114}, {0.596, -0.274, -0.321}, {0.211, -0.523, 0.311}}};
    const stk_color_matrix to_rgb = stk_invert_color_matrix(&to_yiq);
    const double angle = degrees * (M_PI / 180);
    const double c = saturation * cos(angle), s = saturation * sin(angle);
    const stk_color_matrix turn = {{{1, 0, 0}, {0, c, s}, {0, -s, c}}};
    const stk_color_matrix turned = stk_chain_color_matrices(&to_yiq, &turn);

    return stk_chain_color_matrices(&turned, &to_rgb);
}

static stk_color_matrix twist(const twist_args *args, int64_t frame, double center)
{
    const double brightness = STK_NTH_OR(args->brightness, frame, 1);
    const double contrast = STK_NTH_OR(args->contrast, frame, 1);
    const double gain = brightness * contrast * STK_NTH_OR(args->value, frame, 1);
    const double offset = brightness * center * (1 - contrast);
    const stk_color_matrix levels = {
        {{gain, 0, 0, offset}, {0, gain, 0, offset}, {0, 0, gain, offset}}};
    const stk_color_matrix chroma = turn_and_scale_chroma(STK_NTH_OR(args->hue, frame, 0),
                                                          STK_NTH_OR(args->saturation, frame, 1));

    return stk_chain_color_matrices(&chroma, &levels);
}

static stk_color_map make_map(stk_workspace *ws, int64_t frame)
{
    stk_color_map map = {
        .in_type = stk_input(ws, 0)->type,
        .out_type = stk_output(ws, 0)->type,
        .in_channels = 3,
        .out_channels = 3,
    };
    const stk_color_matrix matrix =
        twist(stk_args(ws), frame, stk_type_is_integer(map.in_type) ? 128 : 0.5);

    stk_set_color_matrix(&map, &matrix);
    return map;
}

static stk_status setup(stk_workspace *ws)
{
    twist_job *job = stk_job(ws);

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
    stk_map_colors(&((const twist_job *)job)->maps[frame], to, from, count / 3);
}

static stk_status run(stk_workspace *ws)
{
    return stk_map_frames(ws, map_frame);
}

static stk_color_map map_of(const void *job, int64_t frame)
{
    return ((const twist_job *)job)->maps[frame];
}

static stk_status launch(stk_workspace *ws)
{
    return stk_launch_frames(ws, map_of);
}

#define TWIST_OP                                                                                   \
    STK_POINTWISE_OP, .args_size = sizeof(twist_args), .job_size = sizeof(twist_job),              \
                      .infer = describe, .setup = setup, .run = run, .launch = launch

const stk_op stk_op_color_twist = {
    TWIST_OP,
    .name = "color_twist",
    .doc = "Changes the hue and saturation of RGB images as `hsv` does, then their contrast and "
           "brightness, and rounds and clamps once." STK_PER_FRAME_DOC,
    .params = twist_params,
};

const stk_op stk_op_hsv = {
    TWIST_OP,
    .name = "hsv",
    .doc = "Changes the hue, saturation and value of RGB images, by a linear map in YIQ space "
           "that comes close to true HSV." STK_PER_FRAME_DOC,
    .params = hsv_params,
};

const stk_op stk_op_hue = {
    TWIST_OP,
    .name = "hue",
    .doc = "Turns the hue of RGB images, as `hsv` does." STK_PER_FRAME_DOC,
    .params = hue_params,
};

const stk_op stk_op_saturation = {
    TWIST_OP,
    .name = "saturation",
    .doc = "Scales the saturation of RGB images, as `hsv` does." STK_PER_FRAME_DOC,
    .params = saturation_params,
};
