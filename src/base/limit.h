/* Limits that turn an absurd input into a quick refusal. A process's come from its environment.
 * A pipeline may have its own, which hold on the threads that work for it. */
#ifndef STK_BASE_LIMIT_H
#define STK_BASE_LIMIT_H

#include <stoker/types.h>

typedef enum stk_limit {
    STK_LIMIT_PIXELS,
    STK_LIMIT_SAMPLE_BYTES,
    STK_LIMIT_JPEG_SCANS,
    STK_LIMIT_VIDEO_FRAMES,
    STK_LIMIT_CLIP_FRAMES,
    STK_LIMIT_AUDIO_SAMPLES,
    STK_LIMIT_SAMPLE_RATE,
    STK_LIMIT_JSON_DEPTH,
    STK_LIMIT_NODES,
    STK_LIMIT_RANK, /* never above STK_MAX_RANK, so what passes fits in a tensor */
    STK_LIMIT_COUNT,
} stk_limit;

typedef struct stk_limits {
    int64_t of[STK_LIMIT_COUNT]; /* 0 for the process's */
} stk_limits;

/* The calling thread's. stk_thread_start() passes them on. The second gives those that it had. */
stk_limits stk_thread_limits(void);
stk_limits stk_swap_thread_limits(stk_limits limits);

/* Checks the value of a limit's option, and puts the process's limit in place of 0. */
stk_status stk_resolve_limit(stk_limit limit, int64_t *option);

/* Fails, naming the limit and how to raise it, if `amount` is above it. */
stk_status stk_check_limit(stk_limit limit, int64_t amount);

#endif
