/* The structure of JPEG files. Walking the markers here spares a second set-up of libjpeg. */
#include "codecs/jpeg/jpeg.h"

#include "base/error.h"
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

static stk_status read_header(stk_encoded_image *image)
{
    size_t at = 2;
    while (at + 2 + FRAME_HEADER_SIZE <= image->size) {
        const uint8_t *here = image->bytes + at;
        const int marker = here[1];
        if (here[0] != 0xff || marker == 0xff || marker == 0)
            at++; /* padding, or junk that libjpeg passes over too */
        else if (starts_frame(marker))
            return read_frame_header(image, here + 2);
        else if (marker == STK_JPEG_SOI || marker == STK_JPEG_EOI || marker == STK_JPEG_SOS)
            return stk_fail_damaged(image, "it has no frame header");
        else
            at += 2 + (size_t)(has_segment(marker) ? stk_jpeg_u16(here + 2) : 0);
    }
    return stk_fail_cut_short(image);
}

bool stk_jpeg_has_end_marker(const uint8_t *scan, size_t size)
{
    static const uint8_t marker[] = {0xff, STK_JPEG_EOI};

    /* Compressed data never holds these two bytes, and they nearly always come last. */
    return size >= sizeof marker &&
           (memcmp(scan + size - sizeof marker, marker, sizeof marker) == 0 ||
            memmem(scan, size, marker, sizeof marker));
}

static stk_status decode(stk_decoding *decoding, stk_color color)
{
    return stk_jpeg_decode_plain(decoding, color) ? STK_OK : stk_libjpeg_decode(decoding, color);
}

const stk_codec stk_codec_jpeg = {
    .name = "JPEG",
    .probe = probe,
    .read_header = read_header,
    .decode = decode,
};
