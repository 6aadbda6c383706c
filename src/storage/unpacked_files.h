/* Reads compressed files by offsets in what they unpack to. It keeps some unpackers where their
 * last reads ended, so reading on is cheap, and going back starts the file over. */
#ifndef STK_STORAGE_UNPACKED_FILES_H
#define STK_STORAGE_UNPACKED_FILES_H

#include <pthread.h>
#include <stoker/storage.h>

enum { STK_MAX_UNPACKERS = 80 }; /* two windows of the block order, and some to spare */

typedef struct stk_unpacked_files {
    const stk_storage *storage;
    int capacity;
    pthread_mutex_t lock;                       /* guards the rest */
    struct stk_cursor *idle[STK_MAX_UNPACKERS]; /* the one used longest ago is first */
    int count;
} stk_unpacked_files;

void stk_unpacked_files_init(stk_unpacked_files *files, const stk_storage *storage);
void stk_unpacked_files_destroy(stk_unpacked_files *files);

/* A file is known by the address of `path`. Gives no bytes only at the end. A read stops short of
 * damage, and the one that starts there fails. */
stk_status stk_read_unpacked(stk_unpacked_files *files, const char *path, int64_t offset, void *to,
                             int64_t bytes, int64_t *got);

#endif
