/* Limits that turn an absurd input into a quick refusal. Each has an environment variable. */
#ifndef STK_BASE_LIMIT_H
#define STK_BASE_LIMIT_H

#include <stoker/types.h>

typedef enum stk_limit {
    STK_LIMIT_PIXELS,
    STK_LIMIT_SAMPLE_BYTES,
    STK_LIMIT_JPEG_SCANS,
    STK_LIMIT_JSON_DEPTH,
    STK_LIMIT_NODES,
    STK_LIMIT_RANK, /* never above STK_MAX_RANK, so what passes fits in a tensor */
    STK_LIMIT_COUNT,
} stk_limit;

/* Fails, naming the limit and how to raise it, if `amount` is above it. */
stk_status stk_check_limit(stk_limit limit, int64_t amount);

#endif
