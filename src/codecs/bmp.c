/* BMP files, with any header from OS/2's first to Windows' fifth. */
#include "base/arith.h"
#include "base/error.h"
#include "base/little_endian.h"
#include "codecs/codec.h"
#include "codecs/packed.h"
#include "codecs/palette.h"

#include <inttypes.h>
#include <stdlib.h>

enum { FILE_HEADER = 14, CORE_HEADER = 12, INFO_HEADER = 40, ALPHA_HEADER = 56, V5_HEADER = 124 };
enum { OS2_HEADER = 64 }; /* whose compressions 3 and up are not those of Windows */
enum { PLAIN = 0, RLE8 = 1, RLE4 = 2, BIT_FIELDS = 3, ALPHA_BIT_FIELDS = 6 };
enum { END_OF_ROW, END_OF_IMAGE, JUMP }; /* what follows a run of length 0 */

typedef struct {
    stk_encoded_image image;
    uint32_t header_size, bits, compression;
    bool is_top_down;
    size_t headers_end, pixels_start;
    uint32_t masks[4];
    stk_palette palette;
} reader;

static bool probe(const uint8_t *bytes, size_t size)
{
    if (size < FILE_HEADER + 4 || !STK_HAS_MAGIC(bytes, size, 0, "BM"))
        return false;
    const uint32_t header_size = (uint32_t)stk_little_endian(bytes + FILE_HEADER, 4);
    return header_size >= CORE_HEADER && header_size <= V5_HEADER && header_size % 4 == 0;
}

/* Fields that a short header lacks are 0. */
static uint32_t field(const reader *r, size_t offset, int bytes)
{
    const size_t at = FILE_HEADER + offset;
    return at < r->headers_end ? (uint32_t)stk_little_endian(r->image.bytes + at, bytes) : 0;
}

static bool has_masks(const reader *r)
{
    return r->compression == BIT_FIELDS || r->compression == ALPHA_BIT_FIELDS;
}

static bool has_runs(const reader *r)
{
    return r->compression == RLE8 || r->compression == RLE4;
}

static bool is_known_encoding(const reader *r)
{
    if (has_runs(r))
        return r->bits == (r->compression == RLE8 ? 8 : 4);
    if (r->bits == 16 || r->bits == 24 || r->bits == 32)
        return r->compression == PLAIN || (has_masks(r) && r->header_size != OS2_HEADER);
    return r->compression == PLAIN && r->bits > 0 && 8 % r->bits == 0;
}

static stk_status read_geometry(reader *r)
{
    const bool is_core = r->header_size == CORE_HEADER;
    const int64_t height = (int32_t)(is_core ? field(r, 6, 2) : field(r, 8, 4));

    r->image.width = (int32_t)field(r, 4, is_core ? 2 : 4);
    r->image.height = llabs(height);
    r->is_top_down = height < 0;
    r->bits = field(r, is_core ? 10 : 14, 2);
    r->compression = field(r, 16, 4);
    if (r->image.width <= 0 || height == 0)
        return stk_fail_damaged(&r->image, "its size is %" PRId64 "x%" PRId64, r->image.width,
                                r->image.height);
    if (!is_known_encoding(r))
        return stk_fail_damaged(&r->image,
                                "there is no support for compression %u with %u bits per pixel",
                                r->compression, r->bits);
    return STK_OK;
}

static stk_status read_masks(reader *r)
{
    const int bits = r->bits == 16 ? 5 : 8;
    for (int c = 0; c < 3; c++)
        r->masks[c] = ((1u << bits) - 1) << bits * (2 - c);
    if (!has_masks(r))
        return STK_OK;

    /* They follow the header, unless it is long enough to hold them. */
    const int count = r->compression == ALPHA_BIT_FIELDS || r->header_size >= ALPHA_HEADER ? 4 : 3;
    r->headers_end = FILE_HEADER + STK_MAX(r->header_size, INFO_HEADER + 4u * count);
    if (r->headers_end > r->image.size)
        return stk_fail_cut_short(&r->image);
    for (int c = 0; c < count; c++)
        r->masks[c] = field(r, INFO_HEADER + 4u * c, 4);
    if (!(r->masks[0] | r->masks[1] | r->masks[2]))
        return stk_fail_damaged(&r->image, "its bit fields are empty");
    r->image.channels = r->masks[3] ? 4 : 3;
    return STK_OK;
}

static stk_status read_palette(reader *r)
{
    const size_t entry_size = r->header_size == CORE_HEADER ? 3 : 4;
    const uint32_t stated = field(r, 32, 4), most = 1u << r->bits;
    size_t count = stated ? STK_MIN(stated, most) : most;

    if (r->pixels_start > r->headers_end)
        count = STK_MIN(count, (r->pixels_start - r->headers_end) / entry_size);
    if (count * entry_size > r->image.size - r->headers_end)
        return stk_fail_cut_short(&r->image);
    stk_clear_palette(&r->palette);
    for (size_t i = 0; i < count; i++, r->headers_end += entry_size)
        for (int c = 0; c < 3; c++)
            r->palette.colors[i][c] = r->image.bytes[r->headers_end + 2 - c];

    /* The format has no other way to store grey, or black and white. */
    bool is_gray = count >= 2;
    for (size_t i = 0; i < count; i++)
        for (int c = 0; c < 3; c++)
            is_gray &= r->palette.colors[i][c] == (count == 2 ? 255 * i : i);
    r->image.channels = is_gray ? 1 : 3;
    r->image.has_palette = true;
    return STK_OK;
}

static stk_status open_file(reader *r, const stk_encoded_image *image)
{
    *r = (reader){.image = *image,
                  .header_size = (uint32_t)stk_little_endian(image->bytes + FILE_HEADER, 4),
                  .pixels_start = (uint32_t)stk_little_endian(image->bytes + 10, 4)};
    r->image.channels = 3;
    r->headers_end = FILE_HEADER + r->header_size;
    if (r->headers_end > image->size)
        return stk_fail_cut_short(image);

    STK_TRY(read_geometry(r));
    STK_TRY(r->bits <= 8 ? read_palette(r) : read_masks(r));
    /* Some writers leave the palette out of this offset, or leave it at 0. */
    r->pixels_start = STK_CLAMP(r->pixels_start, r->headers_end, image->size);
    return STK_OK;
}

/* Which stored row holds row `y` of the window. */
static int64_t stored_row(const reader *r, const stk_decoding *window, int64_t y)
{
    return r->is_top_down ? window->top + y : r->image.height - 1 - window->top - y;
}

static void unpack_field(uint8_t *to, int step, const uint8_t *from, int bytes, uint32_t mask,
                         int64_t count)
{
    const int shift = mask ? __builtin_ctz(mask) : 0;
    const uint64_t maximum = STK_MAX(mask >> shift, 1);

    if (maximum == UINT8_MAX && shift % 8 == 0 && shift < 8 * bytes) {
        for (int64_t x = 0; x < count; x++)
            to[x * step] = from[x * bytes + shift / 8];
        return;
    }
    for (int64_t x = 0; x < count; x++) {
        const uint64_t value = (stk_little_endian(from + x * bytes, bytes) & mask) >> shift;
        to[x * step] = (uint8_t)(value * UINT8_MAX / maximum);
    }
}

static void put_row(const reader *r, const stk_decoding *window, int64_t y, const uint8_t *row)
{
    stk_put_pixels(window, window->top + y, window->left, window->width, row,
                   r->image.has_palette ? stk_indices_into(&r->palette)
                                        : (stk_pixel_format){.channels = r->image.channels});
}

static void unpack_row(const reader *r, const stk_decoding *window, int64_t y,
                       const uint8_t *stored, uint8_t *row)
{
    const int bits = (int)r->bits, channels = r->image.channels;

    if (bits == 8) {
        put_row(r, window, y, stored + window->left);
        return;
    }
    if (bits < 8) {
        for (int64_t x = 0; x < window->width; x++)
            row[x] = (uint8_t)stk_packed_sample(stored, window->left + x, bits);
        put_row(r, window, y, row);
        return;
    }
    for (int c = 0; c < channels; c++)
        unpack_field(row + c, channels, stored + window->left * bits / 8, bits / 8, r->masks[c],
                     window->width);
    put_row(r, window, y, row);
}

static stk_status read_rows(const reader *r, stk_decoding *window)
{
    const int64_t row_bytes = stk_ceil_div(r->image.width * r->bits, 8);
    const int64_t stride = (int64_t)stk_align_up((size_t)row_bytes, 4);
    /* How far in a row may start. The last need not be padded. */
    const int64_t last_start = (int64_t)(r->image.size - r->pixels_start) - row_bytes;
    if ((r->image.height - 1) * stride > last_start)
        STK_TRY(stk_end_early(window));

    uint8_t *row = stk_window_scratch(window, (size_t)window->width * 4);
    if (!row)
        return STK_ERROR_MEMORY;
    for (int64_t y = 0; y < window->height; y++) {
        const int64_t start = stored_row(r, window, y) * stride;
        if (start <= last_start)
            unpack_row(r, window, y, r->image.bytes + r->pixels_start + start, row);
    }
    return STK_OK;
}

/* The indices of the window, in the order of the stored rows, and where the next run goes. */
typedef struct {
    uint8_t *indices;
    int64_t height, width;
    int64_t y, x; /* from the window's corner */
    int bits;
} canvas;

/* Draws `count` indices, which start over after `period` of them. */
static void draw_run(canvas *c, const uint8_t *stored, int count, int period)
{
    if (c->y >= 0 && c->y < c->height)
        for (int64_t i = STK_MAX(-c->x, 0); i < STK_MIN(count, c->width - c->x); i++)
            c->indices[c->y * c->width + c->x + i] =
                (uint8_t)stk_packed_sample(stored, i % period, c->bits);
    c->x += count;
}

/* A code above JUMP counts indices that are stored as they are, and padded to an even size. */
static int64_t bytes_after_escape(int code, int bits)
{
    if (code > JUMP)
        return 2 * stk_ceil_div(code * bits, 16);
    return code == JUMP ? 2 : 0;
}

/* False if the file ends before the image does. */
static bool draw_runs(const reader *r, canvas *c)
{
    const uint8_t *at = r->image.bytes + r->pixels_start, *end = r->image.bytes + r->image.size;
    const int64_t first_x = c->x, last_y = c->y + r->image.height - 1;

    while (c->y < last_y || (c->y == last_y && c->x < first_x + r->image.width)) {
        if (end - at < 2)
            return false;
        const int count = at[0], code = at[1];
        const int64_t extra = count > 0 ? 0 : bytes_after_escape(code, c->bits);
        if (end - at < 2 + extra)
            return false;

        if (count > 0) {
            draw_run(c, at + 1, count, 8 / c->bits);
        } else if (code == END_OF_IMAGE) {
            break;
        } else if (code == END_OF_ROW) {
            c->x = first_x;
            c->y++;
        } else if (code == JUMP) {
            c->x += at[2];
            c->y += at[3];
        } else {
            draw_run(c, at + 2, code, code);
        }
        at += 2 + extra;
    }
    return true;
}

static stk_status read_runs(const reader *r, stk_decoding *window)
{
    const size_t size = (size_t)(window->height * window->width);
    const int64_t first = stored_row(r, window, r->is_top_down ? 0 : window->height - 1);
    canvas c = {.indices = stk_window_scratch(window, size),
                .height = window->height,
                .width = window->width,
                .y = -first,
                .x = -window->left,
                .bits = (int)r->bits};
    if (!c.indices)
        return STK_ERROR_MEMORY;

    memset(c.indices, 0, size);
    if (!draw_runs(r, &c))
        STK_TRY(stk_end_early(window));
    for (int64_t y = 0; y < window->height; y++)
        put_row(r, window, y, c.indices + (stored_row(r, window, y) - first) * c.width);
    return STK_OK;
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
    return has_runs(&r) ? read_runs(&r, window) : read_rows(&r, window);
}

const stk_codec stk_codec_bmp = {
    .name = "BMP",
    .probe = probe,
    .read_header = read_header,
    .decode = decode,
};
