/* Keeps a few of many files open. It has no lock, so neither a slow open() nor a fork() can hold
 * another thread up. */
#ifndef STK_STORAGE_OPEN_FILES_H
#define STK_STORAGE_OPEN_FILES_H

#include "storage/file.h"

#include <stdatomic.h>

enum { STK_MAX_DESCRIPTORS = 256 };

/* All zeros but for `count` is an empty one. File n can be kept only in slot n % count. */
typedef struct stk_descriptors {
    atomic_uint_least64_t slots[STK_MAX_DESCRIPTORS];
    size_t count;
} stk_descriptors;

/* How many descriptors one reader may hold: a small share of what the process may. */
size_t stk_descriptor_budget(void);

/* Reads from file `number`, which is below 2^20. It fails if the file has to be opened and its
 * size is no longer `size`. */
stk_status stk_descriptors_read(stk_descriptors *kept, size_t number, const char *path,
                                int64_t size, int64_t offset, void *to, int64_t bytes);
void stk_descriptors_close(stk_descriptors *kept);

#endif
