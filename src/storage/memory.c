#include "storage/memory.h"

#include <string.h>

static stk_status read_bytes(void *handle, int64_t offset, void *to, int64_t bytes)
{
    memcpy(to, (const char *)handle + offset, (size_t)bytes);
    return STK_OK;
}

static const stk_storage memory = {.size = sizeof memory, .read = read_bytes};

stk_file stk_file_in_memory(const void *bytes, int64_t size)
{
    return (stk_file){"", size, &memory, (void *)bytes};
}

const void *stk_bytes_in_memory(const stk_file *file)
{
    return file->storage == &memory ? file->handle : NULL;
}
