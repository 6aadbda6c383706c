#include "media/ogg_pages.h"

#include "base/arith.h"
#include "base/little_endian.h"
#include "kernels/checksum/ogg_crc.h"
#include "storage/memory.h"

#include <inttypes.h>
#include <string.h>

enum { FLAGS = 5, GRANULE = 6, NUMBER = 18, SEGMENTS = 26, HEADER = 27 };
enum { BEGINS = 2, ENDS = 4 };

typedef struct {
    const uint8_t *bytes;
    int64_t size; /* 0 if no page starts there */
    bool is_cut;
} ogg_page;

static ogg_page page_at(const stk_audio_source *source, int64_t offset)
{
    const uint8_t *at =
        (const uint8_t *)stk_bytes_in_memory(&source->file) + source->origin + offset;
    const int64_t left = source->file.size - source->origin - offset;
    int64_t size = HEADER;

    if (left == 0 || memcmp(at, "OggS", (size_t)STK_MIN(left, 4)) != 0)
        return (ogg_page){0};
    for (int i = 0; size <= left && i < at[SEGMENTS]; i++)
        size += 1 + (HEADER + i < left ? at[HEADER + i] : 0);
    return (ogg_page){at, size, size > left};
}

static stk_status fail_at(int64_t offset, const char *cause)
{
    return stk_fail(STK_ERROR_DATA, "the audio is damaged at byte %" PRId64 " (%s)", offset, cause);
}

stk_status stk_check_ogg_checksums(const stk_audio_source *source, stk_checked_pages *checked,
                                   int64_t begin, int64_t end)
{
    if (begin < checked->begin)
        *checked = (stk_checked_pages){0};
    while (checked->end < end) {
        const ogg_page page = page_at(source, checked->end);
        if (!page.size || page.is_cut)
            break;
        if (checked->end + page.size <= begin)
            checked->begin = checked->end + page.size;
        else if (stk_ogg_crc(page.bytes, (size_t)page.size) !=
                 stk_little_endian(page.bytes + STK_OGG_CRC_OFFSET, 4))
            return fail_at(checked->end, "an Ogg page fails its checksum");
        checked->end += page.size;
    }
    return STK_OK;
}

/* The backend can pick from several streams, whose pages are numbered apart. */
static stk_status check_order(const stk_audio_source *source, const uint8_t *last,
                              const uint8_t *page, int64_t offset, bool *has_several)
{
    *has_several |= page[FLAGS] & BEGINS;
    if (*has_several && !source->needs_backend)
        return stk_fail(STK_ERROR_DATA,
                        "the Ogg file has several streams; make it one with ffmpeg");
    if (*has_several ||
        stk_little_endian(page + NUMBER, 4) == stk_little_endian(last + NUMBER, 4) + 1)
        return STK_OK;
    return fail_at(offset, "an Ogg page is missing");
}

/* Anything may follow the page that ends the stream, except another stream. */
stk_status stk_check_ogg_pages(stk_audio_source *source)
{
    const uint8_t *last = NULL;
    bool has_several = false;
    int64_t at = 0, samples = 0;

    for (ogg_page page; (page = page_at(source, at)).size; last = page.bytes, at += page.size) {
        if (page.is_cut)
            return stk_fail_audio_cut_short("the file ends within a page");
        if (last)
            STK_TRY(check_order(source, last, page.bytes, at, &has_several));
        const int64_t granule = (int64_t)stk_little_endian(page.bytes + GRANULE, 8);
        source->last_page_length = granule > samples ? granule - samples : source->last_page_length;
        samples = STK_MAX(granule, samples);
    }
    if (source->origin + at < source->file.size && !(last && (last[FLAGS] & ENDS)))
        return fail_at(at, "no Ogg page starts there");
    return source->needs_backend ? stk_check_ogg_checksums(source, &(stk_checked_pages){0}, 0, at)
                                 : STK_OK;
}
