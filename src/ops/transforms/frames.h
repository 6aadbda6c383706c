/* Arguments that are a few finite numbers, and may differ from frame to frame of a sequence. They
 * do if their layout starts with F, as fn.per_frame() makes it. One frame serves for all. */
#ifndef STK_OPS_TRANSFORMS_FRAMES_H
#define STK_OPS_TRANSFORMS_FRAMES_H

#include "ops/transforms/affine.h"

#define STK_PER_FRAME(args, field, ...)                                                            \
    STK_PARAM(TENSOR, args, field, .per_sample = true, __VA_ARGS__)

/* Start from a zeroed one. Reading frame 0 of all arguments finds the count. */
typedef struct stk_frames {
    int64_t index;
    int64_t count; /* 0 while nothing that was read is per frame */
    bool precise;  /* Numbers are otherwise rounded to float32. */
} stk_frames;

typedef struct stk_numbers {
    const char *name;
    int count;
    double at[STK_MAX_COORDINATES * (STK_MAX_COORDINATES + 1)];
} stk_numbers;

/* An `argument` that is NULL has no numbers. */
stk_status stk_read_frame(stk_frames *frames, const char *name, const stk_tensor *argument,
                          stk_numbers *numbers);
/* The same, and fails unless there are `count` of them. */
stk_status stk_read_frame_exactly(stk_frames *frames, const char *name, const stk_tensor *argument,
                                  int count, stk_numbers *numbers);

/* Makes `count` numbers of one, or of `fallback` if there are none. Fails for other counts. */
stk_status stk_repeat_numbers(stk_numbers *numbers, int count, double fallback);

/* Fails if the arguments that were read do not suit the frames of `data`. */
stk_status stk_check_frames(const stk_frames *frames, const stk_tensor *data);

/* For `infer`: checks each constant STK_PER_FRAME() of `params`, and tells if all are constant. */
stk_status stk_check_frame_constants(const stk_workspace *ws, const stk_param *params, bool *all);

#endif
