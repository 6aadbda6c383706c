/* Lets the painter link without a header parser, whose own definition takes precedence. */
#include "base/arith.h"
#include "codecs/jpeg/frame.h"

static int mcu_at(int64_t pixel, int extent, int factor)
{
    return (int)STK_CLAMP(pixel, 0, extent - 1) / (8 * factor);
}

__attribute__((weak)) stk_jpeg_area stk_jpeg_area_of(const stk_jpeg_frame *frame,
                                                     const stk_decoding *window)
{
    const int down = frame->luma_down, across = frame->luma_across;
    const int top = mcu_at(window->top - (down - 1), frame->height, down);
    const int left = mcu_at(window->left - (across - 1), frame->width, across);
    const int bottom = mcu_at(window->top + window->height + down - 2, frame->height, down);
    const int right = mcu_at(window->left + window->width + across - 2, frame->width, across);

    return (stk_jpeg_area){top, left, bottom - top + 1, right - left + 1};
}
