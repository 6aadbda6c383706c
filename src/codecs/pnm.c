/* PBM, PGM and PPM files: P1 to P3 in text, P4 to P6 in binary. Samples are stretched from the
 * header's maximum to the whole range of 8 bits, or of 16 if it is above 255. */
#include "base/arith.h"
#include "base/error.h"
#include "codecs/codec.h"
#include "codecs/packed.h"

#include <math.h>

typedef struct {
    stk_encoded_image image;
    const uint8_t *at, *end;
    bool is_text, is_bitmap, gives_labels;
    int64_t maximum;
} reader;

static bool is_space(uint8_t c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static bool is_digit(uint8_t c)
{
    return c >= '0' && c <= '9';
}

static bool probe(const uint8_t *bytes, size_t size)
{
    return size >= 3 && bytes[0] == 'P' && bytes[1] >= '1' && bytes[1] <= '6' &&
           (is_space(bytes[2]) || bytes[2] == '#');
}

static void skip_comment(reader *r)
{
    if (r->at < r->end && *r->at == '#')
        while (r->at < r->end && *r->at != '\n' && *r->at != '\r')
            r->at++;
}

/* Moves to the next number. False if the file ends first. */
static bool find_number(reader *r)
{
    for (skip_comment(r); r->at < r->end && is_space(*r->at); skip_comment(r))
        r->at++;
    return r->at < r->end;
}

static stk_status read_number(reader *r, bool is_one_digit, int64_t low, int64_t high,
                              int64_t *number)
{
    const uint8_t *start = r->at, *end = is_one_digit ? start + 1 : r->end;

    for (*number = 0; r->at < end && is_digit(*r->at) && *number <= high; r->at++)
        *number = *number * 10 + (*r->at - '0');
    if (r->at > start && *number >= low && *number <= high)
        return STK_OK;
    return stk_fail_damaged(&r->image, "expected a number from %d to %d at offset %td", (int)low,
                            (int)high, start - r->image.bytes);
}

static stk_status read_field(reader *r, int64_t high, int64_t *number)
{
    if (!find_number(r))
        return stk_fail_cut_short(&r->image);
    STK_TRY(read_number(r, false, 1, high, number));
    skip_comment(r);
    if (r->at == r->end)
        return stk_fail_cut_short(&r->image);
    return is_space(*r->at++) ? STK_OK : stk_fail_damaged(&r->image, "its header is malformed");
}

/* Leaves the reader at the first sample. */
static stk_status open_file(reader *r, const stk_encoded_image *image)
{
    const int kind = image->bytes[1] - '1';
    *r = (reader){.image = *image,
                  .at = image->bytes + 2,
                  .end = image->bytes + image->size,
                  .is_text = kind < 3,
                  .is_bitmap = kind % 3 == 0,
                  .maximum = 1};

    STK_TRY(read_field(r, INT32_MAX, &r->image.width));
    STK_TRY(read_field(r, INT32_MAX, &r->image.height));
    if (!r->is_bitmap)
        STK_TRY(read_field(r, UINT16_MAX, &r->maximum));
    r->image.channels = kind % 3 == 2 ? 3 : 1;
    r->image.is_deep = r->maximum > UINT8_MAX;
    return STK_OK;
}

/* Stores a sample in a row of the window, as binary files with the usual maximum have it. */
static void set_sample(const reader *r, uint8_t *row, int64_t i, int64_t stored)
{
    const int64_t white = stk_white_level(r->image.is_deep);
    int64_t value = STK_MIN(stored, r->maximum);

    if (r->is_bitmap)
        value = value ? 0 : white;
    else if (r->maximum != white && !r->gives_labels)
        value = lrint((double)value / (double)r->maximum * (double)white);
    if (r->image.is_deep)
        row[2 * i] = (uint8_t)(value >> 8);
    row[r->image.is_deep ? 2 * i + 1 : i] = (uint8_t)value;
}

static stk_pixel_format format_of(const reader *r)
{
    return (stk_pixel_format){r->image.channels, r->image.is_deep, .is_big_endian = true};
}

/* Every number is read, as only that shows whether the file is whole. */
static stk_status read_text(reader *r, stk_decoding *window, uint8_t *row)
{
    const int64_t first = window->left * r->image.channels;
    const int64_t count = window->width * r->image.channels;

    for (int64_t y = 0; y < r->image.height; y++) {
        for (int64_t i = -first; i < r->image.width * r->image.channels - first; i++) {
            int64_t value;
            if (!find_number(r))
                return stk_end_early(window);
            STK_TRY(read_number(r, r->is_bitmap, 0, r->maximum, &value));
            if (i >= 0 && i < count)
                set_sample(r, row, i, value);
        }
        stk_put_pixels(window, y, window->left, window->width, row, format_of(r));
    }
    return STK_OK;
}

static stk_status read_binary(const reader *r, stk_decoding *window, uint8_t *row)
{
    const int bits = r->is_bitmap ? 1 : 8 << r->image.is_deep;
    const int64_t stride = stk_ceil_div(r->image.width * r->image.channels * bits, 8);
    const int64_t size = r->end - r->at, first = window->left * r->image.channels;
    const int64_t end = window->top + window->height;

    for (int64_t y = window->top; y < end && (y + 1) * stride <= size; y++) {
        const uint8_t *stored = r->at + y * stride;
        if (r->maximum == stk_white_level(r->image.is_deep)) {
            stk_put_row(window, y, stored, format_of(r));
            continue;
        }
        for (int64_t i = 0; i < window->width * r->image.channels; i++)
            set_sample(r, row, i, stk_packed_sample(stored, first + i, bits));
        stk_put_pixels(window, y, window->left, window->width, row, format_of(r));
    }
    return size < r->image.height * stride ? stk_end_early(window) : STK_OK;
}

static stk_status read_header(stk_encoded_image *image)
{
    reader r;
    STK_TRY(open_file(&r, image));
    *image = r.image;
    return STK_OK;
}

static stk_status decode(stk_decoding *window)
{
    reader r;
    STK_TRY(open_file(&r, window->image));
    r.gives_labels = window->gives_labels;
    uint8_t *row = stk_window_scratch(window, (size_t)window->width * 3 * sizeof(uint16_t));
    if (!row)
        return STK_ERROR_MEMORY;
    return r.is_text ? read_text(&r, window, row) : read_binary(&r, window, row);
}

const stk_codec stk_codec_pnm = {
    .name = "PNM",
    .probe = probe,
    .read_header = read_header,
    .decode = decode,
};
