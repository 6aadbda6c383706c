#include "ops/common/axes.h"
#include "ops/common/describe.h"
#include "ops/common/view.h"
#include "ops/sequences/frame_indices.h"

enum { MOST_OUTPUTS = 999 };

typedef struct {
    stk_ints element_map;
} extract_args;

static const stk_param params[] = {
    STK_PARAM(INTS, extract_args, element_map, .required = true, .min = 0, .max = INT32_MAX,
              .min_count = 1, .max_count = MOST_OUTPUTS,
              .doc = "For each output, the index of its frame."),
    {0},
};

static int count_outputs(const void *args)
{
    return (int)((const extract_args *)args)->element_map.count;
}

static void drop_frame_axis(stk_tensor *tensor)
{
    if (tensor->ndim == STK_UNKNOWN)
        stk_forget_axes(tensor);
    else
        stk_drop_axes(tensor, &(stk_axes){.at = {0}, .count = 1, .mask = 1});
    if (tensor->ndim == 0)
        stk_tensor_set_layout(tensor, "");
}

static stk_status infer(stk_workspace *ws)
{
    const extract_args *args = stk_args(ws);

    STK_TRY(stk_check_frame_indices(stk_input(ws, 0), args->element_map, "element_map"));
    for (int i = 0; i < stk_output_count(ws); i++)
        drop_frame_axis(stk_output_like(ws, i, stk_input(ws, 0)));
    return STK_OK;
}

static stk_status run(stk_workspace *ws)
{
    const extract_args *args = stk_args(ws);

    STK_TRY(stk_check_frame_indices(stk_input(ws, 0), args->element_map, "element_map"));
    for (int i = 0; i < stk_output_count(ws); i++) {
        stk_tensor frame = *stk_input(ws, 0);

        stk_tensor_narrow(&frame, 0, args->element_map.at[i], 1);
        drop_frame_axis(&frame);
        stk_view_output(ws, i, 0, &frame);
    }
    return STK_OK;
}

const stk_op stk_op_element_extract = {
    .size = sizeof(stk_op),
    .name = "element_extract",
    .doc =
        "Gives some frames of a sequence, each as an output of its own. They lie along the first "
        "axis, which must be F if there is a layout, and which the outputs lack.",
    .min_inputs = 1,
    .max_inputs = 1,
    .count_outputs = count_outputs,
    .params = params,
    .args_size = sizeof(extract_args),
    .traits = STK_VIEW_TRAITS,
    .infer = infer,
    .run = run,
    .launch = run,
    .only_picks = stk_picks_frames,
};
