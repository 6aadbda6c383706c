#include "kernels/sinc/samples.h"

#include "kernels/convert/convert.h"
#include "os/simd.h"
#include "tensor/type.h"

bool stk_is_sample_type(stk_type type)
{
    return type == STK_FLOAT32 || (stk_type_is_integer(type) && stk_type_size(type) <= 4);
}

typedef struct {
    float gain, bias;
} scaling;

static scaling between(stk_sample_range from, double from_top, stk_sample_range to, double to_top)
{
    const double from_bottom = from == STK_AROUND_ZERO ? -from_top : 0;
    const double to_bottom = to == STK_AROUND_ZERO ? -to_top : 0;
    const double gain = (to_top - to_bottom) / (from_top - from_bottom);

    return (scaling){(float)gain, from == to ? 0 : (float)(to_bottom - gain * from_bottom)};
}

stk_sample_range stk_range_of_samples(stk_type type)
{
    return stk_type_is_integer(type) && !stk_type_is_signed_integer(type) ? STK_ABOVE_ZERO
                                                                          : STK_AROUND_ZERO;
}

#define LOAD(Type)                                                                                 \
    for (int64_t i = 0; i < count; i++)                                                            \
        to[i] = (float)((const Type *)from)[i * stride] * by.gain + by.bias;                       \
    return

STK_SPECIALIZED void load(float *restrict to, scaling by, const void *restrict from, stk_type type,
                          int64_t stride, int64_t count)
{
    /* clang-format off */
    switch (type) {
    case STK_UINT8: LOAD(uint8_t);
    case STK_INT8: LOAD(int8_t);
    case STK_UINT16: LOAD(uint16_t);
    case STK_INT16: LOAD(int16_t);
    case STK_UINT32: LOAD(uint32_t);
    case STK_INT32: LOAD(int32_t);
    default: LOAD(float);
    }
    /* clang-format on */
}

void stk_load_samples(float *to, stk_sample_range range, const void *from, stk_type type,
                      int64_t stride, int64_t count)
{
    const scaling by = between(stk_range_of_samples(type), stk_type_white(type), range, 1);

    if (stride == 1)
        load(to, by, from, type, 1, count);
    else if (stride == 2)
        load(to, by, from, type, 2, count);
    else
        load(to, by, from, type, stride, count);
}

void stk_store_samples(void *to, stk_type type, float *from, stk_sample_range range, int64_t count)
{
    const scaling by = between(range, 1, stk_range_of_samples(type), stk_type_white(type));

    if (by.gain != 1)
        for (int64_t i = 0; i < count; i++)
            from[i] = from[i] * by.gain + by.bias;
    stk_convert(to, type, from, STK_FLOAT32, count);
}
