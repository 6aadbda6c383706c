#ifndef STK_OS_CLOCK_H
#define STK_OS_CLOCK_H

#include <stdint.h>

int64_t stk_now_ns(void); /* monotonic */

#endif
