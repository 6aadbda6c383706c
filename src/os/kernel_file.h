/* The small text files of /proc and /sys. Functions that read them take a `root` under which those
 * folders are looked for. It is "" but in tests. */
#ifndef STK_OS_KERNEL_FILE_H
#define STK_OS_KERNEL_FILE_H

#include <stdint.h>
#include <stdio.h>

FILE *stk_open_kernel_file(const char *folder, const char *name); /* NULL on failure */

/* The whole number after `label`, on the first line that starts with it. Like the kernel, it gives
 * -1 where there is none: for "max", and for a file that cannot be read. */
int64_t stk_read_kernel_number(const char *folder, const char *name, const char *label);

#endif
