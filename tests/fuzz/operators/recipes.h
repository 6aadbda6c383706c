/* What is plausible for an input or an argument, where its descriptor cannot tell. Without these,
 * few trials would get past the checks and into the kernels. */
#ifndef STK_TESTS_FUZZ_RECIPES_H
#define STK_TESTS_FUZZ_RECIPES_H

#include <stoker/op.h>

enum {
    BYTES = 1 << 0, /* these three are the likely type of a tensor */
    FLOATS = 1 << 1,
    INTEGERS = 1 << 2,
    LABELLED = 1 << 3, /* its shape's letters are its layout too */
    RISING = 1 << 4,   /* along the last axis */
    AXES = 1 << 5,     /* distinct axes of input 0 */
    LITERAL = 1 << 6,  /* the forms are lists of values, such as "1,2" */
    FILES = 1 << 7,    /* the forms name files, whose bytes are the samples */
    PATHS = 1 << 8,    /* the forms name files, whose paths are the values */
    TWIN = 1 << 9,     /* has the type and the shape of input 0 */
    ALWAYS = 1 << 10,  /* is given, though it is optional */
};

typedef struct recipe {
    const char *op, *name; /* patterns; an input's name is its number */
    /* Alternatives, between bars. For numbers they are shapes, with a digit or a letter for each
     * axis: B is the batch size, I the number of inputs, R the rank of input 0, S its spatial
     * rank, and T one more than S.
     * Any other letter has one extent throughout a sample. */
    const char *forms;
    double low, high;
    unsigned flags;
} recipe;

/* Arguments and inputs that go together or exclude each other. Each of an operator's sets is
 * alternatives between bars, and each of those is names between commas. NULL past the last. */
const char *ways_of(const stk_op *op, int set);

const recipe *recipe_for_input(const stk_op *op, int input);
const recipe *recipe_for_param(const stk_op *op, const stk_param *param);

#endif
