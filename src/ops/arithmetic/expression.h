/* Expressions as text and as trees.
 *
 *     expression = operand [symbol operand]
 *     operand    = "$" input | "(" expression ")" | symbol operand
 *                | word "(" expression ["," expression] ")"
 *
 * There is no precedence: write "($0 * $1) + max($2, -$0)". */
#ifndef STK_OPS_ARITHMETIC_EXPRESSION_H
#define STK_OPS_ARITHMETIC_EXPRESSION_H

#include "ops/arithmetic/function.h"

enum { STK_MAX_TERMS = 63, STK_MAX_OPERANDS = 32, STK_MAX_EXPRESSION_TEXT = 12 * STK_MAX_TERMS };

typedef struct stk_term {
    const stk_function *function; /* NULL for an input */
    int input;
    int left, right; /* earlier terms; the same one for a unary function */
} stk_term;

/* The last term is the whole, and is no bare input. */
typedef struct stk_expression {
    int input_count, count;
    stk_term terms[STK_MAX_TERMS];
} stk_expression;

/* The text must use every input. */
stk_status stk_parse_expression(const char *text, int input_count, stk_expression *expression);
void stk_print_expression(const stk_expression *expression, char text[STK_MAX_EXPRESSION_TEXT]);

/* Puts `inner` in the place of an input of `outer`, and the inputs of `inner` in its place among
 * the inputs. Gives false if the result would be too large, or would hold `inner` twice. */
bool stk_substitute_expression(const stk_expression *outer, int input, const stk_expression *inner,
                               stk_expression *result);

#endif
