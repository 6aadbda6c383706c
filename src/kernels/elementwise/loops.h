/* Defines the table of loops that STK_LOOPS names. It is included once for each instruction set,
 * and the compiler vectorises it for each. */
#include "kernels/common/half.h"
#include "kernels/elementwise/formulas.h"

/* Leaving early would keep a loop from vectorising, so a bad divisor is noted and taken as 1. */
#define DEFINE_LOOP(operation, In, Out, expression, is_defined)                                    \
    static bool operation##_##In(void *restrict out, const void *left, const void *right,          \
                                 int count)                                                        \
    {                                                                                              \
        int undefined = 0;                                                                         \
        for (int i = 0; i < count; i++) {                                                          \
            type_##In a = ((const type_##In *)left)[i], b = ((const type_##In *)right)[i];         \
            undefined |= !(is_defined);                                                            \
            b = (is_defined) ? b : 1;                                                              \
            (void)b;                                                                               \
            ((type_##Out *)out)[i] = (type_##Out)(expression);                                     \
        }                                                                                          \
        return !undefined;                                                                         \
    }
#define LIST_LOOP(operation, In, ...) [STK_##operation][STK_##In] = operation##_##In,

EACH_LOOP(DEFINE_LOOP)

const stk_elementwise_loops STK_LOOPS = {{EACH_LOOP(LIST_LOOP)}};
