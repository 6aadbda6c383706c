/* What each operation computes for each type, on the CPU and on the GPU. */
#ifndef STK_KERNELS_ELEMENTWISE_FORMULAS_H
#define STK_KERNELS_ELEMENTWISE_FORMULAS_H

#include "kernels/elementwise/elementwise.h"

#include <math.h>
#include <stoker/kernel.h>

/* Types go by the ends of their names in stk_type. */
typedef uint8_t type_BOOL, type_UINT8;
typedef uint16_t type_FLOAT16, type_UINT16;
typedef uint32_t type_UINT32;
typedef uint64_t type_UINT64;
typedef int8_t type_INT8;
typedef int16_t type_INT16;
typedef int32_t type_INT32;
typedef int64_t type_INT64;
typedef float type_FLOAT32;
typedef double type_FLOAT64;

/* `a` with the sign or zeros extended, so that arithmetic on it wraps and never overflows. */
#define WRAPPING(a) (sizeof(a) > 4 ? (uint64_t)(a) : (uint32_t)(a))
#define BITS(a) (8 * sizeof(a))
#define LEAST(a) (INT64_MIN >> (64 - BITS(a)))

/* Dividing doubles is exact for integers of 32 bits, and unlike dividing those, it vectorises. */
#define QUOTIENT(Narrow) (BITS(a) < 64 ? (Narrow)((double)a / (double)b) : a / b)
#define LEFT_OVER(Narrow) (a - b * QUOTIENT(Narrow))

STK_DEVICE uint64_t raise_to(uint64_t base, uint64_t exponent)
{
    uint64_t power = 1;

    for (; exponent; exponent >>= 1, base *= base)
        power *= exponent & 1 ? base : 1;
    return power;
}

/* The lists below call X(operation, type of the operands, of the result, expression in a and b,
 * whether that is defined). The plain operations take an instruction or a few. */
/* clang-format off */
#define COMPARISONS(X, T, a, b) \
    X(EQUAL, T, BOOL, (a) == (b), true) \
    X(UNEQUAL, T, BOOL, (a) != (b), true) \
    X(LESS, T, BOOL, (a) < (b), true) \
    X(LESS_OR_EQUAL, T, BOOL, (a) <= (b), true) \
    X(GREATER, T, BOOL, (a) > (b), true) \
    X(GREATER_OR_EQUAL, T, BOOL, (a) >= (b), true)

#define ORDERED(X, T) \
    COMPARISONS(X, T, a, b) \
    X(MINIMUM, T, T, a < b ? a : b, true) \
    X(MAXIMUM, T, T, a > b ? a : b, true)

#define BITWISE(X, T) \
    ORDERED(X, T) \
    X(AND, T, T, a & b, true) \
    X(OR, T, T, a | b, true) \
    X(XOR, T, T, a ^ b, true) \
    X(TO_FLOAT32, T, FLOAT32, a, true)

#define INTEGER(X, T) \
    BITWISE(X, T) \
    X(ADD, T, T, WRAPPING(a) + WRAPPING(b), true) \
    X(SUBTRACT, T, T, WRAPPING(a) - WRAPPING(b), true) \
    X(MULTIPLY, T, T, WRAPPING(a) * WRAPPING(b), true) \
    X(NEGATE, T, T, -WRAPPING(a), true) \
    X(NOT, T, T, ~a, true) \
    X(SHIFT_LEFT, T, T, WRAPPING(b) < BITS(a) ? WRAPPING(a) << b : 0, true)

#define PLAIN_UNSIGNED(X, T) \
    INTEGER(X, T) \
    X(ABSOLUTE, T, T, a, true) \
    X(SHIFT_RIGHT, T, T, b < BITS(a) ? a >> b : 0, true)

#define UNSIGNED(X, T) \
    PLAIN_UNSIGNED(X, T) \
    X(DIVIDE, T, T, QUOTIENT(uint32_t), b != 0) \
    X(REMAINDER, T, T, LEFT_OVER(uint32_t), b != 0) \
    X(POWER, T, T, raise_to(a, b), true)

#define PLAIN_SIGNED(X, T) \
    INTEGER(X, T) \
    X(ABSOLUTE, T, T, a < 0 ? -WRAPPING(a) : WRAPPING(a), true) \
    X(SHIFT_RIGHT, T, T, a >> (WRAPPING(b) < BITS(a) ? WRAPPING(b) : BITS(a) - 1), true)

#define SIGNED(X, T) \
    PLAIN_SIGNED(X, T) \
    X(DIVIDE, T, T, QUOTIENT(int32_t), (b != 0) & ((b != -1) | (BITS(a) < 32) | (a != LEAST(a)))) \
    X(REMAINDER, T, T, b == -1 ? 0 : LEFT_OVER(int32_t), b != 0) \
    X(POWER, T, T, b < 0 ? 0 : raise_to((uint64_t)a, (uint64_t)b), true)

/* `f` ends the names of the type's functions in <math.h>. */
#define PLAIN_REAL(X, T, f) \
    ORDERED(X, T) \
    X(ADD, T, T, a + b, true)                X(SUBTRACT, T, T, a - b, true) \
    X(MULTIPLY, T, T, a * b, true)           X(DIVIDE, T, T, a / b, true) \
    X(NEGATE, T, T, -a, true)                X(ABSOLUTE, T, T, fabs##f(a), true) \
    X(FLOOR, T, T, floor##f(a), true)        X(CEIL, T, T, ceil##f(a), true)

#define REAL(X, T, f) \
    PLAIN_REAL(X, T, f) \
    X(REMAINDER, T, T, fmod##f(a, b), true)  X(POWER, T, T, pow##f(a, b), true) \
    X(SQRT, T, T, sqrt##f(a), true)          X(RSQRT, T, T, 1 / sqrt##f(a), true) \
    X(CBRT, T, T, cbrt##f(a), true)          X(EXP, T, T, exp##f(a), true) \
    X(LOG, T, T, log##f(a), true)            X(LOG2, T, T, log2##f(a), true) \
    X(LOG10, T, T, log10##f(a), true)        X(ATAN2, T, T, atan2##f(a, b), true) \
    X(SIN, T, T, sin##f(a), true)            X(ASIN, T, T, asin##f(a), true) \
    X(COS, T, T, cos##f(a), true)            X(ACOS, T, T, acos##f(a), true) \
    X(TAN, T, T, tan##f(a), true)            X(ATAN, T, T, atan##f(a), true) \
    X(SINH, T, T, sinh##f(a), true)          X(ASINH, T, T, asinh##f(a), true) \
    X(COSH, T, T, cosh##f(a), true)          X(ACOSH, T, T, acosh##f(a), true) \
    X(TANH, T, T, tanh##f(a), true)          X(ATANH, T, T, atanh##f(a), true)

#define FROM_64_BITS(X, T) X(TO_FLOAT64, T, FLOAT64, a, true)
#define FROM_32_BITS(X, T) X(TO_64_BITS, T, INT64, a, true) FROM_64_BITS(X, T)
#define FROM_16_BITS(X, T) X(TO_32_BITS, T, INT32, a, true) FROM_32_BITS(X, T)
#define FROM_8_BITS(X, T) X(TO_16_BITS, T, INT16, a, true) FROM_16_BITS(X, T)

/* Both hold their operands as uint64, and compare 0 with 1 where the signed one is negative. */
typedef uint64_t type_INT64_WITH_UINT64, type_UINT64_WITH_INT64;

#define EACH_LOOP(X) \
    BITWISE(X, BOOL)     FROM_8_BITS(X, BOOL) \
    UNSIGNED(X, UINT8)   FROM_8_BITS(X, UINT8)    SIGNED(X, INT8)   FROM_8_BITS(X, INT8) \
    UNSIGNED(X, UINT16)  FROM_16_BITS(X, UINT16)  SIGNED(X, INT16)  FROM_16_BITS(X, INT16) \
    UNSIGNED(X, UINT32)  FROM_32_BITS(X, UINT32)  SIGNED(X, INT32)  FROM_32_BITS(X, INT32) \
    UNSIGNED(X, UINT64)  FROM_64_BITS(X, UINT64)  SIGNED(X, INT64)  FROM_64_BITS(X, INT64) \
    REAL(X, FLOAT32, f) \
    REAL(X, FLOAT64, ) \
    COMPARISONS(X, INT64_WITH_UINT64, a >> 63 ? 0 : a, a >> 63 ? 1 : b) \
    COMPARISONS(X, UINT64_WITH_INT64, b >> 63 ? 1 : a, b >> 63 ? 0 : b) \
    X(MULTIPLY, BOOL, BOOL, a & b, true) \
    X(NOT, BOOL, BOOL, !a, true) \
    X(TO_FLOAT16, FLOAT32, FLOAT16, stk_float_to_half(a), true) \
    X(TO_FLOAT32, FLOAT16, FLOAT32, stk_half_to_float(a), true) \
    X(TO_FLOAT64, FLOAT16, FLOAT64, stk_half_to_float(a), true) \
    X(TO_FLOAT64, FLOAT32, FLOAT64, a, true)

/* Those that images usually meet. */
#define EACH_COMMON_LOOP(X) \
    BITWISE(X, BOOL)          X(TO_32_BITS, BOOL, INT32, a, true) \
    PLAIN_UNSIGNED(X, UINT8)  X(TO_32_BITS, UINT8, INT32, a, true) \
    PLAIN_SIGNED(X, INT32)    PLAIN_REAL(X, FLOAT32, f)
/* clang-format on */

#endif
