/* Vorbis and Opus. Places are counted from the packets themselves. libsndfile goes by the positions
 * that pages state, and so gives shifted samples in files that were cut or remuxed. */
#include "base/alloc.h"
#include "base/arith.h"
#include "media/audio_decoder.h"
#include "media/ogg_codec.h"

#include <string.h>

typedef struct {
    stk_ogg_reader reader;
    const stk_ogg_codec *codec;
    void *state;
    stk_ogg_format format;
    int64_t lead; /* samples that are decoded, but are no sound */

    const float *decoded;
    int64_t begin, end; /* of those, counting the lead */
} ogg_stream;

/* A point at which a page ends. */
typedef struct {
    int64_t page;
    int64_t stated, counted; /* granules */
} page_end;

static stk_status fail_in_packet(const ogg_stream *s, int64_t sample)
{
    return stk_fail_audio_damaged((double)sample / s->format.sample_rate,
                                  "a packet cannot be decoded");
}

static stk_status read_headers(ogg_stream *s)
{
    stk_ogg_packet packet;

    for (int i = 0; i < s->codec->header_count; i++) {
        STK_TRY(stk_read_ogg_packet(&s->reader, &packet));
        if (!packet.bytes)
            return stk_fail_audio_cut_short("the file ends within its Ogg headers");
        STK_TRY(s->codec->read_header(&s->state, i, &packet, &s->format));
    }
    return STK_OK;
}

static void return_to(ogg_stream *s, stk_ogg_place place)
{
    s->reader.next = place;
    s->codec->restart(s->state);
}

/* Of the granules that a page has, those that it does not state. */
static int64_t surplus(page_end before, page_end end)
{
    const double counted = (double)(end.counted - before.counted);

    return (int64_t)STK_CLAMP(counted - ((double)end.stated - (double)before.stated), 0, counted);
}

/* The first page trims the start by stating less than it has, and the last page the end. */
static stk_status count_samples(ogg_stream *s, int64_t *length)
{
    const stk_ogg_place start = s->reader.next;
    const int unit = s->format.granules_per_sample;
    page_end first = {0}, before = {0}, last = {0};
    stk_ogg_packet packet;

    for (;;) {
        STK_TRY(stk_read_ogg_packet(&s->reader, &packet));
        if (!packet.bytes)
            break;
        const int64_t granules = s->codec->count_granules(s->state, &packet);
        if (granules < 0)
            return fail_in_packet(s, last.counted / unit);
        if (packet.page != last.page) {
            first = first.page ? first : last;
            before = last;
        }
        last = (page_end){packet.page, packet.granule, last.counted + granules};
    }
    const int64_t lead = s->format.delay ? s->format.delay : surplus((page_end){0}, first);
    s->lead = lead / unit;
    *length = STK_MAX(last.counted - surplus(before, last) - lead, 0) / unit;
    return_to(s, start);
    return STK_OK;
}

static stk_status open_ogg(stk_audio *audio, const stk_audio_source *source)
{
    ogg_stream *s = audio->stream = stk_calloc(1, sizeof *s);

    if (!s)
        return STK_ERROR_MEMORY;
    s->reader.source = *source;
    s->codec = source->codec == STK_AUDIO_OPUS ? &stk_opus_codec : &stk_vorbis_codec;
    STK_TRY(read_headers(s));
    audio->info.sample_rate = s->format.sample_rate;
    audio->info.channels = s->format.channels;
    return count_samples(s, &audio->info.length);
}

static stk_status read_packet(ogg_stream *s, stk_ogg_packet *packet)
{
    STK_TRY(stk_read_ogg_packet(&s->reader, packet));
    return packet->bytes ? STK_OK : fail_in_packet(s, s->end);
}

/* From the start, to the packet before the one that has the sample. That one then gives nothing. */
static stk_status skip_to(ogg_stream *s, int64_t sample)
{
    stk_ogg_place landing = s->reader.next;
    stk_ogg_packet packet;

    for (;;) {
        const stk_ogg_place place = s->reader.next;
        STK_TRY(read_packet(s, &packet));
        const int64_t length = s->codec->count_granules(s->state, &packet);
        if (s->end + length > sample)
            break;
        s->end += length;
        landing = place;
    }
    return_to(s, landing);
    return STK_OK;
}

static stk_status decode_next_packet(ogg_stream *s)
{
    stk_ogg_packet packet;

    STK_TRY(read_packet(s, &packet));
    const int64_t length = s->codec->decode(s->state, &packet, &s->decoded);
    s->begin = s->end;
    s->end += STK_MAX(length, 0);
    return length < 0 ? fail_in_packet(s, s->begin) : STK_OK;
}

static stk_status read_ogg(void *stream, int64_t start, int64_t length, stk_type type, void *to)
{
    ogg_stream *s = stream;
    const int64_t channels = s->format.channels, begin = s->lead + start, end = begin + length;

    (void)type; /* always float32 */
    if (s->codec->forgets && !s->decoded)
        STK_TRY(skip_to(s, begin));
    for (int64_t at = begin; at < end; at = s->end) {
        while (at >= s->end)
            STK_TRY(decode_next_packet(s));
        memcpy((float *)to + (at - begin) * channels, s->decoded + (at - s->begin) * channels,
               (size_t)((STK_MIN(s->end, end) - at) * channels) * sizeof(float));
    }
    return STK_OK;
}

static void close_ogg(void *stream)
{
    ogg_stream *s = stream;

    if (s->state)
        s->codec->close(s->state);
    stk_free(s->reader.joined);
    stk_free(s);
}

const stk_audio_decoder stk_ogg_decoder = {open_ogg, read_ogg, close_ogg};
