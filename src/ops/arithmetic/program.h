/* An expression for inputs of given types, as the loops to call. */
#ifndef STK_OPS_ARITHMETIC_PROGRAM_H
#define STK_OPS_ARITHMETIC_PROGRAM_H

#include "ops/arithmetic/expression.h"

#include <stoker/op.h>

/* A term may need rounding to float16, and converting for its reader. */
enum { STK_MAX_STEPS = 3 * STK_MAX_TERMS };

typedef struct stk_step {
    stk_elementwise_loop *loop; /* NULL for an input */
    stk_type type;
    uint8_t operation, kind; /* of the loop */
    uint8_t input;
    uint8_t left, right; /* earlier steps, which no other step reads */
    uint8_t buffer;      /* which one holds a block of its result */
} stk_step;

typedef struct stk_program {
    int count; /* 0 if there is no program; the last step gives the result */
    int buffer_count;
    size_t widest; /* of the element sizes */
    stk_step steps[STK_MAX_STEPS];
} stk_program;

/* The type of the result, as far as those of the inputs are known. */
stk_status stk_infer_expression_type(const stk_workspace *ws, const stk_expression *expression,
                                     stk_type *type);

/* Keeps the program that is there if it suits the types of the inputs. */
stk_status stk_compile_expression(const stk_workspace *ws, const stk_expression *expression,
                                  stk_program *program);

/* These fill output 0. */
stk_status stk_run_program(stk_workspace *ws, const stk_program *program);
stk_status stk_launch_program(stk_workspace *ws, const stk_program *program);

#endif
