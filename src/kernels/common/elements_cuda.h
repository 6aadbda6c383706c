/* Elements of any type, for kernels. With a constant `type`, each of these is an instruction or
 * two. */
#ifndef STK_KERNELS_COMMON_ELEMENTS_CUDA_H
#define STK_KERNELS_COMMON_ELEMENTS_CUDA_H

#include "tensor/type.h"

#include <math.h>
#include <stoker/kernel.h>

#ifdef __CUDACC__
STK_DEVICE float stk_half_to_float(uint16_t half)
{
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(half));
    return value;
}

STK_DEVICE uint16_t stk_float_to_half(float value)
{
    uint16_t half;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(value));
    return half;
}
#else
#include "kernels/common/half.h"
#endif

/* Sixteen bytes that move in one access, from or to an address that is a multiple of 16. */
typedef union __attribute__((aligned(16))) stk_four_words {
    uint32_t words[4];
    float floats[4];
} stk_four_words;

STK_DEVICE float stk_load_float(const void *data, stk_type type, int64_t index)
{
#define LOAD(tag, Type, least, greatest)                                                           \
    case tag:                                                                                      \
        return (float)((const Type *)data)[index];
    switch (type) {
        STK_EACH_INTEGER_TYPE(LOAD)
    case STK_FLOAT16:
        return stk_half_to_float(((const uint16_t *)data)[index]);
    case STK_FLOAT32:
        return ((const float *)data)[index];
    case STK_FLOAT64:
        return (float)((const double *)data)[index];
    default:
        return ((const uint8_t *)data)[index] != 0;
    }
#undef LOAD
}

/* As `cast` does: rounds halves away from zero, saturates, and takes NaN to 0. */
STK_DEVICE uint8_t stk_round_to_byte(float value)
{
    return (uint8_t)(fminf(fmaxf(value, 0), 255) + 0x1.fffffep-2F);
}

/* Likewise, for any integer type. */
#define STK_SATURATE(Type, Real, round, value, least, greatest)                                    \
    ((value) >= (Real)(greatest) ? (Type)(greatest)                                                \
     : (value) > (Real)(least)   ? (Type)round(value)                                              \
     : !isnan(value)             ? (Type)(least)                                                   \
                                 : (Type)0)

/* Likewise, for any type. */
STK_DEVICE void stk_store_float(void *data, stk_type type, int64_t index, float value)
{
#define STORE(tag, Type, least, greatest)                                                          \
    case tag:                                                                                      \
        ((Type *)data)[index] = STK_SATURATE(Type, float, roundf, value, least, greatest);         \
        break;
    switch (type) {
        STK_EACH_INTEGER_TYPE(STORE)
    case STK_FLOAT16:
        ((uint16_t *)data)[index] = stk_float_to_half(value);
        break;
    case STK_FLOAT32:
        ((float *)data)[index] = value;
        break;
    case STK_FLOAT64:
        ((double *)data)[index] = value;
        break;
    default:
        ((uint8_t *)data)[index] = fabsf(value) >= 0.5F;
    }
#undef STORE
}

#endif
