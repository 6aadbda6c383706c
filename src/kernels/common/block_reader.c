#include "kernels/common/block_reader.h"

#include "base/arith.h"
#include "os/simd.h"

#include <string.h>

/* `rows` runs of `width` elements. */
typedef struct {
    const char *data;
    int64_t rows, row_stride, width, stride;
} patch;

STK_SPECIALIZED void copy_rows(char *restrict to, patch from, int64_t width, int64_t stride,
                               int64_t size)
{
    for (int64_t row = 0; row < from.rows; row++)
        for (int64_t i = 0; i < width; i++)
            memcpy(to + (row * width + i) * size, from.data + row * from.row_stride + i * stride,
                   (size_t)size);
}

/* The constants give each common case a loop of its own: rows of a crop, a mask over RGB pixels,
 * mirrored or reordered RGB pixels, and a value per row or plane. */
STK_SPECIALIZED void copy_sized(char *to, patch from, int64_t size)
{
    if (from.width == 3 && from.stride == 0)
        copy_rows(to, from, 3, 0, size);
    else if (from.width == 3)
        copy_rows(to, from, 3, from.stride, size);
    else if (from.stride == size)
        copy_rows(to, from, 1, 0, from.width * size);
    else if (from.stride == 0)
        copy_rows(to, from, from.width, 0, size);
    else
        copy_rows(to, from, from.width, from.stride, size);
}

static void copy_patch(char *to, patch from, int64_t size)
{
    /* clang-format off */
    switch (size) {
    case 1: copy_sized(to, from, 1); break;
    case 2: copy_sized(to, from, 2); break;
    case 4: copy_sized(to, from, 4); break;
    default: copy_sized(to, from, 8);
    }
    /* clang-format on */
}

/* The largest patch of at most `most` elements that begins with element `start`. */
static patch patch_at(const stk_block_reader *reader, int64_t start, int64_t most)
{
    const int64_t width = reader->loops[0].count;
    int64_t at[STK_MAX_RANK] = {0};
    patch found = {.data = reader->data, .rows = 1, .stride = reader->loops[0].stride};

    for (int i = 0; i < reader->depth && start; start /= reader->loops[i++].count) {
        at[i] = start % reader->loops[i].count;
        found.data += at[i] * reader->loops[i].stride;
    }
    found.width = STK_MIN(width - at[0], most);
    if (found.width == width && reader->depth > 1) {
        found.rows = STK_MIN(reader->loops[1].count - at[1], most / width);
        found.row_stride = reader->loops[1].stride;
    }
    return found;
}

static void gather(const stk_block_reader *reader, int64_t start, int64_t count)
{
    for (int64_t done = 0; done < count;) {
        const patch next = patch_at(reader, start + done, count - done);
        copy_patch(reader->room + done * reader->element_size, next, reader->element_size);
        done += next.rows * next.width;
    }
}

/* Lays out enough periods for a block to start anywhere in the first. */
static void tile(const stk_block_reader *reader, int64_t volume, int block)
{
    const int64_t length = STK_MIN(volume, block % reader->period ? block + reader->period : block);
    const int64_t bytes = length * reader->element_size;
    const int64_t gathered = reader->period == 1 ? length : reader->period;

    gather(reader, 0, gathered);
    for (int64_t done = gathered * reader->element_size; done < bytes; done *= 2)
        memcpy(reader->room + done, reader->room, (size_t)STK_MIN(done, bytes - done));
}

/* Leaves out axes of one element, and joins neighbours that step as one. */
static void find_loops(stk_block_reader *reader, const stk_tensor *tensor)
{
    int last = 0;

    reader->loops[0].count = 1;
    reader->loops[0].stride = reader->element_size;
    for (int axis = tensor->ndim - 1; axis >= 0; axis--) {
        const int64_t count = reader->loops[last].count, stride = tensor->strides[axis];
        if (tensor->shape[axis] == 1)
            continue;
        if (count == 1 || stride != count * reader->loops[last].stride) {
            last += count > 1;
            reader->loops[last].count = 1;
            reader->loops[last].stride = stride;
        }
        reader->loops[last].count *= tensor->shape[axis];
    }
    reader->depth = last + 1;
}

void stk_block_reader_init(stk_block_reader *reader, const stk_tensor *tensor, int block,
                           void *room)
{
    reader->data = tensor->data;
    reader->room = room;
    reader->element_size = (int64_t)stk_type_size(tensor->type);
    reader->period = 0;
    find_loops(reader, tensor);
    reader->dense = reader->depth == 1 && reader->loops[0].stride == reader->element_size;
    if (reader->loops[reader->depth - 1].stride != 0)
        return;

    const int64_t volume = stk_tensor_volume(tensor);
    const int64_t period = volume / reader->loops[reader->depth - 1].count;
    if (period <= block) {
        reader->period = period;
        tile(reader, volume, block);
    }
}

const void *stk_read_block(const stk_block_reader *reader, int64_t start, int count)
{
    if (reader->dense)
        return reader->data + start * reader->element_size;
    if (reader->period > 1)
        return reader->room + start % reader->period * reader->element_size;
    if (!reader->period)
        gather(reader, start, count);
    return reader->room;
}
