#include "base/alloc.h"
#include "base/arith.h"
#include "base/error.h"
#include "storage/local.h"
#include "storage/remote/remote.h"

#include <string.h>

enum {
    HEAD_BYTES = 1 << 20, /* Opening has to ask for something, and most files are no longer. */
    READ_AHEAD_BYTES = 4 << 20,
};

typedef struct {
    stk_object object;
    char *buffer;
    int64_t buffer_begin, buffer_end;
    int64_t position; /* where the last read ended */
} remote_file;

static stk_status stat_remote(void *object, const char *name, stk_file_info *info)
{
    (void)name;
    return stk_stat_object(object, info);
}

static stk_status list_remote(void *folder, const char *name, stk_entry_visitor *visit,
                              void *visitor)
{
    (void)name;
    return stk_list_objects(folder, visit, visitor);
}

static void drop_buffer(remote_file *file)
{
    stk_free(file->buffer);
    file->buffer = NULL;
    file->buffer_begin = file->buffer_end = 0;
}

static stk_status fill_buffer(remote_file *file, int64_t offset, int64_t bytes)
{
    int64_t got = 0;

    drop_buffer(file);
    if (!(file->buffer = stk_aligned_alloc((size_t)bytes)))
        return STK_ERROR_MEMORY;
    STK_TRY(stk_read_object(&file->object, offset, file->buffer, bytes, &got));
    file->buffer_begin = offset;
    file->buffer_end = offset + got;
    return STK_OK;
}

static void close_remote(void *file)
{
    drop_buffer(file);
    stk_free(file);
}

static stk_status open_remote(void *object, const char *name, void **handle, stk_file_info *info)
{
    remote_file *file = NULL;

    (void)name;
    STK_TRY(STK_NEW(file, 1));
    file->object = *(stk_object *)object;
    const stk_status status = file->object.id.size < 0 ? fill_buffer(file, 0, HEAD_BYTES) : STK_OK;
    if (status != STK_OK) {
        close_remote(file);
        return status;
    }
    *info = (stk_file_info){.size = file->object.id.size, .version = file->object.id.version};
    *handle = file;
    return STK_OK;
}

/* Gives how many of the bytes at `offset` the buffer had. */
static int64_t copy_buffered(const remote_file *file, int64_t offset, char *to, int64_t bytes)
{
    if (offset < file->buffer_begin || offset >= file->buffer_end)
        return 0;
    bytes = STK_MIN(bytes, file->buffer_end - offset);
    memcpy(to, file->buffer + (offset - file->buffer_begin), (size_t)bytes);
    return bytes;
}

static stk_status read_remote(void *handle, int64_t offset, void *to, int64_t bytes)
{
    remote_file *file = handle;
    const int64_t size = file->object.id.size;
    const bool goes_on = offset == file->position && offset + bytes < size;

    if (offset + bytes > size)
        return stk_fail_short_read(file->object.name, STK_MAX(offset, size), offset + bytes);
    file->position = offset + bytes;
    int64_t done = copy_buffered(file, offset, to, bytes);
    if (done < bytes && goes_on && bytes - done < READ_AHEAD_BYTES) {
        STK_TRY(fill_buffer(file, offset + done, STK_MIN(READ_AHEAD_BYTES, size - offset - done)));
        done += copy_buffered(file, offset + done, (char *)to + done, bytes - done);
    }
    if (done == bytes)
        return STK_OK;
    drop_buffer(file);
    return stk_read_object(&file->object, offset + done, (char *)to + done, bytes - done, &done);
}

const stk_storage stk_remote_files = {
    .size = sizeof(stk_storage),
    .stat = stat_remote,
    .open = open_remote,
    .read = read_remote,
    .close = close_remote,
    .list = list_remote,
};
