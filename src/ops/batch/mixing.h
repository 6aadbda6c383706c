/* What mixup and cutmix share: each sample is mixed with the one before it in the batch, and their
 * labels are weighed by their shares of the result. */
#ifndef STK_OPS_BATCH_MIXING_H
#define STK_OPS_BATCH_MIXING_H

#include <stoker/gpu.h>

typedef struct stk_mixing_args {
    float alpha;
    int64_t num_classes;
    enum { STK_DRAW_PER_BATCH, STK_DRAW_PER_SAMPLE } draw;
    float label_smoothing, probability;
} stk_mixing_args;

extern const stk_param stk_mixing_params[];

#define STK_MIXING_DOC                                                                             \
    " The first sample's partner is the last, and all must have one shape. The inputs are images " \
    "and labels: each a class's number, or a vector with a weight for each class. The outputs "    \
    "are the mixed images and float32 vectors, weighed by the two images' shares."

/* Makes `out` from two dense images like it. `*share` is the part that `own` is to have, and is
 * changed to the part that it got. */
typedef stk_status stk_image_mixer(stk_workspace *ws, const stk_tensor *out, const stk_tensor *own,
                                   const stk_tensor *partner, stk_random *random, double *share);

stk_status stk_mixing_infer(stk_workspace *ws);
/* Serves either device. Labels are read on the host, where a bad one can be refused. */
stk_status stk_mix_batch(stk_workspace *ws, stk_image_mixer *mix);

#endif
