#include "codecs/jpeg/unstuff.h"

#include "codecs/codec.h"
#include "codecs/jpeg/markers.h"
#include "kernels/jpeg/huffman.h"

/* Copies up to the next marker, and gives its place, or NULL if there is none. */
static const uint8_t *copy_to_marker(stk_jpeg_bits *bits, const uint8_t *from, const uint8_t *end)
{
    for (const uint8_t *found; end - from > 1; from = found + 2) {
        if (!(found = memchr(from, 0xff, (size_t)(end - from - 1))))
            break;
        memcpy(bits->data + bits->size, from, (size_t)(found - from + 1));
        bits->size += (size_t)(found - from);
        if (found[1] != 0)
            return found;
        bits->size++;
    }
    return NULL;
}

bool stk_jpeg_unstuff(stk_jpeg_bits *bits, const stk_jpeg_frame *frame, const stk_decoding *window)
{
    const int interval = frame->restart_interval;
    const size_t restarts =
        interval ? (size_t)((frame->mcu_rows * frame->mcu_columns - 1) / interval) : 0;
    const uint8_t *at = frame->scan, *end = at + frame->scan_size;

    if (restarts > frame->scan_size)
        return false;
    bits->size = 0;
    bits->data = stk_window_scratch(window, frame->scan_size + STK_HUFFMAN_PADDING);
    bits->restarts = stk_window_scratch(window, (restarts + 1) * sizeof *bits->restarts);
    if (!bits->data || !bits->restarts)
        return false;
    for (size_t i = 0; i <= restarts; i++, at += 2) {
        const size_t expected = i < restarts ? STK_JPEG_RST0 + i % 8 : STK_JPEG_EOI;
        if (!(at = copy_to_marker(bits, at, end)) || at[1] != expected)
            return false;
        bits->restarts[i] = bits->size;
    }
    memset(bits->data + bits->size, 0, STK_HUFFMAN_PADDING);
    return true;
}
