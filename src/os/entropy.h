#ifndef STK_OS_ENTROPY_H
#define STK_OS_ENTROPY_H

#include <stdint.h>

/* Bits that differ at each call and in each process. It never blocks, so they are not for secrets.
 */
uint64_t stk_entropy(void);

#endif
