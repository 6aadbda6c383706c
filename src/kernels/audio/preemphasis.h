/* Each element less a multiple of the one before it. */
#ifndef STK_KERNELS_AUDIO_PREEMPHASIS_H
#define STK_KERNELS_AUDIO_PREEMPHASIS_H

#include <stoker/types.h>

typedef struct stk_preemphasis {
    int64_t length; /* at least 1 */
    float coefficient;
    int border; /* the index of the element that precedes the first, or -1 for a zero */
} stk_preemphasis;

/* `type` is float32 or float64. The arrays do not overlap. */
void stk_preemphasize(const stk_preemphasis *filter, stk_type type, void *to, const void *from);

#endif
