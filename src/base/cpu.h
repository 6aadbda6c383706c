/* What this processor offers. */
#ifndef STK_BASE_CPU_H
#define STK_BASE_CPU_H

#include <stdint.h>

/* STK_SIMD_AVX2 includes FMA, F16C, MOVBE, BMI1 and BMI2. */
typedef enum stk_simd { STK_SIMD_NONE, STK_SIMD_AVX2 } stk_simd;

/* The best that the processor has, or none under STOKER_SIMD=none. */
stk_simd stk_simd_level(void);

/* How many cores this process may run on. */
int stk_core_count(void);

/* Ties the calling thread to the nth of those cores, where the system allows it. */
void stk_pin_thread(int nth);

int64_t stk_now_ns(void);

#endif
