/* Reading regular files. They are never mapped: a mapped file that shrinks kills the process. */
#ifndef STK_STORAGE_FILE_H
#define STK_STORAGE_FILE_H

#include <stoker/types.h>

typedef struct stk_file {
    const char *path; /* the caller's; every error names it */
    int64_t size;     /* when it was opened */
    int descriptor;
} stk_file;

/* Refuses anything but a regular file. After a failure there is nothing to close. */
stk_status stk_file_open(stk_file *file, const char *path);
void stk_file_close(const stk_file *file);

/* Reads exactly `bytes`, or fails. Any number of threads may read at once. */
stk_status stk_file_read(const stk_file *file, int64_t offset, void *to, int64_t bytes);

/* Whether this `errno` says that there is nothing to be had at a path, not that looking failed. */
bool stk_leads_nowhere(int code);

#endif
