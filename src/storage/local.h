/* The local file system. Files are never mapped: a mapped file that shrinks kills the process. */
#ifndef STK_STORAGE_LOCAL_H
#define STK_STORAGE_LOCAL_H

#include <stoker/storage.h>

/* Its context is the folder that relative names start at, or NULL for the working directory. */
extern const stk_storage stk_local_storage;

/* For any storage's read that finds no data at `offset`. */
stk_status stk_fail_short_read(const char *name, int64_t offset, int64_t expected_end);

#endif
