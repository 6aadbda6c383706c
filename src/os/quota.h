/* How much of the machine this process may use. */
#ifndef STK_OS_QUOTA_H
#define STK_OS_QUOTA_H

#include <stdint.h>

/* The soft limit of `ulimit -n`; INT64_MAX if there is none. */
int64_t stk_max_open_files(void);

#endif
