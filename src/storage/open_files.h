/* Keeps a few of many files open between reads. A thread takes a handle out for each read, so none
 * is shared, and nothing slow happens under the lock. */
#ifndef STK_STORAGE_OPEN_FILES_H
#define STK_STORAGE_OPEN_FILES_H

#include <pthread.h>
#include <stoker/storage.h>

enum { STK_MAX_KEPT_FILES = 256 };

typedef struct stk_open_files {
    const stk_storage *storage;
    int capacity;
    pthread_mutex_t lock;                           /* guards the rest */
    struct stk_kept_file *idle[STK_MAX_KEPT_FILES]; /* the one used longest ago is first */
    int count;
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
