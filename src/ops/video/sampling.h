/* Choosing a sample's frames. */
#ifndef STK_OPS_VIDEO_SAMPLING_H
#define STK_OPS_VIDEO_SAMPLING_H

#include "media/span.h"

typedef enum stk_padding {
    STK_PAD_NONE, /* A clip ends early. */
    STK_PAD_CONSTANT,
    STK_PAD_EDGE,
    STK_PAD_REPEAT, /* Each of these is the same as the one before it. */
    STK_PAD_REFLECT_1001,
    STK_PAD_SYMMETRIC,
    STK_PAD_REFLECT_101,
    STK_PAD_REFLECT,
    STK_PAD_REFUSED, /* not a word of the user's */
} stk_padding;

#define STK_PADDING_PARAM(args, doc_, ...)                                                         \
    STK_PARAM(CHOICE, args, pad_mode,                                                              \
              .choices = STK_WORDS("none", "constant", "edge", "repeat", "reflect_1001",           \
                                   "symmetric", "reflect_101", "reflect"),                         \
              .doc = "What follows the last frame C of ABC: \"constant\" gives frames of "         \
                     "`fill_value`, \"edge\" or \"repeat\" CCC, \"symmetric\" or "                 \
                     "\"reflect_1001\" CBA, and \"reflect\" or \"reflect_101\" BAB. " doc_,        \
              __VA_ARGS__)

typedef enum stk_sampling {
    STK_FROM_START,
    STK_AT_RANDOM,
    STK_IN_CENTER,
    STK_EVENLY,
    STK_BY_SEGMENTS,
} stk_sampling;

typedef struct stk_sampling_args {
    int64_t sequence_length, stride, num_clips;
    float fps;
    int64_t start_frame, end_frame;
    float start_time, end_time;
    stk_ints frames;
    stk_floats times;
    stk_sampling sampling;
    stk_padding pad_mode;
} stk_sampling_args;

/* All but `sampling` and `pad_mode`, whose defaults differ. */
extern const stk_param stk_sampling_params[];

#define STK_SAMPLING_PARAM(default_)                                                               \
    STK_PARAM(CHOICE, stk_sampling_args, sampling, .text = (default_),                             \
              .choices = STK_WORDS("start", "random", "center", "even", "segments"),               \
              .doc = "Where a clip lies: at the start, at random, or in the centre. Or else its "  \
                     "frames come one from each of `sequence_length` equal parts of the video: "   \
                     "from their middles with \"even\", and at random with \"segments\".")

stk_status stk_check_sampling(const stk_workspace *ws, const stk_sampling_args *args);

/* A sample's clips, one after the other, in scratch memory. */
typedef struct stk_selection {
    stk_span span;
    stk_ints frames; /* in the video, or STK_FILL_FRAME */
    int64_t clip_count;
    double *starts; /* of each clip, in seconds from the span's start */
    double seconds; /* that the first covers */
} stk_selection;

stk_status stk_select_frames(stk_workspace *ws, const stk_sampling_args *args, stk_padding padding,
                             stk_span span, stk_selection *selection);
/* One clip of `length` frames, `stride` apart. */
stk_status stk_select_window(stk_workspace *ws, stk_span span, int64_t start, int64_t length,
                             int64_t stride, stk_padding padding, stk_selection *selection);

#endif
