/* Elements are widened in blocks to a type that holds them exactly, then narrowed. That takes a
 * few loops per type rather than one per pair of types, and the compiler vectorises them. */
#include "kernels/convert/convert.h"

#include "base/arith.h"
#include "kernels/common/half.h"
#include "tensor/type.h"

#include <math.h>

enum { BLOCK = 512 };

#define MAP(To, From, expression)                                                                  \
    for (int i = 0; i < count; i++) {                                                              \
        const From x = ((const From *)from)[i];                                                    \
        ((To *)to)[i] = (To)(expression);                                                          \
    }                                                                                              \
    return

/* Adding the number just below a half rounds halves away from zero, and nothing else wrongly. */
#define FROM_REAL(To, Real, least, greatest, almost_half)                                          \
    MAP(To, Real,                                                                                  \
        x >= (Real)(greatest) ? (greatest)                                                         \
        : x > (Real)(least)   ? (To)(x + (x < 0 ? -(almost_half) : (almost_half)))                 \
        : isnan(x)            ? 0                                                                  \
                              : (least))

#define NON_INTEGER_CASES(From)                                                                    \
    case STK_FLOAT16:                                                                              \
        MAP(uint16_t, From, stk_float_to_half((float)x));                                          \
    case STK_FLOAT32:                                                                              \
        MAP(float, From, x);                                                                       \
    case STK_FLOAT64:                                                                              \
        MAP(double, From, x);                                                                      \
    default:                                                                                       \
        MAP(uint8_t, From, fabs((double)x) >= 0.5)

#define DEFINE_NARROW(name, From, INTEGER_CASE)                                                    \
    static void name(void *restrict to, stk_type type, const void *restrict from, int count)       \
    {                                                                                              \
        switch (type) {                                                                            \
            STK_EACH_INTEGER_TYPE(INTEGER_CASE)                                                    \
            NON_INTEGER_CASES(From);                                                               \
        }                                                                                          \
    }

#define FLOAT_CASE(tag, To, least, greatest)                                                       \
    case tag:                                                                                      \
        FROM_REAL(To, float, least, greatest, 0x1.fffffep-2f);
#define DOUBLE_CASE(tag, To, least, greatest)                                                      \
    case tag:                                                                                      \
        FROM_REAL(To, double, least, greatest, 0x1.fffffffffffffp-2);
#define SIGNED_CASE(tag, To, least, greatest)                                                      \
    case tag:                                                                                      \
        MAP(To, int64_t,                                                                           \
            x <= (least)                         ? (least)                                         \
            : x > 0 && (uint64_t)x >= (greatest) ? (greatest)                                      \
                                                 : (To)x);
#define UNSIGNED_CASE(tag, To, least, greatest)                                                    \
    case tag:                                                                                      \
        MAP(To, uint64_t, x >= (greatest) ? (greatest) : x);

DEFINE_NARROW(from_floats, float, FLOAT_CASE)
DEFINE_NARROW(from_doubles, double, DOUBLE_CASE)
DEFINE_NARROW(from_signed, int64_t, SIGNED_CASE)
DEFINE_NARROW(from_unsigned, uint64_t, UNSIGNED_CASE)

/* To int64 from 32-bit integers, and to float from anything smaller. */
static void widen(void *restrict to, const void *restrict from, stk_type type, int count)
{
    /* clang-format off */
    switch (type) {
    case STK_INT32: MAP(int64_t, int32_t, x);
    case STK_UINT32: MAP(int64_t, uint32_t, x);
    case STK_UINT8: MAP(float, uint8_t, x);
    case STK_INT8: MAP(float, int8_t, x);
    case STK_UINT16: MAP(float, uint16_t, x);
    case STK_INT16: MAP(float, int16_t, x);
    case STK_FLOAT16: MAP(float, uint16_t, stk_half_to_float(x));
    default: MAP(float, uint8_t, x != 0);
    }
    /* clang-format on */
}

static void convert_block(void *to, stk_type to_type, const void *from, stk_type type, int count)
{
    if (type == STK_FLOAT32) {
        from_floats(to, to_type, from, count);
    } else if (type == STK_FLOAT64) {
        from_doubles(to, to_type, from, count);
    } else if (type == STK_INT64) {
        from_signed(to, to_type, from, count);
    } else if (type == STK_UINT64) {
        from_unsigned(to, to_type, from, count);
    } else if (type == STK_INT32 || type == STK_UINT32) {
        int64_t wide[BLOCK];
        widen(wide, from, type, count);
        from_signed(to, to_type, wide, count);
    } else if (to_type == STK_FLOAT32) {
        widen(to, from, type, count);
    } else {
        float wide[BLOCK];
        widen(wide, from, type, count);
        from_floats(to, to_type, wide, count);
    }
}

void stk_convert(void *to, stk_type to_type, const void *from, stk_type from_type, int64_t count)
{
    const int64_t to_size = (int64_t)stk_type_size(to_type);
    const int64_t from_size = (int64_t)stk_type_size(from_type);

    if (to_type == from_type && count > 0) {
        memcpy(to, from, (size_t)(count * to_size));
        return;
    }
    for (int64_t done = 0; done < count; done += BLOCK)
        convert_block((char *)to + done * to_size, to_type, (const char *)from + done * from_size,
                      from_type, (int)STK_MIN(count - done, BLOCK));
}

double stk_number_at(const stk_tensor *numbers, int64_t index)
{
    double number = 0;

    if (numbers->type == STK_FLOAT32)
        return ((const float *)numbers->data)[index];
    if (numbers->type == STK_INT32)
        return ((const int32_t *)numbers->data)[index];
    const char *element =
        (const char *)numbers->data + (size_t)index * stk_type_size(numbers->type);
    stk_convert(&number, STK_FLOAT64, element, numbers->type, 1);
    return number;
}
