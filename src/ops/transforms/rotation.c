#include "ops/transforms/transform.h"

typedef struct {
    bool reverse_order;
    const stk_tensor *angle, *axis, *center;
} rotation_args;

static const stk_param params[] = {
    STK_PER_FRAME(rotation_args, angle, .required = true,
                  .doc = "In degrees, from x towards y. That is clockwise in an image."),
    STK_PER_FRAME(rotation_args, axis, .optional = true,
                  .doc = "A direction (x, y, z) to turn about, for a rotation in space."),
    STK_PER_FRAME(rotation_args, center, .optional = true,
                  .doc = "The point that stays in place. By default, the origin."),
    STK_REVERSE_ORDER(rotation_args),
    {0},
};

static stk_status make(const void *arguments, stk_frames *frames, stk_affine *map)
{
    const rotation_args *args = arguments;
    stk_numbers angle, axis;

    STK_TRY(stk_read_frame_exactly(frames, "angle", args->angle, 1, &angle));
    if (args->axis) {
        STK_TRY(stk_read_frame_exactly(frames, "axis", args->axis, 3, &axis));
        STK_TRY(stk_affine_rotation_about(axis.at, angle.at[0], map));
    } else {
        *map = stk_affine_rotation(angle.at[0]);
    }
    return stk_transform_center(map, frames, args->center);
}

static stk_status infer(stk_workspace *ws)
{
    return stk_transform_infer(ws, params, make);
}

static stk_status setup(stk_workspace *ws)
{
    return stk_transform_setup(ws, make);
}

const stk_op stk_op_transforms_rotation = {
    .size = sizeof(stk_op),
    .name = "transforms.rotation",
    .doc = "Makes a rotation." STK_TRANSFORM_DOC,
    .max_inputs = 1,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(rotation_args),
    .job_size = sizeof(stk_transform_job),
    .infer = infer,
    .setup = setup,
    .run = stk_transform_run,
};
