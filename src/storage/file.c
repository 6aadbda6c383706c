#include <stoker/storage.h>

stk_status stk_file_open(stk_file *file, const stk_storage *storage, const char *path)
{
    stk_file_info info = {0};

    *file = (stk_file){.path = path, .storage = storage};
    STK_TRY(storage->open(storage->context, path, &file->handle, &info));
    file->size = info.size;
    return STK_OK;
}

stk_status stk_file_read(const stk_file *file, int64_t offset, void *to, int64_t bytes)
{
    return bytes > 0 ? file->storage->read(file->handle, offset, to, bytes) : STK_OK;
}

void stk_file_close(const stk_file *file)
{
    file->storage->close(file->handle);
}
