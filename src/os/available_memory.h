/* How much memory this process could get. */
#ifndef STK_OS_AVAILABLE_MEMORY_H
#define STK_OS_AVAILABLE_MEMORY_H

#include <stdint.h>

/* The least of what the machine has available, and the limits of the process's control groups and
 * of all above them, in bytes. /proc and /sys are looked for under `root`, which is "" but in
 * tests. */
int64_t stk_available_memory(const char *root);

#endif
