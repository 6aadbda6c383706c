/* EXIF data is laid out as a TIFF file: a header points to a directory, whose entries each have a
 * tag, a type, a count and a value. BigTIFF widens the offsets and counts. */
#include "codecs/exif.h"

#include "codecs/codec.h"

enum { TIFF_VERSION = 42, BIG_TIFF_VERSION = 43, ORIENTATION_TAG = 0x112 };
enum { TYPE_BYTE = 1, TYPE_SHORT = 3, TYPE_LONG = 4 };

typedef struct {
    const uint8_t *bytes;
    size_t size;
    bool is_big_endian;
} tiff;

/* What lies outside the data reads as 0. */
static uint64_t number(const tiff *t, uint64_t at, size_t width)
{
    uint64_t value = 0;

    if (at > t->size || width > t->size - at)
        return 0;
    for (size_t i = 0; i < width; i++)
        value = value << 8 | t->bytes[at + (t->is_big_endian ? i : width - 1 - i)];
    return value;
}

static int read_entry(const tiff *t, uint64_t entry, size_t word)
{
    const uint64_t type = number(t, entry + 2, 2), count = number(t, entry + 4, word);
    const size_t width = type == TYPE_BYTE ? 1 : type == TYPE_SHORT ? 2 : type == TYPE_LONG ? 4 : 0;
    const uint64_t value = number(t, entry + 4 + word, width);

    return count == 1 && value >= 1 && value <= 8 ? (int)value : STK_EXIF_UPRIGHT;
}

/* `word` is the size of an offset. */
static int search_directory(const tiff *t, size_t word)
{
    const size_t count_size = word == 4 ? 2 : 8, entry_size = 4 + 2 * word;
    const uint64_t directory = number(t, word, word);
    uint64_t entry = directory + count_size;

    for (uint64_t left = number(t, directory, count_size); left > 0 && entry < t->size; left--) {
        if (number(t, entry, 2) == ORIENTATION_TAG)
            return read_entry(t, entry, word);
        entry += entry_size;
    }
    return STK_EXIF_UPRIGHT;
}

int stk_exif_orientation(const uint8_t *bytes, size_t size)
{
    if (STK_HAS_MAGIC(bytes, size, 0, "Exif\0\0"))
        bytes += 6, size -= 6;

    const tiff t = {bytes, size, .is_big_endian = STK_HAS_MAGIC(bytes, size, 0, "MM")};
    const uint64_t version = number(&t, 2, 2);
    if (!t.is_big_endian && !STK_HAS_MAGIC(bytes, size, 0, "II"))
        return STK_EXIF_UPRIGHT;
    if (version != TIFF_VERSION && version != BIG_TIFF_VERSION)
        return STK_EXIF_UPRIGHT;
    return search_directory(&t, version == TIFF_VERSION ? 4 : 8);
}
