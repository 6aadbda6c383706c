/* A video operator is several nodes in the plan, so that each part runs where it should:
 *
 *     the operator      chooses frames and reads their packets, on the CPU, and ahead if storage is
 *                       slow. Its output 0 is this *encoded clip*.
 *     `list`            gives the numbers of the clip's frames, with the layout F
 *     `decode`          takes the clip and those numbers, and makes the frames
 *     `finish`          if there is one, takes the frames
 *
 * The last two are on the operator's device, and get those of its arguments that they have too. An
 * operator that only picks from the frames is moved before `decode`, where it picks numbers. */
#ifndef STK_MEDIA_STAGES_H
#define STK_MEDIA_STAGES_H

#include <stoker/op.h>

/* Encoded clips that lie in one block. */
typedef struct stk_clip_series {
    void *block;
    stk_tensor *clips;
    int64_t count;
} stk_clip_series;

typedef struct stk_stages {
    const stk_op *list, *decode, *finish;
    /* For an operator that is fed: cuts a sample into the clips that become its batches. The caller
     * frees both parts of the series, even if this fails. */
    stk_status (*cut)(const void *args, void *state, const stk_tensor *fed,
                      stk_clip_series *series);
} stk_stages;

#endif
