#include "storage/sparse_file.h"

#include "base/alloc.h"
#include "base/arith.h"
#include "storage/local.h"
#include "storage/stack.h"

#include <string.h>

enum { LEAST_BYTES = 1 << 16, MOST_BYTES = 4 << 20 };

static stk_status fetch(const stk_file *file, int64_t offset, void *to, int64_t bytes)
{
    int64_t got = 0;

    STK_TRY(stk_read_up_to(file->storage, file->path, file->size, offset, to, bytes, &got));
    return got == bytes ? STK_OK : stk_fail_short_read(file->path, offset + got, offset + bytes);
}

static stk_status fill_buffer(stk_sparse_file *s, int64_t offset, int64_t needed)
{
    const int64_t usual = offset == s->end ? 2 * (s->end - s->begin) : 0;
    const int64_t ahead = STK_MIN(STK_CLAMP(usual, LEAST_BYTES, MOST_BYTES), s->file.size - offset);
    const int64_t bytes = STK_MAX(needed, ahead);

    s->begin = s->end = offset;
    STK_TRY(STK_RESERVE(s->buffer, s->capacity, bytes));
    STK_TRY(fetch(s->inner, offset, s->buffer, bytes));
    s->end += bytes;
    return STK_OK;
}

/* Gives how many of the bytes at `offset` the buffer had. */
static int64_t copy_buffered(const stk_sparse_file *s, int64_t offset, char *to, int64_t bytes)
{
    if (offset < s->begin || offset >= s->end)
        return 0;
    bytes = STK_MIN(bytes, s->end - offset);
    memcpy(to, s->buffer + (offset - s->begin), (size_t)bytes);
    return bytes;
}

static stk_status read_sparsely(void *handle, int64_t offset, void *to, int64_t bytes)
{
    stk_sparse_file *s = handle;
    const int64_t done = copy_buffered(s, offset, to, bytes), left = bytes - done;

    if (left >= MOST_BYTES)
        return fetch(s->inner, offset + done, (char *)to + done, left);
    if (left > 0) {
        STK_TRY(fill_buffer(s, offset + done, left));
        copy_buffered(s, offset + done, (char *)to + done, left);
    }
    return STK_OK;
}

void stk_sparse_file_init(stk_sparse_file *sparse, const stk_storage *storage,
                          const stk_file *inner)
{
    static const stk_storage buffered = {.size = sizeof buffered, .read = read_sparsely};

    *sparse = (stk_sparse_file){*inner, .inner = inner};
    if (inner->size > MOST_BYTES && inner->storage == storage &&
        stk_is_remote(storage, inner->path))
        sparse->file = (stk_file){inner->path, inner->size, &buffered, sparse};
}

void stk_sparse_file_free(stk_sparse_file *sparse)
{
    stk_free(sparse->buffer);
}
