/* The general warp, for any types and coordinates. It works in double precision. */
#include "kernels/warp/warp.h"

#include "kernels/common/half.h"
#include "kernels/convert/convert.h"
#include "kernels/warp/bytes.h"
#include "kernels/warp/taps.h"
#include "tensor/type.h"

#include <string.h>

enum { BLOCK = 512 };

/* Results on their way to the output's type. */
typedef struct {
    char *to;
    stk_type type;
    int count;
    double values[BLOCK];
} sink;

static void flush(sink *out)
{
    stk_convert(out->to, out->type, out->values, STK_FLOAT64, out->count);
    out->to += (size_t)out->count * stk_type_size(out->type);
    out->count = 0;
}

/* Defines a function that makes one row. `value` is that of an `element` of the input. */
#define DEFINE_BLEND(name, Element, value)                                                         \
    STK_SPECIALIZED void name##_pixel(const stk_warp *warp, const taps *t, sink *out)              \
    {                                                                                              \
        for (int64_t channel = 0; channel < warp->channels; channel++) {                           \
            double sum = t->filled;                                                                \
            for (int i = 0; i < t->count; i++) {                                                   \
                const Element element =                                                            \
                    ((const Element *)warp->in.data)[t->pixel[i] * warp->channels + channel];      \
                sum += t->weight[i] * (double)(value);                                             \
            }                                                                                      \
            out->values[out->count++] = sum;                                                       \
            if (out->count == BLOCK)                                                               \
                flush(out);                                                                        \
        }                                                                                          \
    }                                                                                              \
    static void name(const stk_warp *warp, int64_t y, int64_t z, sink *out)                        \
    {                                                                                              \
        for (int64_t x = 0; x < warp->out.extent[0]; x++) {                                        \
            taps four, any;                                                                        \
            if (warp->linear && warp->ndim == 2 && find_four_taps(warp, x, y, &four)) {            \
                name##_pixel(warp, &four, out);                                                    \
            } else {                                                                               \
                find_taps(warp, x, y, z, &any);                                                    \
                name##_pixel(warp, &any, out);                                                     \
            }                                                                                      \
        }                                                                                          \
    }
#define DEFINE_INTEGER_BLEND(tag, Element, ...) DEFINE_BLEND(blend_##tag, Element, element)
#define LIST_INTEGER_BLEND(tag, ...) [tag] = blend_##tag,

STK_EACH_INTEGER_TYPE(DEFINE_INTEGER_BLEND)
DEFINE_BLEND(blend_halves, uint16_t, stk_half_to_float(element))
DEFINE_BLEND(blend_floats, float, element)
DEFINE_BLEND(blend_doubles, double, element)
DEFINE_BLEND(blend_bools, uint8_t, element != 0)

typedef void row_blender(const stk_warp *warp, int64_t y, int64_t z, sink *out);

static row_blender *const blends[STK_TYPE_COUNT] = {[STK_FLOAT16] = blend_halves,
                                                    [STK_FLOAT32] = blend_floats,
                                                    [STK_FLOAT64] = blend_doubles,
                                                    [STK_BOOL] = blend_bools,
                                                    STK_EACH_INTEGER_TYPE(LIST_INTEGER_BLEND)};

static void blend_pixels(const stk_warp *warp)
{
    const int64_t *extent = warp->out.extent;
    sink out = {.to = warp->out.data, .type = warp->out.type};

    for (int64_t z = 0; z < extent[2]; z++)
        for (int64_t y = 0; y < extent[1]; y++)
            blends[warp->in.type](warp, y, z, &out);
    flush(&out);
}

/* Nearest neighbour within one type keeps every bit. */
static void copy_pixels(const stk_warp *warp)
{
    const int64_t *extent = warp->out.extent;
    const size_t size = stk_type_size(warp->in.type), bytes = size * (size_t)warp->channels;
    char *to = warp->out.data;
    uint64_t fill;

    stk_convert(&fill, warp->in.type, &warp->fill, STK_FLOAT64, 1);
    for (int64_t z = 0; z < extent[2]; z++) {
        for (int64_t y = 0; y < extent[1]; y++) {
            for (int64_t x = 0; x < extent[0]; x++, to += bytes) {
                const int64_t pixel = nearest_pixel(warp, x, y, z);

                if (pixel != OUTSIDE)
                    memcpy(to, (const char *)warp->in.data + (size_t)pixel * bytes, bytes);
                else
                    for (size_t done = 0; done < bytes; done += size)
                        memcpy(to + done, &fill, size);
            }
        }
    }
}

void stk_warp_with(stk_simd level, const stk_warp *warp)
{
    if (stk_warp_suits_bytes(warp))
        stk_warp_bytes(level, warp);
    else if (!warp->linear && warp->in.type == warp->out.type)
        copy_pixels(warp);
    else
        blend_pixels(warp);
}
