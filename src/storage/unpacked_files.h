/* Reads compressed files by offsets in what they unpack to. It keeps some unpackers where their
 * last reads ended, so reading on is cheap, and going back starts the file over. */
#ifndef STK_STORAGE_UNPACKED_FILES_H
#define STK_STORAGE_UNPACKED_FILES_H

#include "storage/idle_list.h"

#include <pthread.h>
#include <stoker/storage.h>

typedef struct stk_unpacked_files {
    const stk_storage *storage;
    pthread_mutex_t lock; /* guards the list */
    stk_idle_list idle;
} stk_unpacked_files;

void stk_unpacked_files_init(stk_unpacked_files *files, const stk_storage *storage);
void stk_unpacked_files_destroy(stk_unpacked_files *files);

/* A file is known by the address of `path`. Gives no bytes only at the end. A read stops short of
 * damage, and the one that starts there fails. */
stk_status stk_read_unpacked(stk_unpacked_files *files, const char *path, int64_t offset, void *to,
                             int64_t bytes, int64_t *got);

#endif
