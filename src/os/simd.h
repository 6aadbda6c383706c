/* The vector instructions that this processor has. */
#ifndef STK_OS_SIMD_H
#define STK_OS_SIMD_H

#include <stdint.h>

typedef enum stk_simd {
    STK_SIMD_NONE,
    STK_SIMD_AVX2, /* with FMA, F16C, MOVBE, BMI1 and BMI2 */
    STK_SIMD_NEON, /* of AArch64, with its CRC32 instructions */
} stk_simd;

/* These choose an expression by the level. One for another kind of processor is dropped unread, so
 * it may name kernels that this build lacks. */
#if defined(__x86_64__)
#define STK_BUILDS_AVX2
#define STK_IF_AVX2(level, then, otherwise) ((level) == STK_SIMD_AVX2 ? (then) : (otherwise))
#else
#define STK_IF_AVX2(level, then, otherwise) ((void)(level), (otherwise))
#endif

#if defined(__AARCH64EL__)
#define STK_BUILDS_NEON
#define STK_IF_NEON(level, then, otherwise) ((level) == STK_SIMD_NEON ? (then) : (otherwise))
#else
#define STK_IF_NEON(level, then, otherwise) ((void)(level), (otherwise))
#endif

#define STK_BY_SIMD(level, avx2, neon, otherwise)                                                  \
    STK_IF_AVX2(level, avx2, STK_IF_NEON(level, neon, otherwise))

/* For functions that are specialised by calling them with constants. */
#define STK_SPECIALIZED static inline __attribute__((always_inline))

/* The best that the processor has, or none under STOKER_SIMD=none. */
stk_simd stk_simd_level(void);

#endif
