#include "media/ogg_pages.h"

#include "base/alloc.h"
#include "base/arith.h"
#include "base/little_endian.h"
#include "kernels/checksum/ogg_crc.h"

#include <inttypes.h>
#include <string.h>

enum { FLAGS = 5, GRANULE = 6, NUMBER = 18, SEGMENTS = 26, HEADER = 27 };
enum { CONTINUES = 1, BEGINS = 2, ENDS = 4 };

typedef struct {
    const uint8_t *bytes;
    int64_t size; /* 0 if no page starts there */
    bool is_cut;
} ogg_page;

static ogg_page page_at(const stk_audio_source *source, int64_t offset)
{
    const uint8_t *at = stk_audio_source_bytes(source) + offset;
    const int64_t left = stk_audio_source_size(source) - offset;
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

static int64_t granule_of(const uint8_t *page)
{
    return (int64_t)stk_little_endian(page + GRANULE, 8);
}

/* The backend can pick from several streams, whose pages are numbered apart. */
static stk_status check_order(const stk_audio_source *source, const uint8_t *last,
                              const uint8_t *page, int64_t offset, bool *has_several)
{
    *has_several |= page[FLAGS] & BEGINS;
    if (*has_several && source->codec != STK_AUDIO_OTHER)
        return stk_fail(STK_ERROR_DATA,
                        "the Ogg file has several streams; make it one with ffmpeg");
    if (*has_several ||
        stk_little_endian(page + NUMBER, 4) == stk_little_endian(last + NUMBER, 4) + 1)
        return STK_OK;
    return fail_at(offset,
                   "an Ogg page is missing; if the file was recorded from a broadcast, remux it");
}

/* Anything may follow the page that ends the stream, except another stream. */
stk_status stk_check_ogg_pages(stk_audio_source *source)
{
    const uint8_t *last = NULL;
    bool has_several = false;
    int64_t at = 0;

    for (ogg_page page; (page = page_at(source, at)).size; last = page.bytes, at += page.size) {
        if (page.is_cut)
            return stk_fail_audio_cut_short("the file ends within a page");
        if (stk_ogg_crc(page.bytes, (size_t)page.size) !=
            stk_little_endian(page.bytes + STK_OGG_CRC_OFFSET, 4))
            return fail_at(at, "an Ogg page fails its checksum");
        if (last)
            STK_TRY(check_order(source, last, page.bytes, at, &has_several));
    }
    if (at < stk_audio_source_size(source) && !(last && (last[FLAGS] & ENDS)))
        return fail_at(at, "no Ogg page starts there");
    source->file.size = source->origin + at;
    return STK_OK;
}

/* Takes a packet's segments on this page. Gives whether it ends there. */
static bool take_segments(stk_ogg_place *place, const uint8_t *page, stk_ogg_packet *part)
{
    bool has_ended = false;

    *part = (stk_ogg_packet){page + HEADER + page[SEGMENTS] + place->body, 0, place->page,
                             granule_of(page)};
    while (!has_ended && place->segment < page[SEGMENTS]) {
        const int size = page[HEADER + place->segment++];
        part->size += size;
        place->body += size;
        has_ended = size < UINT8_MAX;
    }
    if (place->segment == page[SEGMENTS])
        *place = (stk_ogg_place){place->page + HEADER + page[SEGMENTS] + place->body, 0, 0};
    return has_ended;
}

/* A stream may start in the middle of a packet, which is then dropped. */
stk_status stk_read_ogg_packet(stk_ogg_reader *r, stk_ogg_packet *packet)
{
    const uint8_t *bytes = stk_audio_source_bytes(&r->source);
    int64_t held = 0;

    while (r->next.page < stk_audio_source_size(&r->source)) {
        const uint8_t *page = bytes + r->next.page;
        const bool is_rest = r->next.segment == 0 && (page[FLAGS] & CONTINUES);
        const bool has_ended = take_segments(&r->next, page, packet);

        if (held == 0 && (is_rest || packet->size == 0))
            continue;
        if (held == 0 && has_ended)
            return STK_OK;
        STK_TRY(STK_RESERVE(r->joined, r->capacity, held + packet->size));
        memcpy(r->joined + held, packet->bytes, (size_t)packet->size);
        held += packet->size;
        *packet = (stk_ogg_packet){r->joined, held, packet->page, packet->granule};
        if (has_ended)
            return STK_OK;
    }
    *packet = (stk_ogg_packet){0};
    return held ? stk_fail_audio_cut_short("the file ends within a packet") : STK_OK;
}
