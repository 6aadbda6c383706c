/* Mapped files that cannot kill the process. Where an access would raise SIGBUS, because the file
 * has shrunk or the disk has failed, the whole mapping turns into private zeros instead. */
#ifndef STK_OS_MAPPED_FILE_H
#define STK_OS_MAPPED_FILE_H

#include <stdbool.h>
#include <stddef.h>

/* Maps at least `size` bytes. Callers share one mapping of a file where that is large enough, to
 * save address space. On failure, gives NULL and sets errno. */
void *stk_map_file(int descriptor, size_t size, bool writable);
void stk_unmap_file(void *start);

#endif
