/* The storage that operators see, from the top: a node's open files and its retries, and then the
 * pipeline's router. A cache is one more wrapper between the two. */
#ifndef STK_STORAGE_STACK_H
#define STK_STORAGE_STACK_H

#include "storage/open_files.h"
#include "storage/retry.h"
#include "storage/router.h"

typedef struct stk_pipeline_storage {
    stk_router router;
    stk_backoff backoff;
} stk_pipeline_storage;

typedef struct stk_storage_stack {
    stk_retrying retrying;
    stk_open_files open_files;
} stk_storage_stack;

stk_status stk_storage_stack_create(stk_pipeline_storage *base, stk_storage_stack **stack);
void stk_storage_stack_destroy(stk_storage_stack *stack);

/* For a reader's `open`: names its first and its last file, so that an outage is known for what it
 * is even before the first read. `storage` is that of stk_node_storage(). */
void stk_expect_data_file(const stk_storage *storage, const char *path);

#endif
