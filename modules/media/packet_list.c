#include "packet_list.h"

#include "bare_streams.h"
#include "demuxer.h"
#include "errors.h"

#include <libavutil/intreadwrite.h>

stk_status add_packet(packet_list *list, int64_t offset, int size)
{
    packet_place *grown = av_fast_realloc(list->packets, &list->packet_capacity,
                                          ((size_t)list->count + 1) * sizeof *grown);

    if (!grown)
        return fail_out_of_memory();
    list->packets = grown;
    list->packets[list->count++] = (packet_place){offset, size};
    return STK_OK;
}

void free_packet_list(packet_list *list)
{
    avcodec_parameters_free(&list->codec);
    av_free(list->copy);
    av_free(list->packets);
}

/* An index may list the same bytes over and over. Matroska's compression saves far less. */
static stk_status copy_packet(packet_list *list, const AVPacket *packet, int64_t file_size)
{
    enum { MOST_GROWTH = 16 };
    const packet_place *last = list->count ? &list->packets[list->count - 1] : NULL;
    const int64_t offset = last ? last->offset + last->size : 0;

    if ((offset + packet->size) / MOST_GROWTH > file_size)
        return stk_fail(STK_ERROR_DATA, "the audio is damaged: it has more data than its file");
    uint8_t *grown =
        av_fast_realloc(list->copy, &list->copy_capacity, (size_t)(offset + packet->size));
    if (!grown)
        return fail_out_of_memory();
    list->bytes = list->copy = grown;
    memcpy(grown + offset, packet->data, (size_t)packet->size);
    return add_packet(list, offset, packet->size);
}

/* Only MP4 gives a track's duration to the sample. Versions of FFmpeg differ on its last packet's.
 */
static int64_t samples_left(const demuxer *d)
{
    const AVRational sample = {1, FFMAX(d->stream->codecpar->sample_rate, 1)};
    const AVIndexEntry *first = avformat_index_get_entry(d->stream, 0);

    if (!d->container->lists_packets || !first || d->stream->duration < 0)
        return 0;
    const int64_t end = av_sat_add64(FFMAX(first->timestamp, 0), d->stream->duration);
    const int64_t left = av_sat_sub64(end, d->packet->dts);
    return left > 0 && left <= INT32_MAX ? av_rescale_q(left, d->stream->time_base, sample) : 0;
}

static void note_trimming(packet_list *list, const demuxer *d)
{
    size_t size = 0;
    const uint8_t *skip = av_packet_get_side_data(d->packet, AV_PKT_DATA_SKIP_SAMPLES, &size);

    if (list->count == 0 && size >= 8)
        list->lead = AV_RL32(skip);
    list->trail = size >= 8 ? AV_RL32(skip + 4) : 0;
    list->last_length = samples_left(d);
}

/* A demuxer passes over what it cannot read, and only its log tells. */
static stk_status check_nothing_lost(const packet_list *list, const demuxer *d)
{
    if (!demuxer_logged_error() || d->container->is_packet_stream)
        return STK_OK;
    return strstr(logged_error(), "ended prematurely")
               ? fail_cut_short("the file ends within packet %d", list->count)
               : fail_in_ffmpeg(0, "the audio is damaged at packet %d", list->count);
}

static stk_status demux_all(packet_list *list, demuxer *d, input *in)
{
    bool has_ended = false;

    STK_TRY(open_demuxer(d, in, AVMEDIA_TYPE_AUDIO));
    for (;;) {
        STK_TRY(demux(d, &has_ended));
        STK_TRY(check_nothing_lost(list, d));
        if (has_ended)
            break;
        /* The last packet of a WAV from a pipe is short, and the library has checked any other. */
        if ((d->packet->flags & AV_PKT_FLAG_CORRUPT) && !d->container->is_only_for_audio)
            return fail_cut_short("the packet at byte %" PRId64 " is not whole", d->packet->pos);
        note_trimming(list, d);
        if (d->packet->size > 0)
            STK_TRY(copy_packet(list, d->packet, in->file->size));
    }
    if (!d->stream)
        return stk_fail(STK_ERROR_DATA, "the file has no sound track");
    if (d->container->lists_packets && list->count < avformat_index_get_entries_count(d->stream))
        return fail_cut_short("the file ends before packet %d", list->count);
    return avcodec_parameters_copy(list->codec, d->stream->codecpar) < 0 ? fail_out_of_memory()
                                                                         : STK_OK;
}

stk_status list_packets(packet_list *list, const uint8_t *bytes, int64_t size)
{
    const stk_file file = stk_file_in_memory(bytes, size);
    const int64_t start = find_bare_stream(bytes, size);
    input in = {.file = &file};
    demuxer d = {0};

    if (!(list->codec = avcodec_parameters_alloc()))
        return fail_out_of_memory();
    if (start >= 0)
        return split_bare_stream(list, bytes + start, size - start);
    const stk_status status = demux_all(list, &d, &in);
    close_demuxer(&d);
    free_input(&in);
    return status;
}
