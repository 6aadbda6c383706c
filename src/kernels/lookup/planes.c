#include "kernels/lookup/planes.h"

#include "os/simd.h"

#include <string.h>

enum { LEVELS = 256 };

STK_SPECIALIZED void map_row(char *restrict to, const uint8_t *restrict from, int64_t step,
                             int64_t count, const char *restrict table, size_t size)
{
#pragma GCC unroll 8
    for (int64_t x = 0; x < count; x++)
        memcpy(to + (size_t)x * size, table + from[x * step] * size, size);
}

STK_SPECIALIZED void map_image(const stk_tensor *out, const stk_tensor *in, const char *tables,
                               size_t size)
{
    const int64_t step = in->strides[1], width = in->shape[1];

    for (int64_t y = 0; y < in->shape[0]; y++) {
        for (int64_t c = 0; c < in->shape[2]; c++) {
            char *to = (char *)out->data + c * out->strides[0] + y * out->strides[1];
            const uint8_t *from = (uint8_t *)in->data + y * in->strides[0] + c * in->strides[2];
            const char *table = tables + (size_t)c * LEVELS * size;

            if (step == 3)
                map_row(to, from, 3, width, table, size);
            else if (step == -3)
                map_row(to, from, -3, width, table, size);
            else
                map_row(to, from, step, width, table, size);
        }
    }
}

void stk_look_up_planes(const stk_tensor *out, const stk_tensor *in, const void *tables)
{
    const size_t size = stk_type_size(out->type);

    if (size == 4)
        map_image(out, in, tables, 4);
    else if (size == 2)
        map_image(out, in, tables, 2);
    else if (size == 1)
        map_image(out, in, tables, 1);
    else
        map_image(out, in, tables, 8);
}
