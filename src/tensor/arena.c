#include "tensor/arena.h"

enum { BLOCK_BYTES = 1 << 16 };

static void set_current_block(stk_arena *arena, const stk_buffer *block)
{
    arena->at = block ? block->data : NULL;
    arena->end = block ? arena->at + BLOCK_BYTES : NULL;
}

void *stk_arena_grow(stk_arena *arena, size_t bytes)
{
    const bool shared = STK_RECYCLE_MEMORY && bytes <= BLOCK_BYTES / 2;
    stk_buffer *block = NULL;

    if (stk_pool_take(arena->pool, shared ? BLOCK_BYTES : bytes, &block) != STK_OK)
        return NULL;
    if (shared && !arena->first_block) {
        arena->first_block = block;
    } else {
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
