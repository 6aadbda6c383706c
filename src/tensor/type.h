/* Facts about element types. */
#ifndef STK_TENSOR_TYPE_H
#define STK_TENSOR_TYPE_H

#include <stoker/types.h>

enum { STK_TYPE_COUNT = STK_BOOL + 1 };

/* X(stk_type, C type, least, greatest) for each integer type. */
#define STK_EACH_INTEGER_TYPE(X)                                                                   \
    X(STK_UINT8, uint8_t, 0, UINT8_MAX)                                                            \
    X(STK_UINT16, uint16_t, 0, UINT16_MAX)                                                         \
    X(STK_UINT32, uint32_t, 0, UINT32_MAX)                                                         \
    X(STK_UINT64, uint64_t, 0, UINT64_MAX)                                                         \
    X(STK_INT8, int8_t, INT8_MIN, INT8_MAX)                                                        \
    X(STK_INT16, int16_t, INT16_MIN, INT16_MAX)                                                    \
    X(STK_INT32, int32_t, INT32_MIN, INT32_MAX)                                                    \
    X(STK_INT64, int64_t, INT64_MIN, INT64_MAX)

static inline bool stk_type_is_integer(stk_type type)
{
    return type >= STK_UINT8 && type <= STK_INT64;
}

static inline bool stk_type_is_signed_integer(stk_type type)
{
    return type >= STK_INT8 && type <= STK_INT64;
}

static inline bool stk_type_is_float(stk_type type)
{
    return type >= STK_FLOAT16 && type <= STK_FLOAT64;
}

/* The value of a white pixel: the greatest of an integer type, and otherwise 1. */
static inline double stk_type_white(stk_type type)
{
#define STK_GREATEST(tag, Type, least, greatest) type == (tag) ? (double)(greatest):
    return STK_EACH_INTEGER_TYPE(STK_GREATEST) 1;
#undef STK_GREATEST
}

/* For an optional `dtype` argument. */
static inline stk_type stk_type_or(stk_type type, stk_type fallback)
{
    return type == STK_NO_TYPE ? fallback : type;
}

#endif
