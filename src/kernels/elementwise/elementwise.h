/* Arithmetic on dense arrays, with a loop for each operation and type. Integers wrap around. */
#ifndef STK_KERNELS_ELEMENTWISE_ELEMENTWISE_H
#define STK_KERNELS_ELEMENTWISE_ELEMENTWISE_H

#include "os/simd.h"
#include "tensor/type.h"

/* clang-format off */
typedef enum stk_operation {
    /* These give their operands' type. */
    STK_ADD, STK_SUBTRACT, STK_MULTIPLY, STK_DIVIDE, STK_REMAINDER, STK_POWER,
    STK_MINIMUM, STK_MAXIMUM, STK_NEGATE, STK_ABSOLUTE,
    STK_AND, STK_OR, STK_XOR, STK_NOT, STK_SHIFT_LEFT, STK_SHIFT_RIGHT,
    STK_SQRT, STK_RSQRT, STK_CBRT, STK_EXP, STK_LOG, STK_LOG2, STK_LOG10, STK_FLOOR, STK_CEIL,
    STK_SIN, STK_COS, STK_TAN, STK_ASIN, STK_ACOS, STK_ATAN, STK_ATAN2,
    STK_SINH, STK_COSH, STK_TANH, STK_ASINH, STK_ACOSH, STK_ATANH,
    /* These give bool. */
    STK_EQUAL, STK_UNEQUAL, STK_LESS, STK_LESS_OR_EQUAL, STK_GREATER, STK_GREATER_OR_EQUAL,
    /* These convert to a type that is wider or a float; integers of either sign are alike. */
    STK_TO_16_BITS, STK_TO_32_BITS, STK_TO_64_BITS, STK_TO_FLOAT16, STK_TO_FLOAT32, STK_TO_FLOAT64,
    STK_OPERATION_COUNT,
} stk_operation;
/* clang-format on */

/* Comparisons also take the two pairs of types that no type holds both of. */
enum { STK_INT64_WITH_UINT64 = STK_TYPE_COUNT, STK_UINT64_WITH_INT64, STK_OPERAND_KINDS };

/* `out` overlaps neither operand, and a unary loop gets its operand twice. Gives false if an
 * integer was divided by zero, or the least int32 or int64 by -1. */
typedef bool stk_elementwise_loop(void *out, const void *left, const void *right, int count);

/* By operation and type of the operands. NULL where the operation is not defined for the type.
 * Of float16 there are only conversions. */
typedef struct stk_elementwise_loops {
    stk_elementwise_loop *at[STK_OPERATION_COUNT][STK_OPERAND_KINDS];
} stk_elementwise_loops;

extern const stk_elementwise_loops stk_elementwise_loops_portable, stk_elementwise_loops_avx2;

const stk_elementwise_loops *stk_elementwise_loops_for(stk_simd level);

#endif
