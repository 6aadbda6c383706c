/* The storage that operators see, from the top: a node's open files and its retries, and then the
 * pipeline's router. Below that, services have the disk cache and retries of their own. */
#ifndef STK_STORAGE_STACK_H
#define STK_STORAGE_STACK_H

#include "storage/open_files.h"
#include "storage/retry.h"
#include "storage/router.h"

typedef struct stk_pipeline_storage {
    stk_router router;
    stk_backoff backoff;
    stk_remote remote;
} stk_pipeline_storage;

/* It starts out as zeros, must not be moved, and is to be destroyed even if this fails. */
stk_status stk_pipeline_storage_init(stk_pipeline_storage *base, const stk_options *options,
                                     stk_storage_finder *find);
void stk_pipeline_storage_destroy(stk_pipeline_storage *base);

typedef struct stk_storage_stack {
    stk_retrying retrying; /* first, so that its storage's context leads to the stack */
    stk_open_files open_files;
    stk_pipeline_storage *base;
} stk_storage_stack;

stk_status stk_storage_stack_create(stk_pipeline_storage *base, stk_storage_stack **stack);
void stk_storage_stack_destroy(stk_storage_stack *stack);

/* For the built-in readers. `storage` is that of stk_node_storage(). */

const stk_options *stk_storage_options(const stk_storage *storage);
stk_cache *stk_storage_cache(const stk_storage *storage);
stk_backoff *stk_storage_backoff(const stk_storage *storage);

/* In `open`, names the first and the last file, so that an outage is known for what it is even
 * before the first read. */
void stk_expect_data_file(const stk_storage *storage, const char *path);

bool stk_is_remote(const stk_storage *storage, const char *path);
bool stk_exceeds_cache(const stk_storage *storage, int64_t bytes); /* or there is none */

/* Says how large a remote data set is. One that dwarfs the cache is not written to it. */
void stk_expect_remote_bytes(const stk_storage *storage, int64_t bytes);

/* A hash of where the file is, which is the same from any working directory. */
stk_cache_key stk_locate_file(const stk_storage *storage, const char *path);
/* The size and version. A remote object is asked for them only if it has not been read yet. */
stk_status stk_identify_file(const stk_storage *storage, const char *path, stk_file_info *info);

/* As stk_read_range(), but it gives fewer bytes at the file's end, and needs no request to open a
 * remote one. The size may be -1. */
stk_status stk_read_up_to(const stk_storage *storage, const char *path, int64_t size,
                          int64_t offset, void *to, int64_t bytes, int64_t *got);

#endif
