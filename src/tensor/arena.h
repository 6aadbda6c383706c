/* One thread's short-lived memory: taken by moving a pointer, and given back all at once. */
#ifndef STK_TENSOR_ARENA_H
#define STK_TENSOR_ARENA_H

#include "base/arith.h"
#include "tensor/buffer.h"

typedef struct stk_arena {
    stk_pool *pool; /* set this, and zero the rest */
    stk_buffer *blocks;
    char *at, *end;
    stk_buffer *first_block; /* the block that stays across resets */
} stk_arena;

void *stk_arena_grow(stk_arena *arena, size_t bytes);
void stk_arena_reset(stk_arena *arena);
void stk_arena_destroy(stk_arena *arena);

/* Aligned to a cache line, and not cleared. On failure gives NULL and sets the message. */
static inline void *stk_arena_take(stk_arena *arena, size_t bytes)
{
    if (!arena->at || bytes > (size_t)(arena->end - arena->at))
        return stk_arena_grow(arena, bytes);
    void *memory = arena->at;
    arena->at += stk_align_up(bytes, STK_CACHE_LINE);
    return memory;
}

#endif
