/* Copying between strided tensors. The axes are merged into as few loops as can be, and the inner
 * one or two get the routine that suits their strides. */
#include "tensor/copy.h"

#include "base/arith.h"

#include <stdlib.h>
#include <string.h>

enum { SHORT_LOOP = 8, TILE_LENGTH = 128, TILE_WIDTH = 16, MAX_REPEAT_BYTES = 1 << 13 };

typedef struct {
    int64_t count, to_stride, from_stride;
} loop;

typedef struct nest {
    int64_t block;            /* the bytes that are in a row on both sides */
    loop loops[STK_MAX_RANK]; /* innermost first */
    int depth;

    void (*copy_inner)(const struct nest *n, char *to, const char *from);
    int inner_depth; /* the loops that it takes care of */

    stk_row_copier *copy_row;
    int64_t plane_stride;
} nest;

#define COPY_BLOCKS(bytes)                                                                         \
    _Pragma("GCC unroll 4") for (int64_t i = 0; i < inner.count; i++)                              \
        memcpy(to + i * inner.to_stride, from + i * inner.from_stride, bytes)

/* The sizes of elements and pixels get a loop each, in which memcpy is a move or two. */
static void copy_blocks(char *to, const char *from, loop inner, int64_t block)
{
    /* clang-format off */
    switch (block) {
    case 1: COPY_BLOCKS(1); break;
    case 2: COPY_BLOCKS(2); break;
    case 3: COPY_BLOCKS(3); break;
    case 4: COPY_BLOCKS(4); break;
    case 8: COPY_BLOCKS(8); break;
    case 12: COPY_BLOCKS(12); break;
    default: COPY_BLOCKS((size_t)block);
    }
    /* clang-format on */
}

static void copy_plainly(const nest *n, char *to, const char *from)
{
    copy_blocks(to, from, n->loops[0], n->block);
}

static void copy_by_vectors(const nest *n, char *to, const char *from)
{
    n->copy_row(to, from, n->loops[0].count, n->plane_stride);
}

/* Keeps what two loops touch in cache, where one suits the reads and the other the writes. */
static void copy_tiles(const nest *n, char *to, const char *from)
{
    const loop along = n->loops[0], across = n->loops[1];

    for (int64_t top = 0; top < across.count; top += TILE_WIDTH) {
        for (int64_t x = 0; x < along.count; x += TILE_LENGTH) {
            loop part = along;

            part.count = STK_MIN(along.count - x, TILE_LENGTH);
            for (int64_t y = top; y < STK_MIN(top + TILE_WIDTH, across.count); y++)
                copy_blocks(to + x * along.to_stride + y * across.to_stride,
                            from + x * along.from_stride + y * across.from_stride, part, n->block);
        }
    }
}

/* Repeats one block by doubling what is written, up to a length that stays in cache. */
static void repeat_block(const nest *n, char *to, const char *from)
{
    const int64_t total = n->loops[0].count * n->block;

    if (memcmp(from, from + 1, (size_t)n->block - 1) == 0) {
        memset(to, *from, (size_t)total);
        return;
    }
    memcpy(to, from, (size_t)n->block);
    for (int64_t done = n->block, length = done; done < total; done += length) {
        if (done <= MAX_REPEAT_BYTES)
            length = done;
        memcpy(to + done, to, (size_t)STK_MIN(length, total - done));
    }
}

static void merge_axes(nest *n, const stk_tensor *to, const stk_tensor *from)
{
    n->block = (int64_t)stk_type_size(from->type);
    n->depth = 0;
    for (int axis = from->ndim - 1; axis >= 0; axis--) {
        const loop next = {from->shape[axis], to->strides[axis], from->strides[axis]};
        loop *last = n->depth ? &n->loops[n->depth - 1] : NULL;

        if (next.count == 1)
            continue;
        if (!last && next.to_stride == n->block && next.from_stride == n->block)
            n->block *= next.count;
        else if (last && next.to_stride == last->count * last->to_stride &&
                 next.from_stride == last->count * last->from_stride)
            last->count *= next.count;
        else
            n->loops[n->depth++] = next;
    }
}

static void swap(loop *a, loop *b)
{
    const loop first = *a;

    *a = *b;
    *b = first;
}

/* Makes the two inner loops the longer and the shorter side of a transposition, if there is one
 * or the innermost is too short to be worth a loop. */
static bool pair_loops(nest *n)
{
    loop *loops = n->loops;
    int nearest = 0;

    for (int i = 1; i < n->depth; i++)
        if (loops[i].from_stride && llabs(loops[i].from_stride) < llabs(loops[nearest].from_stride))
            nearest = i;
    if (n->depth < 2 || n->block >= STK_CACHE_LINE || (!nearest && loops[0].count >= SHORT_LOOP))
        return false;
    if (nearest)
        swap(&loops[1], &loops[nearest]);
    if (loops[0].count < SHORT_LOOP && loops[1].count > loops[0].count)
        swap(&loops[0], &loops[1]);
    return true;
}

/* For a pair of loops over pixels and their three channels. */
static stk_row_copier *find_plane_copier(nest *n)
{
    const loop row = n->loops[0], channels = n->loops[1];
    const int64_t size = n->block;

    if (channels.count != 3)
        return NULL;
    if (row.to_stride == size && channels.from_stride == size &&
        llabs(row.from_stride) == 3 * size) {
        n->plane_stride = channels.to_stride;
        return stk_vector_row_copier(row.from_stride < 0 ? STK_ROW_SPLIT_MIRRORED : STK_ROW_SPLIT,
                                     size, row.count);
    }
    if (row.from_stride == size && channels.to_stride == size && row.to_stride == 3 * size) {
        n->plane_stride = channels.from_stride;
        return stk_vector_row_copier(STK_ROW_INTERLEAVE, size, row.count);
    }
    return NULL;
}

static stk_row_copier *find_mirror_copier(const nest *n)
{
    const loop row = n->loops[0];

    if (row.to_stride != n->block || row.from_stride != -n->block)
        return NULL;
    return n->block % 3 ? stk_vector_row_copier(STK_ROW_REVERSE, n->block, row.count)
                        : stk_vector_row_copier(STK_ROW_MIRROR, n->block / 3, row.count);
}

static void choose_routine(nest *n, stk_simd level)
{
    const bool paired = pair_loops(n);
    const loop row = n->loops[0];

    n->inner_depth = paired ? 2 : 1;
    n->plane_stride = 0;
    n->copy_row = level == STK_SIMD_NONE ? NULL
                  : paired               ? find_plane_copier(n)
                                         : find_mirror_copier(n);
    if (n->copy_row)
        n->copy_inner = copy_by_vectors;
    else if (paired)
        n->copy_inner = copy_tiles;
    else if (row.from_stride == 0 && row.to_stride == n->block && row.count >= SHORT_LOOP)
        n->copy_inner = repeat_block;
    else
        n->copy_inner = copy_plainly;
}

static void copy_loops(const nest *n, int depth, char *to, const char *from)
{
    if (depth == n->inner_depth) {
        n->copy_inner(n, to, from);
        return;
    }
    const loop outer = n->loops[depth - 1];
    for (int64_t i = 0; i < outer.count; i++)
        copy_loops(n, depth - 1, to + i * outer.to_stride, from + i * outer.from_stride);
}

void stk_tensor_copy_with(stk_simd level, const stk_tensor *to, const stk_tensor *from)
{
    nest n;

    if (stk_tensor_volume(from) == 0)
        return;
    merge_axes(&n, to, from);
    if (n.depth == 0) {
        memcpy(to->data, from->data, (size_t)n.block);
        return;
    }
    choose_routine(&n, level);
    copy_loops(&n, n.depth, to->data, from->data);
}

void stk_tensor_copy(const stk_tensor *to, const stk_tensor *from)
{
    stk_tensor_copy_with(stk_simd_level(), to, from);
}
