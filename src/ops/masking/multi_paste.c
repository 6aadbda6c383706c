#include "base/arith.h"
#include "ops/common/fill.h"
#include "ops/common/on_device.h"
#include "ops/masking/placement.h"
#include "tensor/tensor.h"
#include "tensor/type.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

typedef struct {
    stk_ints in_ids, output_size;
    stk_placement_args placement;
    stk_type dtype;
} multi_paste_args;

static const stk_param params[] = {
    STK_PARAM(INTS, multi_paste_args, in_ids, .optional = true, .per_sample = true, .min = 0,
              .max = INFINITY,
              .doc = "For each region, the sample of the batch that it is taken from. There must "
                     "then be one input."),
    STK_GROUP(multi_paste_args, placement, stk_placement_params),
    STK_PARAM(INTS, multi_paste_args, output_size, .optional = true, .per_sample = true, .min = 0,
              .max = INT32_MAX, .min_count = 2, .max_count = 3,
              .doc = "The canvas's (height, width). A third number is ignored, so that an image's "
                     "shape will do. By default, the size that the sources share."),
    STK_PARAM(TYPE, multi_paste_args, dtype, .optional = true,
              .doc = "Element type of the result, if not the input's. Converts as `cast` does."),
    {0},
};

static bool takes_ids(const stk_workspace *ws)
{
    const multi_paste_args *args = stk_args(ws);

    return stk_given(ws, &args->in_ids);
}

static int64_t count_regions(const stk_workspace *ws)
{
    const multi_paste_args *args = stk_args(ws);

    return takes_ids(ws) ? args->in_ids.count : stk_input_count(ws);
}

static const stk_tensor *source_of(const stk_workspace *ws, int64_t region)
{
    const multi_paste_args *args = stk_args(ws);

    return takes_ids(ws) ? stk_sample_input(ws, 0, (int)args->in_ids.at[region])
                         : stk_input(ws, (int)region);
}

static int height_axis(const stk_tensor *image)
{
    return image->ndim - 3;
}

static const char *layout_of(const stk_tensor *image)
{
    return image->ndim == 3 ? "HWC" : "FHWC";
}

static stk_status check_layout(const stk_tensor *in)
{
    if ((in->ndim == 3 || in->ndim == 4) &&
        (!in->layout[0] || !stk_layout_is_known(in) || strcmp(in->layout, layout_of(in)) == 0))
        return STK_OK;
    return stk_fail(STK_ERROR_DATA, "the inputs must be HWC or FHWC; got %s",
                    stk_describe(in).text);
}

/* Gives output 0 the frames and channels of `model`, and its size unless there is another. */
static stk_status describe(stk_workspace *ws, const stk_tensor *model)
{
    const multi_paste_args *args = stk_args(ws);

    STK_TRY(check_layout(model));
    stk_tensor *out =
        stk_shape_output(ws, 0, stk_type_or(args->dtype, model->type), model->ndim, model->shape);
    stk_tensor_set_layout(out, layout_of(model));
    for (int i = 0; i < 2 && stk_given(ws, &args->output_size); i++)
        out->shape[height_axis(out) + i] =
            stk_is_known(ws, &args->output_size) ? args->output_size.at[i] : STK_UNKNOWN;
    return STK_OK;
}

static stk_status infer(stk_workspace *ws)
{
    const multi_paste_args *args = stk_args(ws);
    const stk_tensor *in = stk_input(ws, 0);

    if (takes_ids(ws) && stk_input_count(ws) != 1)
        return stk_fail(STK_ERROR_ARGUMENT, "with 'in_ids' there must be one input; got %d",
                        stk_input_count(ws));
    STK_TRY(stk_placement_check_forms(ws, &args->placement));
    if (stk_is_known(ws, &args->in_ids))
        STK_TRY(stk_placement_check_shapes(&args->placement, STK_UNKNOWN, count_regions(ws)));
    stk_output(ws, 0)->type = stk_type_or(args->dtype, in->type);
    return in->ndim == STK_UNKNOWN ? STK_OK : describe(ws, in);
}

static stk_status check_source(const stk_tensor *source, const stk_tensor *first, bool same_size)
{
    const int y = height_axis(first);

    STK_TRY(check_layout(source));
    if (source->type != first->type || source->ndim != first->ndim ||
        source->shape[y + 2] != first->shape[y + 2] || (y && source->shape[0] != first->shape[0]))
        return stk_fail(STK_ERROR_DATA,
                        "the sources must agree in type, frames and channels; got %s and %s",
                        stk_describe(first).text, stk_describe(source).text);
    if (same_size && !stk_tensor_same_shape(source, first))
        return stk_fail(STK_ERROR_DATA,
                        "sources of different sizes need 'output_size'; got %s and %s",
                        stk_describe(first).text, stk_describe(source).text);
    return STK_OK;
}

static stk_status setup_sample(stk_workspace *ws)
{
    const multi_paste_args *args = stk_args(ws);
    const int64_t regions = count_regions(ws);

    for (int64_t i = 0; i < args->in_ids.count; i++)
        if (args->in_ids.at[i] >= stk_sample_count(ws))
            return stk_fail(STK_ERROR_INDEX, "there is no sample %" PRId64 " in a batch of %d",
                            args->in_ids.at[i], stk_sample_count(ws));
    const stk_tensor *first = regions ? source_of(ws, 0) : stk_input(ws, 0);

    STK_TRY(describe(ws, first));
    for (int64_t i = 1; i < regions; i++)
        STK_TRY(check_source(source_of(ws, i), first, args->output_size.count == 0));
    return stk_placement_check_shapes(
        &args->placement, first->ndim == 4 ? first->shape[0] : STK_STILL_IMAGE, regions);
}

static stk_tensor frame_of(const stk_tensor *tensor, int64_t frame)
{
    stk_tensor view = *tensor;

    if (view.ndim == 4)
        stk_tensor_narrow(&view, 0, frame, 1);
    return view;
}

/* Narrows `to`, a frame of the canvas, to a region, and finds what goes there. */
static stk_status find_region(const stk_workspace *ws, int64_t frame, int64_t region,
                              stk_tensor *to, stk_tensor *from)
{
    const multi_paste_args *args = stk_args(ws);
    const int y = height_axis(to);
    stk_placement placement;

    *from = frame_of(source_of(ws, region), frame);
    STK_TRY(stk_placement_find(&args->placement, frame, region, from->shape + y, to->shape + y,
                               &placement));
    for (int i = 0; i < 2; i++) {
        stk_tensor_narrow(from, y + i, placement.from[i], placement.shape[i]);
        stk_tensor_narrow(to, y + i, placement.to[i], placement.shape[i]);
    }
    return STK_OK;
}

/* The first region is often a background, which leaves nothing to clear. */
static stk_status clear_frame(stk_workspace *ws, const stk_tensor *canvas, int64_t frame)
{
    const stk_tensor whole = frame_of(canvas, frame);
    stk_tensor to = whole, from;

    if (count_regions(ws) > 0) {
        STK_TRY(find_region(ws, frame, 0, &to, &from));
        if (stk_tensor_same_shape(&to, &whole))
            return STK_OK;
    }
    return stk_fill(ws, &whole, 0);
}

/* Layer by layer, so that more frames take no more barriers. */
static stk_status paste_frames(stk_workspace *ws, const stk_tensor *canvas, int64_t frames)
{
    for (int64_t frame = 0; frame < frames; frame++)
        STK_TRY(clear_frame(ws, canvas, frame));
    for (int64_t region = 0; region < count_regions(ws); region++) {
        stk_barrier(ws);
        for (int64_t frame = 0; frame < frames; frame++) {
            stk_tensor to = frame_of(canvas, frame), from;

            STK_TRY(find_region(ws, frame, region, &to, &from));
            STK_TRY(stk_copy(ws, &to, &from));
        }
    }
    return STK_OK;
}

static stk_status paste_sample(stk_workspace *ws)
{
    const stk_tensor *out = stk_output(ws, 0);
    const int64_t frames = out->ndim == 4 ? out->shape[0] : 1;
    stk_tensor canvas = *out;

    /* An empty clip may have countless frames, so only the first has its regions checked. */
    if (stk_tensor_volume(out) == 0)
        return paste_frames(ws, out, STK_MIN(frames, 1));
    if (stk_input(ws, 0)->type == out->type)
        return paste_frames(ws, out, frames);
    canvas.type = stk_input(ws, 0)->type;
    STK_TRY(stk_move_to_scratch(ws, &canvas));
    STK_TRY(paste_frames(ws, &canvas, frames));
    stk_barrier(ws);
    return stk_cast(ws, out, &canvas);
}

static stk_status run(stk_workspace *ws)
{
    STK_TRY(setup_sample(ws));
    STK_TRY(stk_allocate_output(ws, 0));
    return paste_sample(ws);
}

static stk_status run_batch(stk_workspace *ws)
{
    for (int sample = 0; sample < stk_sample_count(ws); sample++) {
        STK_TRY(stk_select_sample(ws, sample));
        STK_TRY(run(ws));
    }
    return STK_OK;
}

const stk_op stk_op_multi_paste = {
    .size = sizeof(stk_op),
    .name = "multi_paste",
    .doc = "Pastes regions of images (HWC) or sequences (FHWC) on a canvas of zeros, later ones on "
           "top, as in CutMix and mosaics. There is a region from each input, or from each sample "
           "that `in_ids` names. For sequences, anchors and shapes may have a first axis of "
           "frames.",
    .min_inputs = 1,
    .max_inputs = 64,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(multi_paste_args),
    .traits = STK_OP_STRIDED,
    .infer = infer,
    .run = run,
    .run_batch = run_batch,
    .needs_batch = takes_ids,
    .launch = run,
    .launch_batch = run_batch,
};
