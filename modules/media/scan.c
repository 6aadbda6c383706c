#include "scan.h"

#include "demuxer.h"
#include "errors.h"

typedef struct {
    scan *scan;
    demuxer demuxer;
    int64_t first_pts, latest_pts, jump; /* `jump` is added to the container's times */
} scanner;

void free_scan(const scan *s)
{
    free_input(&s->in);
    av_free(s->notes);
    av_free(s->video.packets);
    av_free(s->video.frame_packets);
    av_free(s->video.times);
    av_free(s->video.extradata);
}

/* The stream. */

static const int32_t *display_matrix(const AVStream *stream)
{
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 100)
    const AVCodecParameters *codec = stream->codecpar;
    const AVPacketSideData *found = av_packet_side_data_get(
        codec->coded_side_data, codec->nb_coded_side_data, AV_PKT_DATA_DISPLAYMATRIX);
    return found ? (const int32_t *)found->data : NULL;
#else
    return (const int32_t *)av_stream_get_side_data(stream, AV_PKT_DATA_DISPLAYMATRIX, NULL);
#endif
}

/* The matrix takes (x, y) to (m0 x + m3 y, m1 x + m4 y). It counts as the nearest quarter turn. */
static void read_orientation(video_header *header, const int32_t *m)
{
    header->transposes = llabs(m[1]) > llabs(m[0]);
    header->flips_x = m[header->transposes ? 1 : 0] < 0;
    header->flips_y = m[header->transposes ? 3 : 4] < 0;
}

static stk_status set_extradata(scanner *s, const uint8_t *data, int size)
{
    video *v = &s->scan->video;

    if (size > 0 && !(v->extradata = av_memdup(data, (size_t)size)))
        return fail_out_of_memory();
    v->header.codec.extradata_size = size;
    v->header.bitstream = describe_bitstream(v->header.codec.id, data, size);
    return STK_OK;
}

static stk_status describe_stream(scanner *s)
{
    const AVStream *stream = s->demuxer.stream;
    const AVCodecParameters *codec = stream->codecpar;
    const AVRational rate = stream->avg_frame_rate;
    video_header *header = &s->scan->video.header;

    STK_TRY(check_codec(codec->codec_id));
    if ((int64_t)codec->height * codec->width > s->scan->options->max_pixels)
        return stk_fail(STK_ERROR_LIMIT,
                        "a frame of %d x %d pixels is above the limit of %" PRId64
                        "; set max_pixels to raise it",
                        codec->width, codec->height, s->scan->options->max_pixels);
    header->codec = (codec_setup){codec->codec_id,
                                  codec->codec_tag,
                                  codec->height,
                                  codec->width,
                                  codec->color_range,
                                  codec->color_space,
                                  0};
    if (display_matrix(stream))
        read_orientation(header, display_matrix(stream));
    s->scan->tick = av_q2d(stream->time_base);
    s->scan->frame_seconds = rate.num > 0 && rate.den > 0 ? 1 / av_q2d(rate) : 1.0 / 25;
    return set_extradata(s, codec->extradata, codec->extradata_size);
}

/* Its packets. */

static stk_status make_room(scan *s)
{
    const int64_t count = s->video.header.packet_count;
    const int64_t limit = FFMIN(s->options->max_video_frames, INT32_MAX / 2);

    if (count >= limit)
        return stk_fail(STK_ERROR_LIMIT,
                        "the video has more frames than the limit of %" PRId64
                        "; set max_video_frames to raise it",
                        limit);
    if ((size_t)count < s->capacity)
        return STK_OK;
    s->capacity = FFMAX(2 * s->capacity, 512);
    if (av_reallocp_array(&s->video.packets, s->capacity, sizeof(packet_info)) < 0 ||
        av_reallocp_array(&s->notes, s->capacity, sizeof(packet_notes)) < 0)
        return fail_out_of_memory();
    return STK_OK;
}

static stk_status check_packet(const scanner *s, const AVPacket *packet)
{
    const video *v = &s->scan->video;
    size_t size = 0;
    const uint8_t *extradata = av_packet_get_side_data(packet, AV_PKT_DATA_NEW_EXTRADATA, &size);

    if (packet->size > MAX_PACKET_BYTES)
        return stk_fail(STK_ERROR_DATA, "the video is damaged at frame %d: it has %d bytes",
                        v->header.packet_count, packet->size);
    if (size > 0 && (size != (size_t)v->header.codec.extradata_size ||
                     memcmp(extradata, v->extradata, size) != 0))
        return stk_fail(STK_ERROR_DATA,
                        "the video's size or format changes at frame %d; encode it again in one",
                        v->header.packet_count);
    return STK_OK;
}

/* Most containers put the data right after a few bytes of their own. */
static stk_status locate_data(scan *s, const AVPacket *packet, int64_t *position)
{
    enum { LONGEST_PREFIX = 32 };
    const int64_t room = FFMIN(packet->size + LONGEST_PREFIX, s->in.file->size - packet->pos);
    const uint8_t *block = NULL, *found = NULL;

    if (packet->pos >= 0 && room >= packet->size)
        STK_TRY(peek_input(&s->in, packet->pos, room, &block));
    for (int64_t skip = 0; block && !found && skip + packet->size <= room; skip++)
        found = memcmp(block + skip, packet->data, (size_t)packet->size) == 0 ? block + skip : NULL;
    s->video.header.is_direct = found != NULL;
    *position = found ? packet->pos + (found - block) : -1;
    return STK_OK;
}

static stk_status look_inside(scanner *s, const AVPacket *packet, packet_info *info,
                              packet_notes *notes)
{
    video *v = &s->scan->video;
    const packet_traits traits = inspect_packet(&v->header.bitstream, packet->data, packet->size);

    info->is_key &= !traits.needs_earlier;
    notes->is_hidden |= traits.is_invisible;
    /* Later key frames need not repeat the stream's parameters. */
    if (!v->extradata && traits.header_bytes > 0)
        STK_TRY(set_extradata(s, packet->data, traits.header_bytes));
    return v->header.is_direct ? locate_data(s->scan, packet, &notes->data_position) : STK_OK;
}

/* Where two files were joined, the times start again. Those of the second go after the first's. */
static void mend_times(scanner *s, bool is_key, packet_notes *notes)
{
    video_header *header = &s->scan->video.header;

    if (notes->pts == AV_NOPTS_VALUE)
        return;
    if (is_key && !notes->is_hidden && av_sat_add64(notes->pts, s->jump) <= s->latest_pts) {
        const int64_t span = av_sat_sub64(s->latest_pts, s->first_pts);
        const int64_t gap = FFMAX(span / FFMAX(header->packet_count - 1, 1), 1);
        s->jump = av_sat_sub64(av_sat_add64(s->latest_pts, gap), notes->pts);
        header->has_jumps = true;
    }
    notes->pts = av_sat_add64(notes->pts, s->jump);
    if (!notes->is_hidden) {
        s->first_pts = FFMIN(s->first_pts, notes->pts);
        s->latest_pts = FFMAX(s->latest_pts, notes->pts);
    }
}

/* A transport stream's counters also start again at a joint, which looks like a loss just before a
 * key frame. The decoder still notices a real one. */
static void forgive_joint(video *v)
{
    enum { PARSER_DELAY = 2 };

    for (int32_t at = FFMAX(v->header.packet_count - PARSER_DELAY, 0); at <= v->header.packet_count;
         at++)
        v->packets[at].is_corrupt = false;
}

static stk_status add_packet(scanner *s, const AVPacket *packet)
{
    video *v = &s->scan->video;

    if (v->header.packet_count == 0)
        STK_TRY(describe_stream(s));
    STK_TRY(check_packet(s, packet));
    STK_TRY(make_room(s->scan));
    packet_info *info = &v->packets[v->header.packet_count];
    packet_notes *notes = &s->scan->notes[v->header.packet_count];
    *info = (packet_info){packet->pos, NO_FRAME, (unsigned)packet->size,
                          .is_key = packet->flags & AV_PKT_FLAG_KEY ||
                                    v->header.codec.id == AV_CODEC_ID_MJPEG,
                          .is_corrupt = (packet->flags & AV_PKT_FLAG_CORRUPT) != 0};
    *notes = (packet_notes){packet->pts, packet->dts, .data_position = packet->pos,
                            .is_hidden = packet->flags & AV_PKT_FLAG_DISCARD};
    if (v->header.keys_are_checked)
        STK_TRY(look_inside(s, packet, info, notes));
    mend_times(s, info->is_key, notes);
    if (info->is_key && s->demuxer.container->is_packet_stream)
        forgive_joint(v);
    v->header.packet_count++;
    return STK_OK;
}

static stk_status fail_at(const demuxer *d, int frame)
{
    return d->io->eof_reached ? fail_cut_short("the file ends within frame %d", frame)
                              : fail_in_ffmpeg(0, "the video is damaged at frame %d", frame);
}

static stk_status add_packets(scanner *s)
{
    demuxer *d = &s->demuxer;
    video_header *header = &s->scan->video.header;
    bool has_ended = false;

    header->is_direct = !d->container->is_packet_stream;
    header->keys_are_checked = !d->container->lists_packets || !d->stream;
    for (int number = 0; !has_ended; number++) {
        STK_TRY(header->keys_are_checked ? demux(d, &has_ended)
                                         : demux_without_data(d, number, &has_ended));
        /* It has passed over what it could not read, and later frames would have wrong numbers. A
         * transport stream's parser also complains of frames before the first key frame. */
        if (logged_error() && !d->container->is_packet_stream)
            return fail_at(d, header->packet_count);
        if (!has_ended && d->packet->size > 0)
            STK_TRY(add_packet(s, d->packet));
    }
    return STK_OK;
}

static stk_status finish(scan *s)
{
    video *v = &s->video;
    const int32_t count = v->header.packet_count;

    if (count == 0)
        return stk_fail(STK_ERROR_DATA, "the file has no video: it holds only sound, or nothing");
    if (v->packets[count - 1].is_corrupt)
        return fail_cut_short("the file ends within frame %d", count - 1);
    for (int32_t i = 0; i < count && v->header.is_direct; i++)
        v->packets[i].position = s->notes[i].data_position;
    while (s->first_key < count && !v->packets[s->first_key].is_key)
        s->first_key++;
    s->first_key %= count; /* With none, it is for the decoder to find out. */
    v->packets[s->first_key].is_key = v->packets[s->first_key].opens_run = true;
    return STK_OK;
}

stk_status scan_packets(scan *s)
{
    scanner self = {.scan = s, .first_pts = INT64_MAX, .latest_pts = INT64_MIN};
    stk_status status = open_demuxer(&self.demuxer, &s->in, AVMEDIA_TYPE_VIDEO);

    if (status == STK_OK)
        status = add_packets(&self);
    close_demuxer(&self.demuxer);
    return status == STK_OK ? finish(s) : status;
}
