#include "ops/arithmetic/function.h"

#include "base/arith.h"

#include <stoker/op.h>
#include <string.h>

static const stk_function functions[] = {
    {"+", 2, STK_ADD, STK_PROMOTES},          {"-", 2, STK_SUBTRACT, STK_PROMOTES},
    {"*", 2, STK_MULTIPLY, STK_PROMOTES},     {"/", 2, STK_DIVIDE, STK_GIVES_FLOAT},
    {"//", 2, STK_DIVIDE, STK_PROMOTES},      {"%", 2, STK_REMAINDER, STK_PROMOTES},
    {"**", 2, STK_POWER, STK_PROMOTES},       {"-", 1, STK_NEGATE, STK_PROMOTES},
    {"&", 2, STK_AND, STK_PROMOTES},          {"|", 2, STK_OR, STK_PROMOTES},
    {"^", 2, STK_XOR, STK_PROMOTES},          {"~", 1, STK_NOT, STK_PROMOTES},
    {"<<", 2, STK_SHIFT_LEFT, STK_PROMOTES},  {">>", 2, STK_SHIFT_RIGHT, STK_PROMOTES},
    {"==", 2, STK_EQUAL, STK_GIVES_BOOL},     {"!=", 2, STK_UNEQUAL, STK_GIVES_BOOL},
    {"<", 2, STK_LESS, STK_GIVES_BOOL},       {"<=", 2, STK_LESS_OR_EQUAL, STK_GIVES_BOOL},
    {">", 2, STK_GREATER, STK_GIVES_BOOL},    {">=", 2, STK_GREATER_OR_EQUAL, STK_GIVES_BOOL},
    {"min", 2, STK_MINIMUM, STK_PROMOTES},    {"max", 2, STK_MAXIMUM, STK_PROMOTES},
    {"abs", 1, STK_ABSOLUTE, STK_PROMOTES},   {"fabs", 1, STK_ABSOLUTE, STK_GIVES_FLOAT},
    {"fpow", 2, STK_POWER, STK_GIVES_FLOAT},  {"atan2", 2, STK_ATAN2, STK_GIVES_FLOAT},
    {"sqrt", 1, STK_SQRT, STK_GIVES_FLOAT},   {"rsqrt", 1, STK_RSQRT, STK_GIVES_FLOAT},
    {"cbrt", 1, STK_CBRT, STK_GIVES_FLOAT},   {"exp", 1, STK_EXP, STK_GIVES_FLOAT},
    {"log", 1, STK_LOG, STK_GIVES_FLOAT},     {"log2", 1, STK_LOG2, STK_GIVES_FLOAT},
    {"log10", 1, STK_LOG10, STK_GIVES_FLOAT}, {"floor", 1, STK_FLOOR, STK_GIVES_FLOAT},
    {"ceil", 1, STK_CEIL, STK_GIVES_FLOAT},   {"sin", 1, STK_SIN, STK_GIVES_FLOAT},
    {"cos", 1, STK_COS, STK_GIVES_FLOAT},     {"tan", 1, STK_TAN, STK_GIVES_FLOAT},
    {"asin", 1, STK_ASIN, STK_GIVES_FLOAT},   {"acos", 1, STK_ACOS, STK_GIVES_FLOAT},
    {"atan", 1, STK_ATAN, STK_GIVES_FLOAT},   {"sinh", 1, STK_SINH, STK_GIVES_FLOAT},
    {"cosh", 1, STK_COSH, STK_GIVES_FLOAT},   {"tanh", 1, STK_TANH, STK_GIVES_FLOAT},
    {"asinh", 1, STK_ASINH, STK_GIVES_FLOAT}, {"acosh", 1, STK_ACOSH, STK_GIVES_FLOAT},
    {"atanh", 1, STK_ATANH, STK_GIVES_FLOAT},
};

const stk_function *stk_find_function(const char *name, size_t length, int arity)
{
    for (const stk_function *f = functions; f < functions + STK_COUNT(functions); f++)
        if (f->arity == arity && !strncmp(f->name, name, length) && !f->name[length])
            return f;
    return NULL;
}

static stk_type wider(stk_type a, stk_type b)
{
    return stk_type_size(a) >= stk_type_size(b) ? a : b;
}

/* DALI's rules. Unlike NumPy's, they never widen a float to hold an integer. */
static stk_type promote(stk_type a, stk_type b)
{
    static const stk_type signed_holder[] = {[STK_UINT8] = STK_INT16,
                                             [STK_UINT16] = STK_INT32,
                                             [STK_UINT32] = STK_INT64,
                                             [STK_UINT64] = STK_INT64};

    if (a == STK_BOOL || b == STK_BOOL)
        return a == STK_BOOL ? b : a;
    if (stk_type_is_float(a) != stk_type_is_float(b))
        return stk_type_is_float(a) ? a : b;
    if (stk_type_is_signed_integer(a) == stk_type_is_signed_integer(b))
        return wider(a, b);
    return stk_type_is_signed_integer(a) ? wider(a, signed_holder[b]) : wider(b, signed_holder[a]);
}

static stk_status refuse(const stk_function *function, stk_type left, stk_type right)
{
    const char *advice =
        left == STK_BOOL && right == STK_BOOL ? "cast to a number first" : "it is for integers";
    if (function->arity == 1)
        return stk_fail(STK_ERROR_DATA, "'%s' does not take %s; %s", function->name,
                        stk_type_name(left), advice);
    return stk_fail(STK_ERROR_DATA, "'%s' does not take %s and %s; %s", function->name,
                    stk_type_name(left), stk_type_name(right), advice);
}

stk_status stk_find_signature(const stk_function *function, stk_type left, stk_type right,
                              stk_signature *signature)
{
    const bool compares = function->typing == STK_GIVES_BOOL;

    if (left == STK_NO_TYPE || right == STK_NO_TYPE) {
        *signature = (stk_signature){.result = compares ? STK_BOOL : STK_NO_TYPE};
        return STK_OK;
    }
    stk_type common = promote(left, right);
    if (function->typing == STK_GIVES_FLOAT && stk_type_is_integer(common))
        common = STK_FLOAT32;
    const stk_type working = common == STK_FLOAT16 ? STK_FLOAT32 : common;
    if (!stk_elementwise_loops_portable.at[function->operation][working])
        return refuse(function, left, right);

    *signature = (stk_signature){working, working, working, common};
    if (!compares)
        return STK_OK;
    signature->computed = signature->result = STK_BOOL;
    if (working == STK_INT64 && (left == STK_UINT64 || right == STK_UINT64))
        signature->kind = left == STK_UINT64 ? STK_UINT64_WITH_INT64 : STK_INT64_WITH_UINT64;
    return STK_OK;
}
