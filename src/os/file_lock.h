/* Locks on byte ranges of a file. They belong to a descriptor, so they keep out other threads as
 * well as other processes, and they end with the process: a child of fork() does not keep them. */
#ifndef STK_OS_FILE_LOCK_H
#define STK_OS_FILE_LOCK_H

#include <stdbool.h>
#include <stdint.h>

/* Calls `open_file`, and gives its descriptor or its -1. */
int stk_lock_file_open(int (*open_file)(void *context), void *context);
void stk_lock_file_close(int file); /* Ends its locks. It accepts -1, and keeps errno. */

/* Gives 0, EAGAIN if someone else has a part of the range, or another errno. */
int stk_try_lock_range(int file, int64_t start, int64_t length);

#endif
