/* The structure of JPEG files. Walking the markers here spares a second set-up of libjpeg. */
#include "codecs/jpeg/jpeg.h"

#include "base/error.h"
#include "codecs/exif.h"
#include "codecs/jpeg/markers.h"

enum { FRAME_HEADER_SIZE = 8 }; /* length, precision, height, width, number of components */

static bool probe(const uint8_t *bytes, size_t size)
{
    return STK_HAS_MAGIC(bytes, size, 0, "\xff\xd8\xff");
}

static bool starts_frame(int marker)
{
    return marker >= STK_JPEG_SOF0 && marker <= STK_JPEG_SOF15 && marker != STK_JPEG_DHT &&
           marker != STK_JPEG_JPG && marker != STK_JPEG_DAC;
}

static bool has_segment(int marker)
{
    return marker != STK_JPEG_TEM && (marker < STK_JPEG_RST0 || marker > STK_JPEG_EOI);
}

static stk_status read_frame_header(stk_encoded_image *image, const uint8_t *frame)
{
    const int precision = frame[2], components = frame[7];
    image->height = stk_jpeg_u16(frame + 3);
    image->width = stk_jpeg_u16(frame + 5);
    image->channels = components == 1 ? 1 : 3;
    image->is_cmyk = components == 4;

    if (image->height == 0 || image->width == 0)
        return stk_fail_damaged(image, "its header gives a height or width of 0");
    if (precision != 8)
        return stk_fail(STK_ERROR_DATA, "expected a JPEG file with 8 bits per sample, but got %d",
                        precision);
    if (components != 1 && components != 3 && components != 4)
        return stk_fail(STK_ERROR_DATA, "expected a JPEG file with 1, 3 or 4 channels, but got %d",
                        components);
    return STK_OK;
}

/* The first marker from `at` on, or `size`. Passes over padding, compressed data, and junk that
 * libjpeg passes over too. */
static size_t find_marker(const uint8_t *bytes, size_t size, size_t at)
{
    for (; at + 2 <= size; at++)
        if (bytes[at] == 0xff && bytes[at + 1] != 0xff && bytes[at + 1] != 0)
            return at;
    return size;
}

/* Where the marker at `at` and its segment end, which may be beyond `size`. */
static size_t end_of_marker(const uint8_t *bytes, size_t size, size_t at)
{
    if (!has_segment(bytes[at + 1]))
        return at + 2;
    return at + 4 > size ? at + 4 : at + 2 + (size_t)stk_jpeg_u16(bytes + at + 2);
}

static size_t next_marker(const stk_encoded_image *image, size_t at)
{
    return find_marker(image->bytes, image->size, end_of_marker(image->bytes, image->size, at));
}

static stk_status read_header(stk_encoded_image *image)
{
    for (size_t at = 0; (at = next_marker(image, at)) + 2 + FRAME_HEADER_SIZE <= image->size;) {
        const int marker = image->bytes[at + 1];
        if (starts_frame(marker))
            return read_frame_header(image, image->bytes + at + 2);
        if (marker == STK_JPEG_SOI || marker == STK_JPEG_EOI || marker == STK_JPEG_SOS)
            return stk_fail_damaged(image, "it has no frame header");
    }
    return stk_fail_cut_short(image);
}

static int read_orientation(const stk_encoded_image *image)
{
    for (size_t at = 0; (at = next_marker(image, at)) < image->size;) {
        const int marker = image->bytes[at + 1];
        const size_t payload = at + 4, end = end_of_marker(image->bytes, image->size, at);
        if (marker == STK_JPEG_SOS || end > image->size)
            break;
        if (marker == STK_JPEG_APP1 && STK_HAS_MAGIC(image->bytes, end, payload, "Exif\0\0"))
            return stk_exif_orientation(image->bytes + payload, end - payload);
    }
    return STK_EXIF_UPRIGHT;
}

size_t stk_jpeg_trim_cut_segment(const uint8_t *scan, size_t size)
{
    size_t at = find_marker(scan, size, 0);

    while (at < size && end_of_marker(scan, size, at) <= size)
        at = find_marker(scan, size, end_of_marker(scan, size, at));
    return at;
}

bool stk_jpeg_has_end_marker(const uint8_t *scan, size_t size)
{
    static const uint8_t marker[] = {0xff, STK_JPEG_EOI};

    /* Compressed data never holds these two bytes, and they nearly always come last. */
    return size >= sizeof marker &&
           (memcmp(scan + size - sizeof marker, marker, sizeof marker) == 0 ||
            memmem(scan, size, marker, sizeof marker));
}

static stk_status decode(stk_decoding *window)
{
    const stk_color stored = window->image->channels == 1 ? STK_GRAY : STK_RGB;
    const stk_color color = window->color == STK_ANY_COLOR ? stored : window->color;

    return stk_jpeg_decode_plain(window, color) ? STK_OK : stk_libjpeg_decode(window, color);
}

const stk_codec stk_codec_jpeg = {
    .name = "JPEG",
    .probe = probe,
    .read_header = read_header,
    .read_orientation = read_orientation,
    .decode = decode,
};
