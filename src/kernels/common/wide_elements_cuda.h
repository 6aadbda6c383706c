/* Elements of any type in 64 bits, for kernels to which single precision is too little. Stores
 * convert as stk_convert() does. */
#ifndef STK_KERNELS_COMMON_WIDE_ELEMENTS_CUDA_H
#define STK_KERNELS_COMMON_WIDE_ELEMENTS_CUDA_H

#include "kernels/common/elements_cuda.h"

/* Of an integer or a bool, with its sign extended. */
STK_DEVICE uint64_t stk_load_integer(const void *data, stk_type type, int64_t index)
{
#define LOAD(tag, Type, least, greatest)                                                           \
    case tag:                                                                                      \
        return (uint64_t)((const Type *)data)[index];
    switch (type) {
        STK_EACH_INTEGER_TYPE(LOAD)
    default:
        return ((const uint8_t *)data)[index] != 0;
    }
#undef LOAD
}

STK_DEVICE double stk_load_double(const void *data, stk_type type, int64_t index)
{
    switch (type) {
    case STK_FLOAT16:
        return stk_half_to_float(((const uint16_t *)data)[index]);
    case STK_FLOAT32:
        return ((const float *)data)[index];
    case STK_FLOAT64:
        return ((const double *)data)[index];
    case STK_UINT64:
        return (double)((const uint64_t *)data)[index];
    default:
        return (double)(int64_t)stk_load_integer(data, type, index);
    }
}

STK_DEVICE void stk_store_double(void *data, stk_type type, int64_t index, double value)
{
#define STORE(tag, Type, least, greatest)                                                          \
    case tag:                                                                                      \
        ((Type *)data)[index] = STK_SATURATE(Type, double, round, value, least, greatest);         \
        break;
    switch (type) {
        STK_EACH_INTEGER_TYPE(STORE)
    case STK_FLOAT16:
        ((uint16_t *)data)[index] = stk_float_to_half((float)value);
        break;
    case STK_FLOAT32:
        ((float *)data)[index] = (float)value;
        break;
    case STK_FLOAT64:
        ((double *)data)[index] = value;
        break;
    default:
        ((uint8_t *)data)[index] = fabs(value) >= 0.5;
    }
#undef STORE
}

/* To an integer type, or to bool. */
STK_DEVICE void stk_store_integer(void *data, stk_type type, int64_t index, uint64_t bits,
                                  bool is_signed)
{
    const bool negative = is_signed && (int64_t)bits < 0;

#define STORE(tag, Type, least, greatest)                                                          \
    case tag:                                                                                      \
        ((Type *)data)[index] = negative ? ((int64_t)bits < (least) ? (Type)(least) : (Type)bits)  \
                                : bits > (uint64_t)(greatest) ? (Type)(greatest)                   \
                                                              : (Type)bits;                        \
        break;
    switch (type) {
        STK_EACH_INTEGER_TYPE(STORE)
    default:
        ((uint8_t *)data)[index] = bits != 0;
    }
#undef STORE
}

#endif
