/* WebP files, through libwebp. An animation gives its first frame, on transparent black. */
#include "base/arith.h"
#include "base/error.h"
#include "base/little_endian.h"
#include "codecs/codec.h"
#include "codecs/exif.h"

#include <webp/decode.h>

enum { RIFF_HEADER = 12, CHUNK_HEADER = 8, FRAME_HEADER = 16 };

/* libwebp treats a crop's edges as the image's, which shows this deep where it upsamples. */
enum { MARGIN = 2 };

typedef struct {
    int64_t start, end;
} span;

/* A bitstream, and where its pixels lie in the image. */
typedef struct {
    const uint8_t *bytes;
    size_t size;
    span rows, columns;
} frame;

static bool probe(const uint8_t *bytes, size_t size)
{
    return STK_HAS_MAGIC(bytes, size, 0, "RIFF") && STK_HAS_MAGIC(bytes, size, 8, "WEBP");
}

static bool is_cut(const stk_encoded_image *image)
{
    return image->size - CHUNK_HEADER < stk_little_endian(image->bytes + 4, 4);
}

static stk_status check(const stk_encoded_image *image, VP8StatusCode code)
{
    if (code == VP8_STATUS_OK)
        return STK_OK;
    if (code == VP8_STATUS_OUT_OF_MEMORY)
        return stk_fail_decoder_memory(image);
    if (is_cut(image))
        return stk_fail_cut_short(image);
    return stk_fail_damaged(image, code == VP8_STATUS_UNSUPPORTED_FEATURE
                                       ? "it uses a feature that libwebp lacks"
                                       : "its bitstream is malformed");
}

/* The body of the first chunk of that name, or as much of it as the file has; or NULL. */
static const uint8_t *find_chunk(const stk_encoded_image *image, const char *name, size_t *size)
{
    for (uint64_t at = RIFF_HEADER; at + CHUNK_HEADER <= image->size;) {
        const uint8_t *chunk = image->bytes + at;
        const uint64_t length = stk_little_endian(chunk + 4, 4);
        at += CHUNK_HEADER;
        if (memcmp(chunk, name, 4) == 0) {
            *size = STK_MIN(length, image->size - at);
            return chunk + CHUNK_HEADER;
        }
        at += length + length % 2;
    }
    return NULL;
}

static stk_status read_header(stk_encoded_image *image)
{
    WebPBitstreamFeatures features;
    STK_TRY(check(image, WebPGetFeatures(image->bytes, image->size, &features)));
    image->height = features.height;
    image->width = features.width;
    image->channels = features.has_alpha ? 4 : 3;
    return STK_OK;
}

static int read_orientation(const stk_encoded_image *image)
{
    size_t size;
    const uint8_t *exif = find_chunk(image, "EXIF", &size);
    return exif ? stk_exif_orientation(exif, size) : STK_EXIF_UPRIGHT;
}

static stk_status find_frame(const stk_encoded_image *image, frame *f)
{
    WebPBitstreamFeatures features;
    *f = (frame){image->bytes, image->size, {0, image->height}, {0, image->width}};
    STK_TRY(check(image, WebPGetFeatures(f->bytes, f->size, &features)));
    if (!features.has_animation)
        return STK_OK;

    size_t size;
    const uint8_t *chunk = find_chunk(image, "ANMF", &size);
    if (!chunk || size < FRAME_HEADER)
        return check(image, VP8_STATUS_NOT_ENOUGH_DATA);
    f->bytes = chunk + FRAME_HEADER;
    f->size = size - FRAME_HEADER;
    STK_TRY(check(image, WebPGetFeatures(f->bytes, f->size, &features)));

    const int64_t left = 2 * (int64_t)stk_little_endian(chunk, 3),
                  top = 2 * (int64_t)stk_little_endian(chunk + 3, 3);
    f->rows = (span){top, top + features.height};
    f->columns = (span){left, left + features.width};
    if (f->rows.end > image->height || f->columns.end > image->width)
        return stk_fail_damaged(image, "its first frame lies outside the canvas");
    return STK_OK;
}

/* Starts at an even place, as a crop must. */
static span with_margin(int64_t start, int64_t end, int64_t limit)
{
    return (span){STK_MAX(start - MARGIN, 0) / 2 * 2, STK_MIN(end + MARGIN, limit)};
}

static span overlap(span a, span b)
{
    return (span){STK_MAX(a.start, b.start), STK_MIN(a.end, b.end)};
}

/* Only the incremental decoder gives the rows that a cut file has. */
static VP8StatusCode decode_part(const frame *f, WebPDecoderConfig *config)
{
    WebPIDecoder *decoder = WebPIDecode(NULL, 0, config);
    if (!decoder)
        return VP8_STATUS_OUT_OF_MEMORY;
    const VP8StatusCode code = WebPIUpdate(decoder, f->bytes, f->size);
    WebPIDelete(decoder);
    return code == VP8_STATUS_SUSPENDED ? VP8_STATUS_OK : code;
}

/* Draws what the frame has of `canvas`, which covers these rows and columns of the image. */
static stk_status draw_frame(const stk_encoded_image *image, const frame *f, WebPRGBABuffer canvas,
                             int channels, span rows, span columns)
{
    const span ys = overlap(rows, f->rows), xs = overlap(columns, f->columns);
    if (ys.start >= ys.end || xs.start >= xs.end)
        return STK_OK;

    WebPDecoderConfig config;
    if (!WebPInitDecoderConfig(&config))
        return check(image, VP8_STATUS_UNSUPPORTED_FEATURE);
    config.options.use_cropping = true;
    config.options.crop_top = (int)(ys.start - f->rows.start);
    config.options.crop_left = (int)(xs.start - f->columns.start);
    config.options.crop_height = (int)(ys.end - ys.start);
    config.options.crop_width = (int)(xs.end - xs.start);

    const int64_t offset =
        (ys.start - rows.start) * canvas.stride + (xs.start - columns.start) * channels;
    config.output.colorspace = channels == 4 ? MODE_RGBA : MODE_RGB;
    config.output.is_external_memory = true;
    config.output.u.RGBA =
        (WebPRGBABuffer){canvas.rgba + offset, canvas.stride, canvas.size - (size_t)offset};
    return check(image,
                 is_cut(image) ? decode_part(f, &config) : WebPDecode(f->bytes, f->size, &config));
}

static stk_status decode(stk_decoding *window)
{
    const stk_encoded_image *image = window->image;
    frame f;
    if (is_cut(image))
        STK_TRY(stk_end_early(window));
    STK_TRY(find_frame(image, &f));

    const int channels = window->color == STK_ANY_COLOR ? image->channels : 3;
    /* libwebp gets alpha that is filtered along rows wrong unless it starts at the top. */
    const int64_t top = channels == 4 ? 0 : window->top;
    const span rows = with_margin(top, window->top + window->height, image->height);
    const span columns = with_margin(window->left, window->left + window->width, image->width);
    WebPRGBABuffer canvas = {.stride = (int)(columns.end - columns.start) * channels};
    canvas.size = (size_t)((rows.end - rows.start) * canvas.stride);
    canvas.rgba = stk_window_scratch(window, canvas.size);
    if (!canvas.rgba)
        return STK_ERROR_MEMORY;
    if (f.bytes != image->bytes || is_cut(image))
        memset(canvas.rgba, 0, canvas.size);
    STK_TRY(draw_frame(image, &f, canvas, channels, rows, columns));

    for (int64_t y = rows.start; y < rows.end; y++)
        stk_put_pixels(window, y, columns.start, columns.end - columns.start,
                       canvas.rgba + (y - rows.start) * canvas.stride,
                       (stk_pixel_format){.channels = channels});
    return STK_OK;
}

const stk_codec stk_codec_webp = {
    .name = "WebP",
    .probe = probe,
    .read_header = read_header,
    .read_orientation = read_orientation,
    .decode = decode,
};
