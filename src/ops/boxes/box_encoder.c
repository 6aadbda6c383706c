#include "base/alloc.h"
#include "kernels/anchors/anchors.h"
#include "ops/boxes/boxes.h"
#include "ops/common/scratch.h"
#include "tensor/tensor.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

typedef struct {
    stk_floats anchors, means, stds;
    float criteria, scale;
    bool offset;
} box_encoder_args;

#define FINITE .min = -FLT_MAX, .max = FLT_MAX
#define FOUR .min_count = 4, .max_count = 4

static const stk_param params[] = {
    STK_PARAM(FLOATS, box_encoder_args, anchors, .required = true, .min_count = 4, FINITE,
              .doc = "Left, top, right and bottom of each anchor, in one list."),
    STK_PARAM(FLOAT, box_encoder_args, criteria, .value = 0.5, .min = 0, .max = 1,
              .doc = "An anchor matches a box if their intersection over union is above this."),
    STK_PARAM(BOOL, box_encoder_args, offset,
              .doc = "Give each box against its anchor: the shift of the centre over the anchor's "
                     "size, and the logarithm of the ratio of sizes; less `means`, over `stds`. "
                     "Anchors with no box get zeros."),
    STK_PARAM(FLOAT, box_encoder_args, scale, .value = 1, .min = FLT_MIN, .max = FLT_MAX,
              .doc = "Multiplies boxes and anchors before offsets are taken, and so cancels out."),
    STK_PARAM(FLOATS, box_encoder_args, means, .list = STK_LIST(0, 0, 0, 0), FOUR, FINITE,
              .doc = "Of the offsets of x, y, width and height."),
    STK_PARAM(FLOATS, box_encoder_args, stds, .list = STK_LIST(1, 1, 1, 1), FOUR, FINITE,
              .doc = "Of the offsets of x, y, width and height."),
    {0},
};

typedef struct {
    float centre[2], size[2];
} centred_box;

typedef struct {
    stk_anchors anchors;
    float *columns; /* the memory of `anchors` */
    centred_box *centred;
} encoder;

static centred_box by_centre(const float *box)
{
    return (centred_box){{0.5f * (box[0] + box[2]), 0.5f * (box[1] + box[3])},
                         {box[2] - box[0], box[3] - box[1]}};
}

static stk_status check_anchors(const box_encoder_args *args)
{
    if (args->anchors.count % 4)
        return stk_fail(STK_ERROR_ARGUMENT, "'anchors' must have 4 numbers each; got %" PRId64,
                        args->anchors.count);
    for (int64_t i = 0; i < args->anchors.count / 4; i++) {
        const float *at = args->anchors.at + 4 * i;
        const float least = fminf(at[2] - at[0], at[3] - at[1]);
        if (least < 0 || (least == 0 && args->offset))
            return stk_fail(STK_ERROR_ARGUMENT,
                            "anchor %" PRId64 " has no area as (left, top, right, bottom); got "
                            "(%g, %g, %g, %g)",
                            i, at[0], at[1], at[2], at[3]);
    }
    return STK_OK;
}

static stk_status describe(stk_workspace *ws)
{
    const box_encoder_args *args = stk_args(ws);
    const int64_t shape[] = {args->anchors.count / 4, 4};

    stk_shape_output(ws, 0, STK_FLOAT32, 2, shape);
    stk_shape_output(ws, 1, stk_input(ws, 1)->type, 1, shape);
    return stk_check_boxes(stk_input(ws, 0));
}

static stk_status infer(stk_workspace *ws)
{
    const box_encoder_args *args = stk_args(ws);

    for (int i = 0; i < 4; i++)
        if (args->stds.at[i] == 0)
            return stk_fail(STK_ERROR_ARGUMENT, "'stds' must not have a 0");
    STK_TRY(check_anchors(args));
    return describe(ws);
}

static stk_status open_encoder(stk_workspace *ws, void **state)
{
    const box_encoder_args *args = stk_args(ws);
    const int64_t count = args->anchors.count / 4;
    encoder *self;

    STK_TRY(STK_NEW(self, 1));
    *state = self;
    STK_TRY(STK_NEW(self->columns, STK_ANCHOR_COLUMNS * count));
    STK_TRY(STK_NEW(self->centred, count));
    self->anchors = stk_arrange_anchors(self->columns, args->anchors.at, count);
    for (int64_t i = 0; i < count; i++)
        self->centred[i] = by_centre(args->anchors.at + 4 * i);
    return STK_OK;
}

static void close_encoder(void *state)
{
    encoder *self = state;

    if (!self)
        return;
    stk_free(self->columns);
    stk_free(self->centred);
    stk_free(self);
}

static stk_status setup(stk_workspace *ws)
{
    const stk_tensor *boxes = stk_input(ws, 0), *labels = stk_input(ws, 1);
    const int64_t count = stk_tensor_volume(boxes) / 4;

    STK_TRY(describe(ws));
    if (stk_tensor_volume(labels) != count || count > INT32_MAX)
        return stk_fail(STK_ERROR_DATA, "each of the %" PRId64 " boxes needs one label; got %s",
                        count, stk_describe(labels).text);
    return STK_OK;
}

static stk_status match(stk_workspace *ws, const float *boxes, int32_t count, stk_matches matches)
{
    const box_encoder_args *args = stk_args(ws);
    const encoder *self = stk_state(ws);

    stk_clear_matches(&self->anchors, matches, args->criteria);
    for (int32_t i = 0; i < count; i++) {
        const float *box = boxes + 4 * (int64_t)i;
        const float width = box[2] - box[0], height = box[3] - box[1];
        if (!(width >= 0 && height >= 0 && isfinite(width * height)))
            return stk_fail(STK_ERROR_DATA,
                            "box %d is not (left, top, right, bottom); got (%g, %g, %g, %g)", i,
                            box[0], box[1], box[2], box[3]);
        if (width * height > 0)
            stk_match_box(stk_simd_level(), &self->anchors, box, i, matches);
        else
            stk_warn(ws, "a box with no area is matched to no anchor");
    }
    return STK_OK;
}

static centred_box offsets(const box_encoder_args *args, centred_box box, centred_box anchor)
{
    const double scale = args->scale;

    for (int i = 0; i < 2; i++) {
        const double unit = anchor.size[i] * scale;
        const double shift = (box.centre[i] * scale - anchor.centre[i] * scale) / unit;
        const double growth = log(box.size[i] * scale / unit);
        box.centre[i] = (float)((shift - args->means.at[i]) / args->stds.at[i]);
        box.size[i] = (float)((growth - args->means.at[i + 2]) / args->stds.at[i + 2]);
    }
    return box;
}

static void write_targets(stk_workspace *ws, const float *boxes, const int32_t *matched)
{
    const box_encoder_args *args = stk_args(ws);
    const encoder *self = stk_state(ws);
    const size_t count = (size_t)self->anchors.count;
    const size_t label_size = stk_type_size(stk_input(ws, 1)->type);
    const char *labels = stk_input(ws, 1)->data;
    centred_box *out_boxes = stk_output(ws, 0)->data;
    char *out_labels = stk_output(ws, 1)->data;

    if (args->offset)
        memset(out_boxes, 0, count * sizeof *out_boxes);
    else
        memcpy(out_boxes, self->centred, count * sizeof *out_boxes);
    memset(out_labels, 0, count * label_size);
    for (size_t i = 0; i < count; i++) {
        if (matched[i] == STK_NO_BOX)
            continue;
        const centred_box box = by_centre(boxes + 4 * (size_t)matched[i]);
        out_boxes[i] = args->offset ? offsets(args, box, self->centred[i]) : box;
        memcpy(out_labels + i * label_size, labels + (size_t)matched[i] * label_size, label_size);
    }
}

static stk_status run(stk_workspace *ws)
{
    const encoder *self = stk_state(ws);
    const stk_tensor *in = stk_input(ws, 0);
    const int64_t numbers = stk_tensor_volume(in);
    const void *boxes = NULL;
    const stk_matches matches = {stk_scratch(ws, (size_t)self->anchors.count * sizeof(float)),
                                 stk_scratch(ws, (size_t)self->anchors.count * sizeof(int32_t))};

    if (!matches.overlap || !matches.box)
        return STK_ERROR_MEMORY;
    STK_TRY(stk_elements_as(ws, in, STK_FLOAT32, &boxes));
    STK_TRY(match(ws, boxes, (int32_t)(numbers / 4), matches));
    write_targets(ws, boxes, matches.box);
    return STK_OK;
}

const stk_op stk_op_box_encoder = {
    .size = sizeof(stk_op),
    .name = "box_encoder",
    .doc = "Makes SSD's targets from boxes, as (left, top, right, bottom), and their labels. Each "
           "box claims the anchor that it overlaps best, and each other anchor takes its best box "
           "above `criteria`. Gives each anchor's box, as (centre x, centre y, width, height), and "
           "its label. An anchor with no box gives itself and the label 0.",
    .min_inputs = 2,
    .max_inputs = 2,
    .outputs = 2,
    .params = params,
    .args_size = sizeof(box_encoder_args),
    .infer = infer,
    .open = open_encoder,
    .close = close_encoder,
    .setup = setup,
    .run = run,
};
