#include "ops/video/windows.h"

typedef struct {
    stk_window_reader_args windows;
    stk_range_args ranges;
    stk_padding pad_mode;
} reader_args;

static const stk_param params[] = {
    STK_GROUP(reader_args, windows, stk_window_reader_params),
    STK_GROUP(reader_args, ranges, stk_range_params),
    STK_PADDING_PARAM(reader_args, "With \"none\", there are only whole clips.", .text = "none"),
    STK_HINT(BOOL, file_list_include_end),
    {0},
};

static stk_status open_reader(stk_workspace *ws, void **state)
{
    const reader_args *args = stk_args(ws);
    const stk_window_rules rules = {.ranges = stk_range_rule_of(&args->ranges),
                                    .padding = args->pad_mode,
                                    .needs_last_stride = true,
                                    .float_white = 1,
                                    .padding_advice = "set `pad_mode` to pad them"};

    return stk_open_windows(ws, rules, state);
}

const stk_op stk_op_experimental_readers_video = {
    STK_WINDOW_READER,
    .name = "experimental.readers.video",
    .doc = "Reads videos, and gives each clip that starts at a multiple of `step`, with the layout "
           "FHWC, and then its label. A whole clip takes up `sequence_length` times `stride` "
           "frames. On the device \"gpu\", the CPU decodes and the GPU converts the colours.",
    .params = params,
    .args_size = sizeof(reader_args),
    .infer = stk_infer_windows,
    .open = open_reader,
    .stages = &stk_video_stages,
};
