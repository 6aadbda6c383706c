#include "ops/boxes/boxes.h"
#include "ops/common/arguments.h"

typedef struct {
    float ratio, paste_x, paste_y;
    bool ltrb;
} bbox_paste_args;

static const stk_param params[] = {
    STK_PARAM(FLOAT, bbox_paste_args, ratio, .required = true, .per_sample = true, .min = 1,
              .max = INT32_MAX, .doc = "The canvas's height and width, over the image's."),
    STK_PARAM(FLOAT, bbox_paste_args, paste_x, STK_POSITION,
              .doc = "Where the image lies, from 0 (at the left edge) to 1 (at the right)."),
    STK_PARAM(FLOAT, bbox_paste_args, paste_y, STK_POSITION,
              .doc = "Where the image lies, from 0 (at the top edge) to 1 (at the bottom)."),
    STK_LTRB_PARAM(bbox_paste_args, false),
    {0},
};

static stk_status describe(stk_workspace *ws)
{
    stk_shape_coordinates(ws);
    return stk_check_boxes(stk_input(ws, 0));
}

static stk_status run(stk_workspace *ws)
{
    const bbox_paste_args *args = stk_args(ws);
    /* In double precision, so that an edge at 1 never rounds to more. */
    const double room = args->ratio - 1.0, x = args->paste_x * room, y = args->paste_y * room;
    const double shift[4] = {x, y, args->ltrb ? x : 0, args->ltrb ? y : 0};
    const int64_t count = stk_copy_coordinates(ws);
    float *boxes = stk_output(ws, 0)->data;

    for (int64_t i = 0; i < count; i++)
        boxes[i] = (float)((boxes[i] + shift[i % 4]) / args->ratio);
    return STK_OK;
}

const stk_op stk_op_bbox_paste = {
    .size = sizeof(stk_op),
    .name = "bbox_paste",
    .doc = "Moves boxes to where `paste`, with the same arguments, puts their objects. "
           "Coordinates run from 0 to 1, over the image before and over the canvas after.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(bbox_paste_args),
    .infer = describe,
    .setup = describe,
    .run = run,
};
