/* Work in a forked process, which cannot use cmocka's assertions. */
#ifndef STK_TESTS_CHILDREN_H
#define STK_TESTS_CHILDREN_H

#include "testing.h"

#include <sys/wait.h>

/* The child exits with 0 if `work` gives true. */
pid_t spawn(bool (*work)(int), int argument);
int status_of(pid_t child); /* waits for it */

void *memory_for_children(size_t bytes);

#endif
