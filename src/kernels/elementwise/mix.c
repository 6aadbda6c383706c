#include "kernels/elementwise/mix.h"

#include "base/arith.h"
#include "kernels/convert/convert.h"

typedef struct {
    float a, b;
} weights;

static void mix_bytes(uint8_t *restrict to, const uint8_t *a, const uint8_t *b, int64_t count,
                      weights w)
{
    for (int64_t i = 0; i < count; i++)
        to[i] = (uint8_t)(int32_t)(w.a * (float)a[i] + w.b * (float)b[i] + 0.5f);
}

static void mix_floats(float *restrict to, const float *a, const float *b, int64_t count, weights w)
{
    for (int64_t i = 0; i < count; i++)
        to[i] = w.a * a[i] + w.b * b[i];
}

static void mix_halves(uint16_t *to, const uint16_t *a, const uint16_t *b, int64_t count, weights w)
{
    enum { CHUNK = 512 };
    float wide_a[CHUNK], wide_b[CHUNK], mixed[CHUNK];

    for (int64_t done = 0; done < count; done += CHUNK) {
        const int64_t length = STK_MIN(count - done, CHUNK);

        stk_convert(wide_a, STK_FLOAT32, a + done, STK_FLOAT16, length);
        stk_convert(wide_b, STK_FLOAT32, b + done, STK_FLOAT16, length);
        mix_floats(mixed, wide_a, wide_b, length, w);
        stk_convert(to + done, STK_FLOAT16, mixed, STK_FLOAT32, length);
    }
}

void stk_mix(void *to, const void *a, const void *b, stk_type type, int64_t count, double weight)
{
    const weights w = {(float)weight, (float)(1 - weight)};

    if (type == STK_UINT8)
        mix_bytes(to, a, b, count, w);
    else if (type == STK_FLOAT16)
        mix_halves(to, a, b, count, w);
    else
        mix_floats(to, a, b, count, w);
}
