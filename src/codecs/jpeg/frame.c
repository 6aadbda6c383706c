#include "codecs/jpeg/frame.h"

#include "base/arith.h"
#include "codecs/codec.h"
#include "codecs/jpeg/markers.h"

enum { TABLE_SLOTS = 4, CODE_LENGTHS = 16, ADOBE_YCBCR = 1 };

/* What follows a marker and its length. */
typedef struct {
    const uint8_t *at;
    int size;
} segment;

/* What the segments before the scan have said. */
typedef struct {
    const uint8_t *quantizers[TABLE_SLOTS]; /* at the byte that gives their width */
    const uint8_t *huffman[2][TABLE_SLOTS];
    segment frame;
    int restart_interval;
    bool has_other_colors;
} header;

static bool note_quantizers(header *h, segment s)
{
    for (int size; s.size > 0; s.at += size, s.size -= size) {
        const int wide = s.at[0] >> 4, slot = s.at[0] & 15;
        size = 1 + 64 * (1 + wide);
        if (wide > 1 || slot >= TABLE_SLOTS || size > s.size)
            return false;
        h->quantizers[slot] = s.at;
    }
    return true;
}

static bool note_huffman_tables(header *h, segment s)
{
    for (int size; s.size > CODE_LENGTHS; s.at += size, s.size -= size) {
        const int kind = s.at[0] >> 4, slot = s.at[0] & 15;
        int symbols = 0;
        for (int length = 1; length <= CODE_LENGTHS; length++)
            symbols += s.at[length];
        size = 1 + CODE_LENGTHS + symbols;
        if (kind > 1 || slot >= TABLE_SLOTS || symbols > 256 || size > s.size)
            return false;
        h->huffman[kind][slot] = s.at + 1;
    }
    return s.size == 0;
}

static bool note_segment(header *h, int marker, segment s)
{
    switch (marker) {
    case STK_JPEG_SOF0:
    case STK_JPEG_SOF1:
        if (h->frame.at)
            return false;
        h->frame = s;
        return true;
    case STK_JPEG_DQT:
        return note_quantizers(h, s);
    case STK_JPEG_DHT:
        return note_huffman_tables(h, s);
    case STK_JPEG_DRI:
        if (s.size != 2)
            return false;
        h->restart_interval = stk_jpeg_u16(s.at);
        return true;
    case STK_JPEG_APP14:
        if (s.size >= 12 && STK_HAS_MAGIC(s.at, (size_t)s.size, 0, "Adobe"))
            h->has_other_colors |= s.at[11] != ADOBE_YCBCR;
        return true;
    default:
        return (marker >= STK_JPEG_APP0 && marker <= STK_JPEG_APP15) || marker == STK_JPEG_COM;
    }
}

/* `declared` is the component's entry in the frame header, and `scanned` that in the scan's. */
static bool find_tables(stk_jpeg_component *component, const header *h, const uint8_t *declared,
                        const uint8_t *scanned)
{
    const int dc = scanned[1] >> 4, ac = scanned[1] & 15, slot = declared[2];

    if (scanned[0] != declared[0] || dc >= TABLE_SLOTS || ac >= TABLE_SLOTS ||
        slot >= TABLE_SLOTS || !h->quantizers[slot])
        return false;
    const uint8_t *values = h->quantizers[slot] + 1;
    const bool wide = values[-1] >> 4;
    for (int k = 0; k < 64; k++)
        component->quantizers[k] = (uint16_t)(wide ? stk_jpeg_u16(values + 2 * k) : values[k]);
    component->dc_table = h->huffman[0][dc];
    component->ac_table = h->huffman[1][ac];
    return component->dc_table && component->ac_table;
}

/* Each component has three bytes: its name, its sampling factors and its quantisers' slot. */
static bool lay_out_mcus(stk_jpeg_frame *frame, const header *h, const uint8_t *components)
{
    const int across = components[1] >> 4, down = components[1] & 15;

    if (across < 1 || across > 2 || down < 1 || down > 2)
        return false;
    frame->luma_across = frame->luma_down = 1;
    if (frame->component_count == 3) {
        const uint8_t *cb = components + 3, *cr = components + 6;
        const bool named_well = components[0] < cb[0] && cb[0] < cr[0]; /* so not "RGB" */
        if (!named_well || h->has_other_colors || cb[1] != 0x11 || cr[1] != 0x11)
            return false;
        frame->luma_across = across;
        frame->luma_down = down;
    }
    frame->mcu_blocks = frame->luma_across * frame->luma_down + frame->component_count - 1;
    frame->mcu_columns = (int)stk_ceil_div(frame->width, 8 * frame->luma_across);
    frame->mcu_rows = (int)stk_ceil_div(frame->height, 8 * frame->luma_down);
    return frame->luma_across == 1 || frame->width > 4; /* libjpeg upsamples those otherwise */
}

static bool describe(stk_jpeg_frame *frame, const header *h, segment scan)
{
    static const uint8_t all_coefficients[] = {0, 63, 0};
    const uint8_t *declared = h->frame.at;

    if (h->frame.size < 6 || declared[0] != 8)
        return false;
    const int count = declared[5];
    if ((count != 1 && count != 3) || h->frame.size != 6 + 3 * count ||
        scan.size != 4 + 2 * count || scan.at[0] != count ||
        memcmp(scan.at + 1 + 2 * count, all_coefficients, sizeof all_coefficients) != 0)
        return false;
    frame->height = stk_jpeg_u16(declared + 1);
    frame->width = stk_jpeg_u16(declared + 3);
    frame->component_count = count;
    frame->restart_interval = h->restart_interval;
    for (int c = 0; c < count; c++)
        if (!find_tables(&frame->components[c], h, declared + 6 + 3 * c, scan.at + 1 + 2 * c))
            return false;
    return lay_out_mcus(frame, h, declared + 6);
}

bool stk_jpeg_read_frame(stk_jpeg_frame *frame, const stk_encoded_image *image)
{
    const uint8_t *at = image->bytes + 2, *end = image->bytes + image->size;
    header h = {0};

    while (end - at >= 4 && at[0] == 0xff) {
        const int marker = at[1];
        const segment s = {at + 4, stk_jpeg_u16(at + 2) - 2};
        if (s.size < 0 || s.size > end - s.at)
            return false;
        at = s.at + s.size;
        if (marker == STK_JPEG_SOS) {
            *frame = (stk_jpeg_frame){.scan = at, .scan_size = (size_t)(end - at)};
            return describe(frame, &h, s) && frame->height == image->height &&
                   frame->width == image->width &&
                   STK_MAX(frame->height, frame->width) <= STK_JPEG_MAX_EXTENT;
        }
        if (!note_segment(&h, marker, s))
            return false;
    }
    return false;
}

/* No code may be all ones, and a DC symbol is a number of bits. */
static bool is_valid_table(const uint8_t *table, bool is_dc)
{
    int next_code = 0, symbols = 0;

    for (int length = 1; length <= CODE_LENGTHS; length++) {
        next_code = 2 * next_code + table[length - 1];
        symbols += table[length - 1];
        if (next_code >= 1 << length)
            return false;
    }
    for (int i = 0; is_dc && i < symbols; i++)
        if (table[CODE_LENGTHS + i] > 15)
            return false;
    return true;
}

bool stk_jpeg_is_intact(const stk_jpeg_frame *frame)
{
    const uint8_t *at = frame->scan, *last = frame->scan + frame->scan_size - 1;

    for (int c = 0; c < frame->component_count; c++)
        if (!is_valid_table(frame->components[c].dc_table, true) ||
            !is_valid_table(frame->components[c].ac_table, false))
            return false;
    for (; at < last && (at = memchr(at, 0xff, (size_t)(last - at))); at += 2)
        if (at[1] != 0 && (at[1] < STK_JPEG_RST0 || at[1] >= STK_JPEG_SOI))
            return at[1] == STK_JPEG_EOI;
    return false;
}

static int mcu_at(int64_t pixel, int extent, int factor)
{
    return (int)STK_CLAMP(pixel, 0, extent - 1) / (8 * factor);
}

stk_jpeg_area stk_jpeg_area_of(const stk_jpeg_frame *frame, const stk_decoding *window)
{
    const int down = frame->luma_down, across = frame->luma_across;
    const int top = mcu_at(window->top - (down - 1), frame->height, down);
    const int left = mcu_at(window->left - (across - 1), frame->width, across);
    const int bottom = mcu_at(window->top + window->height - 1 + (down - 1), frame->height, down);
    const int right = mcu_at(window->left + window->width - 1 + (across - 1), frame->width, across);

    return (stk_jpeg_area){top, left, bottom - top + 1, right - left + 1};
}
