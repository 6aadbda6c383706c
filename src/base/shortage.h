/* Telling what the process lacks from what is wrong with a file. */
#ifndef STK_BASE_SHORTAGE_H
#define STK_BASE_SHORTAGE_H

#include <stoker/types.h>

/* Whether this thread's last failure, of that status, was for want of memory or descriptors. */
bool stk_is_shortage(stk_status status);

#endif
