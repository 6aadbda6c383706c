#ifndef STK_OS_CLOCK_H
#define STK_OS_CLOCK_H

#include <stdint.h>

int64_t stk_now_ns(void);    /* monotonic */
int64_t stk_boot_time(void); /* in seconds since 1970 */

/* A negative timeout is for ever. */
static inline int64_t stk_deadline_in(int timeout_ms)
{
    return timeout_ms < 0 ? INT64_MAX : stk_now_ns() + (int64_t)timeout_ms * 1000000;
}

#endif
