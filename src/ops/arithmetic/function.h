/* The operators and functions of expressions, and the types that they work in. */
#ifndef STK_OPS_ARITHMETIC_FUNCTION_H
#define STK_OPS_ARITHMETIC_FUNCTION_H

#include "kernels/elementwise/elementwise.h"

typedef enum stk_typing {
    STK_PROMOTES,    /* gives its operands' common type */
    STK_GIVES_FLOAT, /* likewise, but float32 for integers */
    STK_GIVES_BOOL,
} stk_typing;

typedef struct stk_function {
    const char *name; /* a word, or a symbol */
    int arity;
    stk_operation operation;
    stk_typing typing;
} stk_function;

/* NULL if there is none. */
const stk_function *stk_find_function(const char *name, size_t length, int arity);

typedef struct stk_signature {
    stk_type working;  /* what the operands are converted to */
    int kind;          /* which of the operation's loops takes them */
    stk_type computed; /* what that loop gives */
    stk_type result;   /* differs from `computed` only if it is float16 */
} stk_signature;

/* A unary function's operand is given twice. Fails if it does not take such operands. If a type is
 * not known, only `result` is set, and may not be known either. */
stk_status stk_find_signature(const stk_function *function, stk_type left, stk_type right,
                              stk_signature *signature);

#endif
