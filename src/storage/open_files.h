/* Keeps a few of many files open between reads. A thread takes a handle out for each read, so none
 * is shared, and nothing slow happens under the lock. */
#ifndef STK_STORAGE_OPEN_FILES_H
#define STK_STORAGE_OPEN_FILES_H

#include "storage/idle_list.h"

#include <pthread.h>
#include <stoker/storage.h>

typedef struct stk_open_files {
    const stk_storage *storage;
    pthread_mutex_t lock; /* guards the rest */
    stk_idle_list idle;
    int readers; /* threads in stk_open_files_read() */
} stk_open_files;

/* How many files one reader may keep open: a small share of what the process may. */
int stk_open_file_budget(void);

void stk_open_files_init(stk_open_files *files, const stk_storage *storage);
void stk_open_files_destroy(stk_open_files *files);

/* As stk_read_range(). */
stk_status stk_open_files_read(stk_open_files *files, const char *path, int64_t size,
                               int64_t offset, void *to, int64_t bytes);

#endif
