#include "ops/decoders/rescale.h"

#include "base/arith.h"
#include "kernels/convert/convert.h"
#include "tensor/type.h"

enum { CHUNK = 3 * 256, FLOAT16_DIGITS = 11 };

static int value_bits(stk_type integer)
{
    return 8 * (int)stk_type_size(integer) - stk_type_is_signed_integer(integer);
}

bool stk_holds_samples(stk_type type, int bits)
{
    if (stk_type_is_float(type))
        return type != STK_FLOAT16 || bits <= FLOAT16_DIGITS;
    return bits <= value_bits(type);
}

void stk_rescale_samples(void *to, stk_type to_type, const void *from, stk_type from_type,
                         int64_t count, stk_color color)
{
    /* YCbCr's black and grey lie at 16/256 and 128/256 of the range at any depth, not at 16/255. */
    static const double ycbcr_zeros[] = {16. / 256, 128. / 256, 128. / 256};
    const double scale = stk_type_white(to_type) / stk_type_white(from_type);
    const double to_step = stk_type_is_float(to_type) ? 0 : 1;
    double offsets[3] = {0}, values[CHUNK];

    for (int c = 0; color == STK_YCBCR && c < 3; c++)
        offsets[c] = ycbcr_zeros[c] * (to_step - scale);
    for (int64_t done = 0; done < count; done += CHUNK) {
        const int64_t n = STK_MIN(count - done, CHUNK);

        stk_convert(values, STK_FLOAT64,
                    (const char *)from + (size_t)done * stk_type_size(from_type), from_type, n);
        for (int64_t i = 0; i < n; i++)
            values[i] = values[i] * scale + offsets[i % 3];
        stk_convert((char *)to + (size_t)done * stk_type_size(to_type), to_type, values,
                    STK_FLOAT64, n);
    }
}
