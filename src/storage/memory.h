/* Files that stk_file_in_memory() made. */
#ifndef STK_STORAGE_MEMORY_H
#define STK_STORAGE_MEMORY_H

#include <stoker/storage.h>

/* NULL for any other file. */
const void *stk_bytes_in_memory(const stk_file *file);

#endif
