/* PNG files, through libpng, whose errors leave by longjmp. Stored values are given as they are:
 * no gamma, colour profile or background applies. */
#include "base/alloc.h"
#include "base/error.h"
#include "codecs/codec.h"
#include "codecs/exif.h"
#include "codecs/palette.h"

#include <png.h>

enum {
    SIGNATURE_SIZE = 8,
    CHUNK_HEADER_SIZE = 8, /* length and name */
    CHUNK_OVERHEAD = 12,
    /* libpng inflates nothing of a piece of input that is not all there. */
    SMALL_PIECE = 32,
};

typedef struct {
    png_structp png;
    png_infop info;
    stk_status status;
    bool lacked_memory;
    stk_encoded_image image;
    size_t position;

    stk_decoding *window; /* NULL to read only the header */
    stk_pixel_format format;
    stk_palette palette;
    uint8_t *rows; /* once the pixels begin: one, or the window's if the file is interlaced */
    size_t row_bytes;
    bool is_interlaced;
} reader;

static bool probe(const uint8_t *bytes, size_t size)
{
    return STK_HAS_MAGIC(bytes, size, 0, "\x89PNG\r\n\x1a\n");
}

/* The first chunk of that name that is all there, or NULL. */
static const uint8_t *find_chunk(const stk_encoded_image *image, const char name[4])
{
    for (uint64_t at = SIGNATURE_SIZE; at + CHUNK_OVERHEAD <= image->size;) {
        const uint8_t *chunk = image->bytes + at;
        at += CHUNK_OVERHEAD + (uint64_t)png_get_uint_32(chunk);
        if (at <= image->size && memcmp(chunk + 4, name, 4) == 0)
            return chunk;
    }
    return NULL;
}

static int read_orientation(const stk_encoded_image *image)
{
    const uint8_t *chunk = find_chunk(image, "eXIf");

    return chunk ? stk_exif_orientation(chunk + CHUNK_HEADER_SIZE, png_get_uint_32(chunk))
                 : STK_EXIF_UPRIGHT;
}

/* libpng reports a lack of memory as it does damage, which would have a sound file skipped. */
static png_voidp on_allocate(png_structp png, png_alloc_size_t bytes)
{
    reader *r = png_get_mem_ptr(png);
    void *memory = stk_aligned_alloc(bytes);

    r->lacked_memory |= !memory;
    return memory;
}

static void on_free(png_structp png, png_voidp memory)
{
    (void)png;
    stk_free(memory);
}

static void on_error(png_structp png, const char *text)
{
    reader *r = png_get_error_ptr(png);
    r->status = r->lacked_memory ? stk_fail_decoder_memory(&r->image)
                                 : stk_fail_damaged(&r->image, "%s", text);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, const char *text)
{
    reader *r = png_get_error_ptr(png);
    if (r->rows)
        stk_warn_of_damage(r->window, text);
}

static void on_read(png_structp png, png_bytep to, size_t count)
{
    reader *r = png_get_io_ptr(png);
    if (count > r->image.size - r->position) {
        r->status = r->rows ? stk_end_early(r->window) : stk_fail_cut_short(&r->image);
        png_longjmp(png, 1);
    }
    memcpy(to, r->image.bytes + r->position, count);
    r->position += count;
}

static void read_info(reader *r)
{
    png_set_read_fn(r->png, r, on_read);
    png_set_user_limits(r->png, PNG_UINT_31_MAX, PNG_UINT_31_MAX); /* STK_LIMIT_PIXELS rules */
    /* Passes over all optional chunks but tRNS. Text and profiles would have to be inflated. */
    png_set_keep_unknown_chunks(r->png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_read_info(r->png, r->info);

    r->image.height = png_get_image_height(r->png, r->info);
    r->image.width = png_get_image_width(r->png, r->info);
    r->image.is_deep = png_get_bit_depth(r->png, r->info) == 16;
    r->image.has_palette = png_get_color_type(r->png, r->info) == PNG_COLOR_TYPE_PALETTE;
    if (r->image.has_palette)
        r->image.channels = png_get_valid(r->png, r->info, PNG_INFO_tRNS) ? 4 : 3;
    else
        r->image.channels = png_get_channels(r->png, r->info);
}

static void read_palette(reader *r)
{
    png_colorp colors = NULL;
    png_bytep alphas = NULL;
    int color_count = 0, alpha_count = 0;

    png_get_PLTE(r->png, r->info, &colors, &color_count);
    png_get_tRNS(r->png, r->info, &alphas, &alpha_count, NULL);
    for (int i = 0; i < STK_PALETTE_SIZE; i++) {
        const png_color color = i < color_count ? colors[i] : (png_color){0};
        const uint8_t alpha = i < alpha_count ? alphas[i] : UINT8_MAX;
        memcpy(r->palette.colors[i], (uint8_t[]){color.red, color.green, color.blue, alpha}, 4);
    }
    r->format = stk_indices_into(&r->palette);
}

/* Asks libpng for samples as stored, but of 8 bits at least. */
static void choose_format(reader *r)
{
    r->format = (stk_pixel_format){.channels = png_get_channels(r->png, r->info),
                                   .is_deep = r->image.is_deep,
                                   .is_big_endian = true};
    if (r->image.has_palette) {
        read_palette(r);
        png_set_packing(r->png);
    } else if (png_get_bit_depth(r->png, r->info) < 8) {
        png_set_expand_gray_1_2_4_to_8(r->png);
    }
}

/* Reads on to row `end`, which may lie below the window. */
static void read_pass(const reader *r, int64_t end)
{
    const stk_decoding *window = r->window;

    for (int64_t y = 0; y < end; y++) {
        if (y < window->top || y >= window->top + window->height) {
            png_read_row(r->png, NULL, NULL);
        } else if (!r->is_interlaced) {
            png_read_row(r->png, r->rows, NULL);
            stk_put_row(window, y, r->rows, r->format);
        } else {
            /* In case this pass is the last, its pixels can stand in for those to come. */
            uint8_t *row = r->rows + (size_t)(y - window->top) * r->row_bytes;
            png_read_row(r->png, window->allow_truncated ? NULL : row,
                         window->allow_truncated ? row : NULL);
        }
    }
}

static stk_status read_pixels(reader *r)
{
    const stk_decoding *window = r->window;
    const bool has_end = find_chunk(&r->image, "IEND");
    const int passes = png_set_interlace_handling(r->png);

    choose_format(r);
    if (!has_end && window->allow_truncated)
        png_set_compression_buffer_size(r->png, SMALL_PIECE);
    png_read_update_info(r->png, r->info);
    r->is_interlaced = passes > 1;
    r->row_bytes = png_get_rowbytes(r->png, r->info);

    const size_t bytes = r->row_bytes * (r->is_interlaced ? (size_t)window->height : 1);
    if (!(r->rows = stk_window_scratch(window, bytes)))
        return STK_ERROR_MEMORY;
    if (window->allow_truncated)
        memset(r->rows, 0, bytes);
    for (int pass = 1; pass <= passes; pass++)
        read_pass(r, pass == passes && has_end ? window->top + window->height : r->image.height);
    return STK_OK;
}

/* The reader lives in the caller's frame, where longjmp leaves it intact. */
static stk_status read_and_catch(reader *r)
{
    if (setjmp(png_jmpbuf(r->png)))
        return r->status;
    read_info(r);
    return r->window ? read_pixels(r) : STK_OK;
}

static stk_status read_file(reader *r)
{
    r->png = png_create_read_struct_2(PNG_LIBPNG_VER_STRING, r, on_error, on_warning, r,
                                      on_allocate, on_free);
    r->info = png_create_info_struct(r->png);
    const stk_status status = r->info ? read_and_catch(r) : stk_fail_decoder_memory(&r->image);
    png_destroy_read_struct(&r->png, &r->info, NULL);
    return status;
}

static stk_status read_header(stk_encoded_image *image)
{
    reader r = {.image = *image};
    STK_TRY(read_file(&r));
    *image = r.image;
    return STK_OK;
}

static stk_status decode(stk_decoding *window)
{
    reader r = {.image = *window->image, .window = window};

    STK_TRY(read_file(&r));
    for (int64_t y = 0; r.is_interlaced && y < window->height; y++)
        stk_put_row(window, window->top + y, r.rows + (size_t)y * r.row_bytes, r.format);
    return STK_OK;
}

const stk_codec stk_codec_png = {
    .name = "PNG",
    .probe = probe,
    .read_header = read_header,
    .read_orientation = read_orientation,
    .decode = decode,
};
