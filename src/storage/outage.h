/* Tells a file that is missing from storage that is away. A mount that drops out, or a folder that
 * is being moved, fails with "no such file" too, but takes the data set's folder with it. */
#ifndef STK_STORAGE_OUTAGE_H
#define STK_STORAGE_OUTAGE_H

#include <limits.h>
#include <pthread.h>
#include <stoker/storage.h>

/* All zeros, but for the lock, is one that knows of no folder yet. */
typedef struct stk_outage_detector {
    _Atomic uint64_t file_volume; /* of the file that was opened last; a remount changes it */
    pthread_mutex_t lock;         /* guards the rest */
    bool has_folder;
    char folder[PATH_MAX]; /* the deepest that holds all files so far; empty, or ends in a slash */
    uint64_t volume;
} stk_outage_detector;

/* Says that the data set has a file at this path. A folder that is not there is not noted. */
void stk_note_data_file(stk_outage_detector *detector, const stk_storage *storage,
                        const char *path);

/* Whether that folder is gone, or is now on a volume from which no file has come. It leaves the
 * thread's error alone. */
bool stk_is_storage_away(stk_outage_detector *detector, const stk_storage *storage);

#endif
