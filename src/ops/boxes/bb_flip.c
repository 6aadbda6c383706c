#include "ops/boxes/boxes.h"

typedef struct {
    int64_t horizontal, vertical;
    bool ltrb;
} bb_flip_args;

static const stk_param params[] = {
    STK_PARAM(INT, bb_flip_args, horizontal, .value = 1, .per_sample = true,
              .doc = "If not 0, swaps left and right."),
    STK_PARAM(INT, bb_flip_args, vertical, .per_sample = true,
              .doc = "If not 0, swaps top and bottom."),
    STK_LTRB_PARAM(bb_flip_args, false),
    {0},
};

static stk_status describe(stk_workspace *ws)
{
    stk_shape_coordinates(ws);
    return stk_check_boxes(stk_input(ws, 0));
}

static void mirror(float *box, int axis, bool ltrb)
{
    const float start = box[axis], end = ltrb ? box[axis + 2] : start + box[axis + 2];

    box[axis] = 1 - end;
    if (ltrb)
        box[axis + 2] = 1 - start;
}

static stk_status run(stk_workspace *ws)
{
    const bb_flip_args *args = stk_args(ws);
    const int64_t count = stk_copy_coordinates(ws);
    float *boxes = stk_output(ws, 0)->data;

    for (int64_t i = 0; i < count; i += 4) {
        if (args->horizontal)
            mirror(boxes + i, 0, args->ltrb);
        if (args->vertical)
            mirror(boxes + i, 1, args->ltrb);
    }
    return STK_OK;
}

const stk_op stk_op_bb_flip = {
    .size = sizeof(stk_op),
    .name = "bb_flip",
    .doc = "Mirrors boxes as `flip` mirrors their image. Coordinates run from 0 to 1.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(bb_flip_args),
    .infer = describe,
    .setup = describe,
    .run = run,
};
