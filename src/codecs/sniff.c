#include "codecs/sniff.h"

#include "base/arith.h"

#include <stdio.h>
#include <string.h>

enum { EXAMINED = 512, QUOTED_CHARACTERS = 48, QUOTED_BYTES = 8 };

typedef struct {
    size_t at;
    const char *magic;
    size_t length;
    const char *what;
    bool is_image;
} signature;

/* clang-format off */
#define SIGNATURE(at, magic, what) {at, magic, sizeof(magic) - 1, what, false}
#define IMAGE(at, magic, what) {at, magic, sizeof(magic) - 1, what " image", true}
/* clang-format on */

static const signature signatures[] = {
    IMAGE(0, "\xff\xd8\xff", "a JPEG"),
    IMAGE(0, "\x89PNG\r\n\x1a\n", "a PNG"),
    IMAGE(0, "GIF87a", "a GIF"),
    IMAGE(0, "GIF89a", "a GIF"),
    IMAGE(8, "WEBP", "a WebP"),
    IMAGE(0, "II*\0", "a TIFF"),
    IMAGE(0, "MM\0*", "a TIFF"),
    IMAGE(0, "II+\0", "a TIFF"),
    IMAGE(0, "MM\0+", "a TIFF"),
    IMAGE(4, "jP  \r\n", "a JPEG 2000"),
    IMAGE(0, "\xff\x4f\xff\x51", "a JPEG 2000"),
    IMAGE(4, "JXL \r\n", "a JPEG XL"),
    IMAGE(0, "\xff\x0a", "a JPEG XL"),
    IMAGE(4, "ftypavif", "an AVIF"),
    IMAGE(4, "ftypavis", "an AVIF"),
    IMAGE(4, "ftyphei", "a HEIC"),
    IMAGE(4, "ftypmif1", "a HEIF"),
    IMAGE(0, "v/1\1", "an OpenEXR"),
    IMAGE(0, "P7\n", "a PAM"),
    SIGNATURE(4, "ftyp", "an MP4 or QuickTime file"),
    SIGNATURE(8, "WAVE", "a WAV file"),
    SIGNATURE(0, "fLaC", "a FLAC file"),
    SIGNATURE(0, "OggS", "an Ogg file"),
    SIGNATURE(128, "DICM", "a DICOM file"),
    SIGNATURE(0, "%PDF-", "a PDF document"),
    SIGNATURE(0, "\x93NUMPY", "a NumPy array"),
    SIGNATURE(0, "PK\3\4", "a zip archive"),
    SIGNATURE(257, "ustar", "a tar archive"),
    SIGNATURE(0, "\x1f\x8b", "gzip data"),
    SIGNATURE(0, "\0\5\x16\7", "a macOS metadata file (AppleDouble)"),
    SIGNATURE(0, "version https://git-lfs", "a Git LFS pointer; run `git lfs pull`"),
};

static const signature *by_signature(const uint8_t *bytes, size_t size)
{
    for (const signature *s = signatures; s < signatures + STK_COUNT(signatures); s++)
        if (size >= s->at + s->length && memcmp(bytes + s->at, s->magic, s->length) == 0)
            return s;
    return NULL;
}

/* ASCII with no control codes but white space, or what may be UTF-8. */
static bool is_text(const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (bytes[i] < '\t' || (bytes[i] > '\r' && bytes[i] < ' ') || bytes[i] > 0xf4)
            return false;
    return true;
}

static stk_sniffed describe_text(const uint8_t *bytes, size_t size)
{
    /* Only plain ASCII is quoted, so that the message is valid in any encoding. */
    char start[EXAMINED + 1] = {0};
    for (size_t i = 0; i < size; i++)
        start[i] = (char)(bytes[i] < ' ' ? ' ' : bytes[i] > '~' ? '?' : bytes[i]);

    if (strcasestr(start, "<html") || strcasestr(start, "<!doctype html"))
        return (stk_sniffed){.text = "an HTML page"};
    if (strstr(start, "<svg"))
        return (stk_sniffed){.text = "an SVG drawing"};
    stk_sniffed content = {0};
    snprintf(content.text, sizeof content.text, "text that starts \"%.*s\"", QUOTED_CHARACTERS,
             start);
    return content;
}

static stk_sniffed describe_bytes(const uint8_t *bytes, size_t size)
{
    stk_sniffed content = {.is_unknown = true};
    int length = snprintf(content.text, sizeof content.text, "%zu unknown bytes that start", size);
    for (size_t i = 0; i < STK_MIN(size, QUOTED_BYTES); i++)
        length += snprintf(content.text + length, sizeof " ff", " %02x", bytes[i]);
    return content;
}

stk_sniffed stk_sniff(const uint8_t *bytes, size_t size)
{
    if (size == 0)
        return (stk_sniffed){.text = "an empty file"};
    const signature *known = by_signature(bytes, size);
    if (known) {
        stk_sniffed content = {.is_image = known->is_image};
        snprintf(content.text, sizeof content.text, "%s", known->what);
        return content;
    }
    const size_t examined = STK_MIN(size, EXAMINED);
    return is_text(bytes, examined) ? describe_text(bytes, examined) : describe_bytes(bytes, size);
}
