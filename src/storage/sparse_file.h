/* An open file of which only a few short stretches are read. A remote one would fetch megabytes
 * after each small read. This starts with little, and fetches more as reading goes on in order. */
#ifndef STK_STORAGE_SPARSE_FILE_H
#define STK_STORAGE_SPARSE_FILE_H

#include <stoker/storage.h>

typedef struct stk_sparse_file {
    stk_file file; /* to read from; not to be closed */

    const stk_file *inner;
    char *buffer;
    size_t capacity;
    int64_t begin, end; /* of what that holds */
} stk_sparse_file;

/* `storage` is that of stk_node_storage(). `inner` must stay open, and `sparse` in its place. */
void stk_sparse_file_init(stk_sparse_file *sparse, const stk_storage *storage,
                          const stk_file *inner);
void stk_sparse_file_free(stk_sparse_file *sparse);

#endif
