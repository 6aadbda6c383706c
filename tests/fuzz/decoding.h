/* What the fuzz targets of image decoders share. Each piece of scratch memory is a block of its
 * own, so that a sanitizer sees where it ends. */
#ifndef STK_TESTS_FUZZ_DECODING_H
#define STK_TESTS_FUZZ_DECODING_H

#include "base/arith.h"
#include "fuzz.h"

#include <stoker/op.h>

enum { MAX_SCRATCHES = 64 };

typedef struct {
    void *blocks[MAX_SCRATCHES];
    int count;
} scratches;

static inline void *take(void *context, size_t bytes)
{
    scratches *s = context;

    REQUIRE(s->count < MAX_SCRATCHES);
    REQUIRE(posix_memalign(&s->blocks[s->count], STK_CACHE_LINE, bytes) == 0);
    return s->blocks[s->count++];
}

static inline void give_back(scratches *s)
{
    while (s->count > 0)
        free(s->blocks[--s->count]);
}

static inline int64_t below(stk_random *random, int64_t bound)
{
    return (int64_t)stk_random_below(random, (uint64_t)bound);
}

#endif
