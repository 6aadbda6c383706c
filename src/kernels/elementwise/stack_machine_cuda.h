/* Expressions on the GPU. Each thread runs the code of a stack machine, whose stack is in
 * registers, so an expression of any length only reads its operands and writes its result. */
#ifndef STK_KERNELS_ELEMENTWISE_STACK_MACHINE_CUDA_H
#define STK_KERNELS_ELEMENTWISE_STACK_MACHINE_CUDA_H

#include "kernels/common/thread_tile_cuda.h"
#include "kernels/elementwise/elementwise.h"

/* An operation takes its left operand from the top and its right one from below that, and leaves
 * its result on top. */
#define STK_OPCODE(operation, kind) ((int)(kind) * (int)STK_OPERATION_COUNT + (int)(operation))
enum { STK_PUSH = STK_OPCODE(0, STK_OPERAND_KINDS), STK_SWAP };

typedef struct __attribute__((aligned(4))) stk_instruction {
    uint16_t opcode;
    uint8_t operand; /* of STK_PUSH */
    bool pops;       /* whether the value below the top is then dropped */
} stk_instruction;

/* For element i of the result, it has the one at `data + i / repeats % extent * stride`. */
typedef struct stk_operand {
    stk_address data;
    int64_t repeats, extent, stride;
    stk_reciprocal per_repeats, per_extent; /* only for stk_kernel_evaluate_common */
    int size;
} stk_operand;

typedef struct stk_evaluation_job {
    stk_address out, operands, code;
    int64_t count;
    int size, length; /* of the result's elements, and of the code */
} stk_evaluation_job;

enum { STK_EVALUATION_THREADS = 128, STK_STACK_DEPTH = 6, STK_COMMON_STACK_DEPTH = 3 };

/* A thread for each element. */
extern const stk_kernel stk_kernel_evaluate;
/* A thread for each tile. It has only the operations of EACH_COMMON_LOOP. */
extern const stk_kernel stk_kernel_evaluate_common;

/* Sets `result` to the bits of an entry of EACH_LOOP for the bits `left` and `right`. Of the
 * divisions that are not defined, that by zero gives 0, and that by -1 wraps around. */
#define STK_APPLY_FORMULA(Bits, result, left, right, In, Out, expression, is_defined)              \
    do {                                                                                           \
        const union {                                                                              \
            Bits bits;                                                                             \
            type_##In value;                                                                       \
        } x = {left}, y = {right};                                                                 \
        union {                                                                                    \
            Bits bits;                                                                             \
            type_##Out value;                                                                      \
        } z = {0};                                                                                 \
        const type_##In a = x.value, b = y.value;                                                  \
        z.value = (is_defined) ? (type_##Out)(expression) : (type_##Out)(b ? a : 0);               \
        (result) = z.bits;                                                                         \
    } while (0)

#endif
