/* The first page of a TIFF file, through libtiff. Strips and tiles are both called blocks here, and
 * only those under the window are read. */
#include "base/arith.h"
#include "base/error.h"
#include "base/limit.h"
#include "codecs/codec.h"
#include "codecs/exif.h"
#include "codecs/packed.h"
#include "codecs/palette.h"

#include <errno.h>
#include <stdio.h>
#include <tiffio.h>

typedef struct {
    TIFF *tiff;
    stk_encoded_image image;
    uint64_t position;
    bool read_past_end;
    char error[160]; /* libtiff's first, in the header or else in the pixels */

    uint16_t bits, samples, photometric, compression;
    bool is_planar, is_premultiplied;
    int used_samples; /* the first of each pixel's */
    int64_t block_height, block_width;
    stk_palette palette;
} reader;

static bool probe(const uint8_t *bytes, size_t size)
{
    return STK_HAS_MAGIC(bytes, size, 0, "II*\0") || STK_HAS_MAGIC(bytes, size, 0, "MM\0*") ||
           STK_HAS_MAGIC(bytes, size, 0, "II+\0") || STK_HAS_MAGIC(bytes, size, 0, "MM\0+");
}

/* The file, as libtiff sees it. */

static tmsize_t on_read(thandle_t handle, void *to, tmsize_t wanted)
{
    reader *r = handle;
    const uint64_t start = STK_MIN(r->position, r->image.size);
    const uint64_t count = STK_MIN((uint64_t)wanted, r->image.size - start);

    if (count > 0)
        memcpy(to, r->image.bytes + start, count);
    r->position += count;
    r->read_past_end |= count < (uint64_t)wanted;
    return (tmsize_t)count;
}

static toff_t on_seek(thandle_t handle, toff_t offset, int whence)
{
    reader *r = handle;
    if (whence == SEEK_CUR)
        offset += r->position;
    else if (whence == SEEK_END)
        offset += r->image.size;
    r->position = offset;
    return offset;
}

static toff_t on_size(thandle_t handle)
{
    return ((reader *)handle)->image.size;
}

static int on_close(thandle_t handle)
{
    (void)handle;
    return 0;
}

/* These two give 1, or the handlers of the process would go on to print. */
static STK_PRINTF(4, 0) int on_error(TIFF *tiff, void *handle, const char *module,
                                     const char *format, va_list arguments)
{
    (void)tiff, (void)module;
    reader *r = handle;
    if (!r->error[0]) {
        vsnprintf(r->error, sizeof r->error, format, arguments);
        for (char *c = r->error; *c; c++) /* It may quote the file. */
            *c = (char)(*c < ' ' || *c > '~' ? '?' : *c);
    }
    return 1;
}

static int on_warning(TIFF *tiff, void *handle, const char *module, const char *format,
                      va_list arguments)
{
    (void)tiff, (void)handle, (void)module, (void)format, (void)arguments;
    return 1;
}

static stk_status fail(const reader *r)
{
    if (r->read_past_end)
        return stk_fail_cut_short(&r->image);
    return stk_fail_damaged(&r->image, "%s", r->error[0] ? r->error : "it is malformed");
}

static stk_status refuse(const reader *r, const char *field, unsigned value)
{
    return stk_fail_damaged(&r->image, "there is no support for %s %u", field, value);
}

/* The header. */

static uint16_t short_field(const reader *r, uint32_t tag, uint16_t otherwise)
{
    TIFFGetField(r->tiff, tag, &otherwise);
    return otherwise;
}

static int64_t long_field(const reader *r, uint32_t tag, uint32_t otherwise)
{
    TIFFGetField(r->tiff, tag, &otherwise);
    return otherwise;
}

static int color_samples(uint16_t photometric)
{
    switch (photometric) {
    case PHOTOMETRIC_MINISWHITE:
    case PHOTOMETRIC_MINISBLACK:
    case PHOTOMETRIC_PALETTE:
        return 1;
    case PHOTOMETRIC_RGB:
    case PHOTOMETRIC_YCBCR:
        return 3;
    case PHOTOMETRIC_SEPARATED:
        return 4;
    default:
        return 0;
    }
}

static stk_status read_channels(reader *r)
{
    const int colors = color_samples(r->photometric);
    if (colors == 0)
        return refuse(r, "PhotometricInterpretation", r->photometric);
    /* Further bands of a grey image are data, which must not be lost in silence. */
    if (r->samples < colors || (colors == 1 && r->samples > 2))
        return stk_error_suffix(refuse(r, "SamplesPerPixel", r->samples),
                                " with PhotometricInterpretation %u", r->photometric);

    const bool has_palette = r->photometric == PHOTOMETRIC_PALETTE;
    const bool has_alpha = r->samples > colors && colors != 4 && !has_palette;
    uint16_t extra_count = 0, *extras;
    TIFFGetField(r->tiff, TIFFTAG_EXTRASAMPLES, &extra_count, &extras);
    r->is_premultiplied = has_alpha && extra_count > 0 && extras[0] == EXTRASAMPLE_ASSOCALPHA;
    r->used_samples = colors + has_alpha;
    r->image.channels = colors == 4 || has_palette ? 3 : r->used_samples;
    r->image.has_palette = has_palette;
    r->image.is_cmyk = r->photometric == PHOTOMETRIC_SEPARATED;
    return STK_OK;
}

static stk_status read_encoding(reader *r)
{
    r->bits = short_field(r, TIFFTAG_BITSPERSAMPLE, 1);
    r->samples = short_field(r, TIFFTAG_SAMPLESPERPIXEL, 1);
    r->photometric = short_field(r, TIFFTAG_PHOTOMETRIC,
                                 r->samples >= 3 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISWHITE);
    r->compression = short_field(r, TIFFTAG_COMPRESSION, COMPRESSION_NONE);
    r->is_planar = short_field(r, TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE;
    r->image.is_deep = r->bits > 8;

    const uint16_t format = short_field(r, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
    const bool is_narrow =
        r->photometric == PHOTOMETRIC_PALETTE || r->photometric == PHOTOMETRIC_YCBCR;
    if (format != SAMPLEFORMAT_UINT && format != SAMPLEFORMAT_VOID)
        return refuse(r, "signed or floating-point samples: SampleFormat", format);
    if (r->bits < 1 || r->bits > (is_narrow ? 8 : 16))
        return refuse(r, "BitsPerSample", r->bits);
    if (!TIFFIsCODECConfigured(r->compression))
        return refuse(r, "Compression", r->compression);
    return read_channels(r);
}

static stk_status read_geometry(reader *r)
{
    r->image.height = long_field(r, TIFFTAG_IMAGELENGTH, 0);
    r->image.width = long_field(r, TIFFTAG_IMAGEWIDTH, 0);
    if (TIFFIsTiled(r->tiff)) {
        r->block_height = long_field(r, TIFFTAG_TILELENGTH, 0);
        r->block_width = long_field(r, TIFFTAG_TILEWIDTH, 0);
    } else {
        const int64_t rows = long_field(r, TIFFTAG_ROWSPERSTRIP, UINT32_MAX);
        r->block_height = STK_MIN(rows, r->image.height);
        r->block_width = r->image.width;
    }
    const int64_t sides[] = {r->image.height, r->image.width, r->block_height, r->block_width};
    for (size_t i = 0; i < STK_COUNT(sides); i++)
        if (sides[i] == 0 || sides[i] > INT32_MAX)
            return refuse(r, "a height or width of", (unsigned)sides[i]);
    return STK_OK;
}

static stk_status open_file(reader *r)
{
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options)
        return stk_fail_decoder_memory(&r->image);
    TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, r);
    TIFFOpenOptionsSetWarningHandlerExtR(options, on_warning, r);
    r->tiff = TIFFClientOpenExt("TIFF", "rm", r, on_read, on_read, on_seek, on_close, on_size, NULL,
                                NULL, options);
    TIFFOpenOptionsFree(options);
    /* Short of memory, libtiff may open a file and leave fields NULL that it says it has. */
    if (!r->tiff || errno == ENOMEM)
        return fail(r);
    STK_TRY(read_geometry(r));
    return read_encoding(r);
}

/* The pixels. */

static stk_status read_palette(reader *r)
{
    const int count = 1 << r->bits;
    uint16_t *map[3], any = 0;
    if (!TIFFGetField(r->tiff, TIFFTAG_COLORMAP, &map[0], &map[1], &map[2]))
        return stk_fail_damaged(&r->image, "it lacks its palette");

    /* Old writers put 8-bit values in the 16-bit entries. */
    for (int i = 0; i < count; i++)
        any |= map[0][i] | map[1][i] | map[2][i];
    stk_clear_palette(&r->palette);
    for (int i = 0; i < count; i++)
        for (int c = 0; c < 3; c++)
            r->palette.colors[i][c] = (uint8_t)(any > UINT8_MAX ? map[c][i] >> 8 : map[c][i]);
    return STK_OK;
}

static bool is_block_cut(const reader *r, uint32_t block)
{
    const uint64_t offset = TIFFGetStrileOffset(r->tiff, block);
    return offset > r->image.size ||
           TIFFGetStrileByteCount(r->tiff, block) > r->image.size - offset;
}

static bool is_cut(const reader *r)
{
    const uint32_t count =
        TIFFIsTiled(r->tiff) ? TIFFNumberOfTiles(r->tiff) : TIFFNumberOfStrips(r->tiff);
    for (uint32_t block = 0; block < count; block++)
        if (is_block_cut(r, block))
            return true;
    return r->read_past_end;
}

/* Reads the first `size` bytes of the block with this corner. A block that is cut gives zeros. */
static stk_status read_block(reader *r, int64_t y, int64_t x, int plane, uint8_t *to, tmsize_t size)
{
    TIFF *tiff = r->tiff;
    const uint32_t block = TIFFIsTiled(tiff) ? TIFFComputeTile(tiff, x, y, 0, plane)
                                             : TIFFComputeStrip(tiff, y, plane);

    memset(to, 0, (size_t)size); /* Some codecs stop early with a mere warning. */
    if (is_block_cut(r, block))
        return STK_OK;
    const tmsize_t got = TIFFIsTiled(tiff) ? TIFFReadEncodedTile(tiff, block, to, size)
                                           : TIFFReadEncodedStrip(tiff, block, to, size);
    return got == size ? STK_OK : fail(r);
}

/* Copies `count` pixels of a block's row, from pixel `first` on, to rows of the used samples. */
static void gather(const reader *r, void *to, int plane, const uint8_t *from, int64_t first,
                   int64_t count)
{
    const bool is_deep = r->image.is_deep;
    const int depth = 8 << is_deep, step = r->is_planar ? 1 : r->samples;
    const int taken = r->is_planar ? 1 : r->used_samples;

    if (r->bits == depth && step == r->used_samples && taken == step) {
        memcpy(to, from + first * step * depth / 8, (size_t)(count * step * depth / 8));
        return;
    }
    const uint32_t maximum = (1u << r->bits) - 1, white = stk_white_level(is_deep);
    const bool stretches = r->bits != depth && !r->image.has_palette;
    for (int64_t x = 0; x < count; x++) {
        for (int c = 0; c < taken; c++) {
            const int64_t i = (first + x) * step + c;
            uint32_t value = r->bits == depth ? stk_get_sample(from, i, is_deep)
                                              : stk_packed_sample(from, i, r->bits);
            if (stretches)
                value = (value * white + maximum / 2) / maximum;
            stk_set_sample(to, x * r->used_samples + plane + c, is_deep, value);
        }
    }
}

/* Turns a row of samples into grey or RGB with straight alpha, in place. */
static void interpret(const reader *r, void *row, int64_t count)
{
    const int used = r->used_samples;
    const bool is_deep = r->image.is_deep;
    const bool is_cmyk = r->photometric == PHOTOMETRIC_SEPARATED;
    const bool is_inverted = r->photometric == PHOTOMETRIC_MINISWHITE;
    const uint32_t white = stk_white_level(is_deep);

    if (!is_cmyk && !is_inverted && !r->is_premultiplied)
        return;
    for (int64_t x = 0; x < count; x++) {
        /* Black or alpha. */
        const uint32_t last = stk_get_sample(row, x * used + used - 1, is_deep);
        for (int c = 0; c < (used > 2 ? 3 : 1); c++) {
            uint32_t value = stk_get_sample(row, x * used + c, is_deep);
            if (r->is_premultiplied)
                value = last ? STK_MIN(value * white / last, white) : 0;
            if (is_inverted)
                value = white - value;
            if (is_cmyk)
                value = ((white - value) * (white - last) + white / 2) / white;
            stk_set_sample(row, x * r->image.channels + c, is_deep, value);
        }
    }
}

static stk_pixel_format format_of(const reader *r)
{
    if (r->image.has_palette)
        return stk_indices_into(&r->palette);
    return (stk_pixel_format){r->image.channels, r->image.is_deep,
                              .is_big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__};
}

/* The rows of the window that lie in one row of blocks. */
typedef struct {
    int64_t top, bottom; /* in the image */
    uint8_t *samples, *block;
    int64_t stride, block_stride;
} band;

static stk_status read_band(reader *r, const stk_decoding *window, const band *b)
{
    const int64_t block_top = b->top - b->top % r->block_height;
    const int64_t right = window->left + window->width, pixel_bytes = b->stride / window->width;
    /* Not every codec can stop short of a block's end. */
    const int64_t rows = TIFFIsTiled(r->tiff)
                             ? r->block_height
                             : STK_MIN(r->block_height, r->image.height - block_top);

    for (int64_t x = window->left, end; x < right; x = end) {
        const int64_t block_left = x - x % r->block_width;
        end = STK_MIN(block_left + r->block_width, right);
        for (int plane = 0; plane < (r->is_planar ? r->used_samples : 1); plane++) {
            STK_TRY(read_block(r, block_top, block_left, plane, b->block, rows * b->block_stride));
            for (int64_t y = b->top; y < b->bottom; y++)
                gather(r, b->samples + (y - b->top) * b->stride + (x - window->left) * pixel_bytes,
                       plane, b->block + (y - block_top) * b->block_stride, x - block_left,
                       end - x);
        }
    }
    return STK_OK;
}

static stk_status read_blocks(reader *r, stk_decoding *window)
{
    const int64_t bottom = window->top + window->height;
    band b = {.stride = window->width * r->used_samples << r->image.is_deep,
              .block_stride =
                  stk_ceil_div(r->block_width * (r->is_planar ? 1 : r->samples) * r->bits, 8)};
    STK_TRY(
        stk_error_prefix(stk_check_limit(STK_LIMIT_SAMPLE_BYTES, r->block_height * b.block_stride),
                         "a block of the TIFF file is too large: "));
    b.block = stk_window_scratch(window, (size_t)(r->block_height * b.block_stride));
    b.samples =
        stk_window_scratch(window, (size_t)(STK_MIN(r->block_height, window->height) * b.stride));
    if (!b.block || !b.samples)
        return STK_ERROR_MEMORY;

    for (b.top = window->top; b.top < bottom; b.top = b.bottom) {
        b.bottom = STK_MIN(b.top - b.top % r->block_height + r->block_height, bottom);
        STK_TRY(read_band(r, window, &b));
        for (int64_t y = b.top; y < b.bottom; y++) {
            uint8_t *row = b.samples + (y - b.top) * b.stride;
            interpret(r, row, window->width);
            stk_put_pixels(window, y, window->left, window->width, row, format_of(r));
        }
    }
    return STK_OK;
}

/* YCbCr, which may be subsampled, is left to libtiff. It works on the whole image. */
static stk_status read_ycbcr(reader *r, stk_decoding *window)
{
    const stk_encoded_image *image = &r->image;
    const size_t size = (size_t)(image->height * image->width) * sizeof(uint32_t);
    uint32_t *raster = stk_window_scratch(window, size);
    uint8_t *row = stk_window_scratch(window, (size_t)window->width * 4);
    if (!raster || !row)
        return STK_ERROR_MEMORY;

    memset(raster, 0, size);
    /* Asking for the file's own orientation leaves the pixels as they are stored. */
    if (!TIFFReadRGBAImageOriented(r->tiff, image->width, image->height, raster,
                                   short_field(r, TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT),
                                   true) &&
        !is_cut(r))
        return fail(r);
    for (int64_t y = 0; y < window->height; y++) {
        const uint32_t *from = raster + (window->top + y) * image->width + window->left;
        for (int64_t x = 0; x < window->width; x++)
            for (int c = 0; c < image->channels; c++)
                row[x * image->channels + c] = (uint8_t)(from[x] >> 8 * c);
        stk_put_pixels(window, window->top + y, window->left, window->width, row, format_of(r));
    }
    return STK_OK;
}

static stk_status read_pixels(reader *r, stk_decoding *window)
{
    STK_TRY(stk_error_prefix(stk_check_limit(STK_LIMIT_PIXELS, r->block_height * r->block_width),
                             "a tile of the TIFF file is too large: "));
    if (is_cut(r))
        STK_TRY(stk_end_early(window));
    if (r->image.has_palette)
        STK_TRY(read_palette(r));

    r->error[0] = '\0';
    const bool is_ycbcr = r->photometric == PHOTOMETRIC_YCBCR;
    const bool jpeg_converts = is_ycbcr && r->compression == COMPRESSION_JPEG && !r->is_planar &&
                               TIFFSetField(r->tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    STK_TRY(is_ycbcr && !jpeg_converts ? read_ycbcr(r, window) : read_blocks(r, window));
    if (r->error[0])
        stk_warn_of_damage(window, r->error);
    return STK_OK;
}

static stk_status read_file(reader *r, stk_decoding *window)
{
    stk_status status = open_file(r);
    if (status == STK_OK && window)
        status = read_pixels(r, window);
    if (r->tiff)
        TIFFClose(r->tiff);
    return status;
}

static stk_status read_header(stk_encoded_image *image)
{
    reader r = {.image = *image};
    STK_TRY(read_file(&r, NULL));
    *image = r.image;
    return STK_OK;
}

static int read_orientation(const stk_encoded_image *image)
{
    return stk_exif_orientation(image->bytes, image->size);
}

static stk_status decode(stk_decoding *window)
{
    return read_file(&(reader){.image = *window->image}, window);
}

const stk_codec stk_codec_tiff = {
    .name = "TIFF",
    .probe = probe,
    .read_header = read_header,
    .read_orientation = read_orientation,
    .decode = decode,
};
