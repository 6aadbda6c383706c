/* Which packets give frames, and in what order. Time stamps tell that for most files. Where they
 * are missing or the decoder contradicts them, the whole video is decoded once. */
#include "errors.h"
#include "packet_reader.h"
#include "scan.h"

enum {
    NOT_SHOWN = -1,
    SAMPLE_PACKETS = 16, /* Reordering shows within so many. */
    EMPTY_VOP_BYTES = 8, /* An MPEG-4 packet this short only repeats a frame. */
};

/* A trial decoding of a video's first packets. */
typedef struct {
    scan *scan;
    int32_t end;
    int32_t *places; /* of each packet's frame in the output, or NOT_SHOWN */
    int32_t shown;
    packet_traits first; /* of the packet that it starts with */
    bool is_interlaced, may_reorder;
} trial;

static stk_status note_frame(void *context, AVFrame *frame)
{
    trial *t = context;
    video_header *header = &t->scan->video.header;

    /* A plain decode drops these. */
    if (frame->flags & AV_FRAME_FLAG_CORRUPT ||
        (t->first.opens_gop && t->shown == 0 && frame->pts != t->scan->first_key))
        return STK_OK;
    if (frame->pts < 0 || frame->pts >= t->end || t->places[frame->pts] != NOT_SHOWN)
        return stk_fail(STK_ERROR_DATA,
                        "the video is damaged at frame %d: it has no packet of its "
                        "own",
                        t->shown);
    if (t->shown == 0) {
        header->height = frame->height;
        header->width = frame->width;
    }
#ifdef AV_FRAME_FLAG_INTERLACED
    t->is_interlaced |= (frame->flags & AV_FRAME_FLAG_INTERLACED) != 0;
#else
    t->is_interlaced |= frame->interlaced_frame != 0;
#endif
    t->places[frame->pts] = t->shown++;
    return STK_OK;
}

static stk_status decode_packets(trial *t, decoder *d, packet_reader *reader)
{
    video *v = &t->scan->video;
    packet_data data;
    int code = 0, first_code = AVERROR_INVALIDDATA;

    STK_TRY(open_decoder(d, &v->header.codec, v->extradata, t->scan->options->max_pixels));
    d->context->skip_loop_filter = d->context->skip_idct = AVDISCARD_ALL;
    for (int32_t at = t->scan->first_key; at < t->end; at++) {
        STK_TRY(read_packet(reader, at, t->end, &data));
        if (at == t->scan->first_key)
            t->first = inspect_packet(&v->header.bitstream, data.bytes, data.size);
        STK_TRY(decode_packet(d, data.bytes, data.size, at, note_frame, t, &code));
        v->packets[at].is_corrupt |= code < 0;
        first_code = at == t->scan->first_key && code < 0 ? code : first_code;
    }
    t->may_reorder = d->context->has_b_frames > 0;
    STK_TRY(decode_packet(d, NULL, 0, 0, note_frame, t, &code));
    return t->shown > 0 ? STK_OK : fail_in_ffmpeg(first_code, "the video is damaged at frame 0");
}

static stk_status run_trial(trial *t, int32_t end)
{
    const video *v = &t->scan->video;
    packet_reader reader = {.in = &t->scan->in, .video = v};
    decoder d = {0};

    t->end = FFMIN(end, v->header.packet_count);
    t->shown = 0;
    for (int32_t i = 0; i < t->end; i++)
        t->places[i] = NOT_SHOWN;
    const stk_status status = decode_packets(t, &d, &reader);
    close_decoder(&d);
    close_packet_reader(&reader);
    return status;
}

/* By time stamps. */

static bool has_all_times(const scan *s)
{
    for (int32_t i = s->first_key; i < s->video.header.packet_count; i++)
        if (s->notes[i].pts == AV_NOPTS_VALUE || (s->video.header.codec.id == AV_CODEC_ID_MPEG4 &&
                                                  s->video.packets[i].size <= EMPTY_VOP_BYTES))
            return false;
    return true;
}

static bool times_reorder(const scan *s)
{
    for (int32_t i = s->first_key + 1; i < s->video.header.packet_count; i++)
        if (s->notes[i].pts < s->notes[i - 1].pts)
            return true;
    return false;
}

static bool agrees_with_times(const trial *t)
{
    const packet_notes *notes = t->scan->notes;

    for (int32_t i = t->scan->first_key; i < t->end; i++) {
        if (t->places[i] == NOT_SHOWN && !notes[i].is_hidden &&
            !t->scan->video.packets[i].is_corrupt)
            return false;
        for (int32_t k = t->scan->first_key; k < i && t->places[i] != NOT_SHOWN; k++)
            if (t->places[k] != NOT_SHOWN &&
                (t->places[k] < t->places[i]) != (notes[k].rank < notes[i].rank))
                return false;
    }
    return true;
}

/* The frames before the first key frame's time can be decoded in some videos, and not in others. */
static stk_status rank_by_times(trial *t, bool *is_right)
{
    scan *s = t->scan;
    const bool is_intra = s->video.header.codec.id == AV_CODEC_ID_MJPEG;
    int32_t end = s->first_key + 1;

    *is_right = is_intra || (has_all_times(s) && !s->video.header.has_jumps);
    if (!*is_right)
        return STK_OK;
    for (int32_t i = 0; i < s->video.header.packet_count; i++)
        s->notes[i].rank = is_intra ? i : s->notes[i].pts;
    while (end < s->video.header.packet_count && s->notes[end].rank < s->notes[s->first_key].rank)
        end++;
    STK_TRY(run_trial(t, end));
    *is_right = !t->first.needs_earlier; /* Only the decoder knows when it has recovered. */
    if (!*is_right)
        return STK_OK;
    for (int32_t i = 0; i < end; i++)
        s->notes[i].is_hidden |= t->places[i] == NOT_SHOWN;
    /* Fields may have a packet each, and a careless muxer takes the order of decoding for time. */
    if (t->is_interlaced || (t->may_reorder && !times_reorder(s))) {
        STK_TRY(run_trial(t, end + SAMPLE_PACKETS));
        *is_right = agrees_with_times(t);
    }
    return STK_OK;
}

static stk_status rank_by_decoding(trial *t)
{
    scan *s = t->scan;

    STK_TRY(run_trial(t, INT32_MAX));
    s->video.header.was_decoded = true;
    for (int32_t i = 0; i < t->end; i++) {
        s->video.packets[i].is_frameless = t->places[i] == NOT_SHOWN;
        s->notes[i].is_hidden |= t->places[i] == NOT_SHOWN;
        s->notes[i].rank = t->places[i];
    }
    return STK_OK;
}

/* Numbering. */

static int by_rank(const void *one, const void *other, void *context)
{
    const packet_notes *notes = context;

    return FFDIFFSIGN(notes[*(const int32_t *)one].rank, notes[*(const int32_t *)other].rank);
}

static void number_frames(scan *s)
{
    video *v = &s->video;
    int64_t key_rank = 0;
    int32_t count = 0;

    for (int32_t i = s->first_key; i < v->header.packet_count; i++) {
        key_rank = v->packets[i].is_key ? s->notes[i].rank : key_rank;
        v->packets[i].is_leading = s->notes[i].rank < key_rank;
        v->packets[i].frame = NO_FRAME;
        if (!s->notes[i].is_hidden)
            v->frame_packets[count++] = i;
    }
    qsort_r(v->frame_packets, (size_t)count, sizeof(int32_t), by_rank, s->notes);
    for (int32_t frame = 0; frame < count; frame++)
        v->packets[v->frame_packets[frame]].frame = frame;
    v->header.frame_count = count;
}

/* Where times go back, a muxer squeezes them together in the order of decoding. */
static bool times_are_apart(const scan *s)
{
    enum { FINE_TICKS = 16 }; /* With more for a frame, one tick is no real gap. */
    const int32_t *packets = s->video.frame_packets, count = s->video.header.frame_count;

    if (count < 2)
        return true;
    const int64_t span = av_sat_sub64(s->notes[packets[count - 1]].rank, s->notes[packets[0]].rank);
    const int64_t least = span / count > FINE_TICKS ? 2 : 1;
    for (int32_t i = 1; i < count; i++)
        if (av_sat_sub64(s->notes[packets[i]].rank, s->notes[packets[i - 1]].rank) < least)
            return false;
    return true;
}

static int by_value(const void *one, const void *other)
{
    return FFDIFFSIGN(*(const double *)one, *(const double *)other);
}

/* Gives false if a frame lacks that stamp. Stamps that are in the wrong order still tell when
 * frames are due. */
static bool take_stamps(const scan *s, bool of_decoding)
{
    const video *v = &s->video;

    for (int32_t frame = 0; frame < v->header.frame_count; frame++) {
        const packet_notes *notes = &s->notes[v->frame_packets[frame]];
        const int64_t stamp = of_decoding ? notes->dts : notes->pts;
        if (stamp == AV_NOPTS_VALUE)
            return false;
        v->times[frame] = (double)stamp;
    }
    qsort(v->times, (size_t)v->header.frame_count, sizeof(double), by_value);
    return true;
}

static void time_frames(scan *s)
{
    video *v = &s->video;
    const int32_t count = v->header.frame_count;
    const bool has_stamps = take_stamps(s, false) || take_stamps(s, true);
    const int64_t first_pts = s->notes[v->frame_packets[0]].pts;
    const double first = has_stamps                    ? v->times[0]
                         : first_pts == AV_NOPTS_VALUE ? 0
                                                       : (double)first_pts;

    v->header.origin = first * s->tick;
    for (int32_t frame = 0; frame < count; frame++)
        v->times[frame] =
            has_stamps ? (v->times[frame] - first) * s->tick : frame * s->frame_seconds;
    const double span = v->times[count - 1];
    v->times[count] = span + (span > 0 ? span / (count - 1) : s->frame_seconds);
}

static stk_status find_order(trial *t)
{
    scan *s = t->scan;
    bool is_right = false;

    STK_TRY(rank_by_times(t, &is_right));
    if (is_right)
        number_frames(s);
    if (!is_right || !times_are_apart(s)) {
        STK_TRY(rank_by_decoding(t));
        number_frames(s);
    }
    if (s->video.header.frame_count == 0)
        return stk_fail(STK_ERROR_DATA, "the video's edit list leaves no frame to show");
    time_frames(s);
    return STK_OK;
}

stk_status order_frames(scan *s)
{
    const size_t count = (size_t)s->video.header.packet_count;
    trial t = {.scan = s, .places = av_malloc_array(count, sizeof(int32_t))};

    s->video.frame_packets = av_malloc_array(count, sizeof(int32_t));
    s->video.times = av_malloc_array(count + 1, sizeof(double));
    const bool has_memory = t.places && s->video.frame_packets && s->video.times;
    const stk_status status = has_memory ? find_order(&t) : fail_out_of_memory();
    av_free(t.places);
    return status;
}
