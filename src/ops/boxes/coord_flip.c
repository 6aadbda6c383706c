#include "ops/boxes/boxes.h"
#include "tensor/tensor.h"

#include <string.h>

typedef struct {
    int64_t flip_x, flip_y, flip_z;
    float center_x, center_y, center_z;
    const char *layout;
} coord_flip_args;

#define FLIP(axis, default_)                                                                       \
    STK_PARAM(INT, coord_flip_args, flip_##axis, .value = (default_), .per_sample = true,          \
              .doc = "If not 0, reflects " #axis ".")
#define CENTER(axis)                                                                               \
    STK_PARAM(FLOAT, coord_flip_args, center_##axis, .value = 0.5, .per_sample = true,             \
              .doc = "The value of " #axis " that stays in place.")

static const stk_param params[] = {
    FLIP(x, 1),
    FLIP(y, 0),
    FLIP(z, 0),
    CENTER(x),
    CENTER(y),
    CENTER(z),
    STK_PARAM(STRING, coord_flip_args, layout, .text = "",
              .doc = "The order of a point's coordinates. By default x, xy or xyz."),
    {0},
};

static stk_status describe(stk_workspace *ws)
{
    const coord_flip_args *args = stk_args(ws);
    const stk_tensor *in = stk_input(ws, 0);

    stk_shape_coordinates(ws);
    STK_TRY(stk_check_coordinates(in));
    if (!stk_tensor_is_known(in) || stk_tensor_volume(in) == 0)
        return STK_OK;
    const int64_t coordinates = in->ndim ? in->shape[in->ndim - 1] : 0;
    if (coordinates < 1 || coordinates > 3)
        return stk_fail(STK_ERROR_DATA, "the last axis must hold 1 to 3 coordinates; got %s",
                        stk_describe(in).text);
    if (args->layout[0] && (int64_t)strlen(args->layout) != coordinates)
        return stk_fail(STK_ERROR_DATA, "the last axis must hold the coordinates %s; got %s",
                        args->layout, stk_describe(in).text);
    return STK_OK;
}

static stk_status infer(stk_workspace *ws)
{
    const coord_flip_args *args = stk_args(ws);

    for (const char *letter = args->layout; *letter; letter++)
        if (!strchr("xyz", *letter) || strchr(letter + 1, *letter))
            return stk_fail(STK_ERROR_ARGUMENT,
                            "'layout' may have each of x, y and z once; got \"%s\"", args->layout);
    return describe(ws);
}

static stk_status run(stk_workspace *ws)
{
    const coord_flip_args *args = stk_args(ws);
    const char *layout = args->layout[0] ? args->layout : "xyz";
    const bool flips[] = {args->flip_x, args->flip_y, args->flip_z};
    const float centers[] = {args->center_x, args->center_y, args->center_z};
    const int64_t count = stk_copy_coordinates(ws);
    const stk_tensor *out = stk_output(ws, 0);
    const int64_t coordinates = count ? out->shape[out->ndim - 1] : 0;
    float *points = out->data;

    for (int axis = 0; axis < 3; axis++) {
        const char *letter = memchr(layout, "xyz"[axis], (size_t)coordinates);
        if (letter && flips[axis])
            for (int64_t i = letter - layout; i < count; i += coordinates)
                points[i] = 2 * centers[axis] - points[i];
    }
    return STK_OK;
}

const stk_op stk_op_coord_flip = {
    .size = sizeof(stk_op),
    .name = "coord_flip",
    .doc = "Reflects points about a centre. The last axis holds a point's coordinates.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(coord_flip_args),
    .infer = infer,
    .setup = describe,
    .run = run,
};
