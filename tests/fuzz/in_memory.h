/* A storage in which every name is one file, whose bytes are in memory. */
#ifndef STK_TESTS_FUZZ_IN_MEMORY_H
#define STK_TESTS_FUZZ_IN_MEMORY_H

#include "fuzz.h"

#include <stoker/storage.h>
#include <string.h>

typedef struct {
    const uint8_t *bytes;
    size_t size;
} memory_file;

static inline stk_status open_in_memory(void *context, const char *name, void **handle,
                                        stk_file_info *info)
{
    const memory_file *file = *handle = context;

    (void)name;
    info->size = (int64_t)file->size;
    return STK_OK;
}

static inline stk_status read_in_memory(void *handle, int64_t offset, void *to, int64_t bytes)
{
    const memory_file *file = handle;

    REQUIRE(offset >= 0 && bytes <= (int64_t)file->size - offset);
    memcpy(to, file->bytes + offset, (size_t)bytes);
    return STK_OK;
}

static inline void close_in_memory(void *handle)
{
    (void)handle;
}

static inline stk_storage memory_storage(memory_file *file)
{
    return (stk_storage){.size = sizeof(stk_storage),
                         .context = file,
                         .open = open_in_memory,
                         .read = read_in_memory,
                         .close = close_in_memory};
}

#endif
