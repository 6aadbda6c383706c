#include "kernels/color/enhance.h"
#include "kernels/color/space.h"
#include "ops/color/pointwise.h"
#include "ops/common/compat.h"
#include "ops/common/describe.h"

typedef struct {
    stk_color image_type, output_type;
    stk_compat compat;
} conversion_args;

static const stk_param params[] = {
    STK_PARAM(COLOR, conversion_args, image_type, .required = true,
              .doc = "Colour space of the input."),
    STK_PARAM(COLOR, conversion_args, output_type, .required = true,
              .doc = "Colour space of the result."),
    STK_COMPAT_PARAM(conversion_args,
                     "With \"pillow\", grey is exactly its mode L. Not for YCbCr."),
    {0},
};

static int channels_of(stk_color color)
{
    return color == STK_GRAY ? 1 : 3;
}

static stk_status describe(stk_workspace *ws)
{
    const conversion_args *args = stk_args(ws);
    stk_tensor *out = stk_describe_image(ws, STK_UINT8);

    if (args->image_type == STK_ANY_COLOR || args->output_type == STK_ANY_COLOR)
        return stk_fail(STK_ERROR_ARGUMENT, "'%s' must be RGB, BGR, GRAY or YCbCr, not ANY_DATA",
                        args->image_type == STK_ANY_COLOR ? "image_type" : "output_type");
    if (args->compat == STK_AS_PILLOW &&
        (args->image_type == STK_YCBCR || args->output_type == STK_YCBCR))
        return stk_fail(STK_ERROR_ARGUMENT,
                        "compat=\"pillow\" is for RGB, BGR and GRAY, not YCbCr");
    STK_TRY(stk_check_uint8(stk_input(ws, 0)));
    STK_TRY(stk_check_channels_last(out, channels_of(args->image_type)));
    if (out->ndim > 0)
        out->shape[out->ndim - 1] = channels_of(args->output_type);
    return STK_OK;
}

/* Pillow's weights have so few bits that single precision makes no errors with them. */
static stk_color_matrix matrix_for(const conversion_args *args)
{
    const double one = STK_LUMA_ONE;
    const stk_color_matrix luma = {
        {{STK_LUMA_RED / one, STK_LUMA_GREEN / one, STK_LUMA_BLUE / one}}};

    if (args->compat != STK_AS_PILLOW || args->output_type != STK_GRAY)
        return stk_color_conversion(args->image_type, args->output_type);

    const stk_color_matrix to_rgb = stk_color_conversion(args->image_type, STK_RGB);
    return stk_chain_color_matrices(&to_rgb, &luma);
}

static stk_status setup(stk_workspace *ws)
{
    const conversion_args *args = stk_args(ws);
    const stk_color_matrix matrix = matrix_for(args);
    stk_color_map *map = stk_job(ws);

    map->in_type = map->out_type = STK_UINT8;
    map->in_channels = channels_of(args->image_type);
    map->out_channels = channels_of(args->output_type);
    stk_set_color_matrix(map, &matrix);
    return describe(ws);
}

static void map_frame(const void *job, int64_t frame, void *to, const void *from, int64_t count)
{
    const stk_color_map *map = job;

    (void)frame;
    stk_map_colors(map, to, from, count / map->out_channels);
}

static stk_status run(stk_workspace *ws)
{
    return stk_map_frames(ws, map_frame);
}

static stk_color_map map_of(const void *job, int64_t frame)
{
    (void)frame;
    return *(const stk_color_map *)job;
}

static stk_status launch(stk_workspace *ws)
{
    return stk_launch_frames(ws, map_of);
}

const stk_op stk_op_color_space_conversion = {
    STK_POINTWISE_OP,
    .name = "color_space_conversion",
    .doc = "Converts uint8 images, channels last, between RGB, BGR, GRAY and YCbCr. Grey and YCbCr "
           "are those of BT.601, and YCbCr has the studio range: Y goes from 16 to 235.",
    .params = params,
    .args_size = sizeof(conversion_args),
    .job_size = sizeof(stk_color_map),
    .infer = describe,
    .setup = setup,
    .run = run,
    .launch = launch,
};
