/* How much of the machine this process may use. INT64_MAX stands for no limit. For `root`, see
 * os/kernel_file.h. */
#ifndef STK_OS_QUOTA_H
#define STK_OS_QUOTA_H

#include <stdint.h>
#include <sys/types.h>

int64_t stk_max_open_files(void);     /* ulimit -n */
int64_t stk_max_file_bytes(void);     /* ulimit -f */
int64_t stk_max_address_space(void);  /* ulimit -v */
int64_t stk_free_address_space(void); /* the bytes that may still be mapped under that */

/* The least of what the machine has available and of the control groups' limits, in bytes. */
int64_t stk_available_memory(const char *root);

/* The cores' worth of time that a process's control groups allow, rounded up. Process 0 is this
 * one. */
int64_t stk_cpu_quota(const char *root, pid_t process);

#endif
