#include "tensor/arena.h"

enum { BLOCK_BYTES = 1 << 16 };

static void set_current_block(stk_arena *arena, const stk_buffer *block)
{
    arena->at = block ? block->data : NULL;
    arena->end = block ? arena->at + BLOCK_BYTES : NULL;
}

/* The first block is the thread's for good, so no piece of work pays for it. */
static stk_status take_first_block(stk_arena *arena)
{
    stk_payer *payer = stk_set_payer(NULL);
    const stk_status status = stk_pool_take(arena->pool, BLOCK_BYTES, &arena->first_block);

    stk_set_payer(payer);
    return status;
}

void *stk_arena_grow(stk_arena *arena, size_t bytes)
{
    const bool shared = STK_RECYCLE_MEMORY && bytes <= BLOCK_BYTES / 2;
    stk_buffer *block = NULL;

    if (shared && !arena->first_block) {
        if (take_first_block(arena) != STK_OK)
            return NULL;
        block = arena->first_block;
    } else {
        if (stk_pool_take(arena->pool, shared ? BLOCK_BYTES : bytes, &block) != STK_OK)
            return NULL;
        block->next = arena->blocks;
        arena->blocks = block;
    }
    if (shared) {
        set_current_block(arena, block);
        arena->at += stk_align_up(bytes, STK_CACHE_LINE);
    }
    return block->data;
}

void stk_arena_reset(stk_arena *arena)
{
    while (arena->blocks) {
        stk_buffer *block = arena->blocks;
        arena->blocks = block->next;
        stk_buffer_release(block);
    }
    set_current_block(arena, arena->first_block);
}

void stk_arena_destroy(stk_arena *arena)
{
    stk_arena_reset(arena);
    stk_buffer_release(arena->first_block);
}
