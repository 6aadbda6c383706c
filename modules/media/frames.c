/* Frames are known by the tags of their packets, never by counting them. A run usually ends by
 * draining the decoder. But when a thread gets clip after clip of one video, it instead decodes a
 * few packets more, and goes on from there the next time. */
#include "frames.h"

#include "errors.h"
#include "excerpt.h"

#include <libavutil/pixdesc.h>

enum {
    HIDDEN_TAG = -1,
    DOOMED_TAG = -2, /* of a frame that may lack its references, and is not wanted */
    MAX_HELD = 32,
};

/* What a thread keeps. Packets have their numbers in the whole video. */
typedef struct {
    decoder decoder;
    codec_setup setup;
    bool is_tainted; /* Packets have set parameters, which it would keep. */

    uint64_t video;
    int64_t first_wanted, last_shown;
    int32_t next_packet;
    bool is_under_way;       /* It has not been drained, so it can take that packet. */
    bool is_at_start;        /* Since the key frame, all packets have been leading ones. */
    AVFrame *held[MAX_HELD]; /* the latest that were wanted or came out after those, in order */
    int held_count;
} kept_decoder;

/* One run, and the frames that are wanted of it. */
typedef struct {
    kept_decoder *kept;
    const stk_decode_request *request;
    const excerpt *excerpt;
    run run;
    stk_ints frames;
    int64_t done;
    bool goes_on;
} task;

static void drop_held(kept_decoder *s)
{
    while (s->held_count > 0)
        av_frame_free(&s->held[--s->held_count]);
}

static void reset(kept_decoder *s)
{
    drop_held(s);
    close_decoder(&s->decoder);
    *s = (kept_decoder){0};
}

void close_kept_decoder(void *kept)
{
    if (kept)
        reset(kept);
    av_free(kept);
}

/* Frames that come out. */

static bool is_full_range(const AVFrame *frame, const AVPixFmtDescriptor *format)
{
    return frame->color_range == AVCOL_RANGE_JPEG || strncmp(format->name, "yuvj", 4) == 0;
}

static stk_status pass_on(const task *t, const AVFrame *frame)
{
    const video_header *header = &t->excerpt->header;
    const AVPixFmtDescriptor *format = av_pix_fmt_desc_get(frame->format);
    const bool is_grey = format->nb_components == 1;
    stk_video_frame out = {
        .size = sizeof out,
        .number = frame->pts,
        .shift_y = format->log2_chroma_h,
        .shift_x = format->log2_chroma_w,
        .depth = format->comp[0].depth,
        .matrix = format->flags & AV_PIX_FMT_FLAG_RGB  ? AVCOL_SPC_RGB
                  : frame->colorspace == AVCOL_SPC_RGB ? AVCOL_SPC_UNSPECIFIED
                                                       : (int)frame->colorspace,
        .is_full_range = is_full_range(frame, format),
    };

    if (frame->height != header->height || frame->width != header->width)
        return stk_fail(STK_ERROR_DATA,
                        "the video's size changes: frame %d has %d x %d pixels, and frame 0 has %d "
                        "x %d",
                        (int)frame->pts, frame->width, frame->height, header->width,
                        header->height);
    if (!is_grey && av_pix_fmt_count_planes(frame->format) < 3)
        return stk_fail(STK_ERROR_DATA, "frame %d has the pixel format %s, which is not converted",
                        (int)frame->pts, format->name);
    for (int i = 0; i < (is_grey ? 1 : 3); i++) {
        out.planes[i] = frame->data[i];
        out.strides[i] = frame->linesize[i];
    }
    return t->request->visit(t->request->context, &out);
}

static stk_status fail_at(int64_t frame, int code)
{
    return fail_in_ffmpeg(code, "the video is damaged at frame %" PRId64, FFMAX(frame, 0));
}

static stk_status hold(kept_decoder *s, const AVFrame *frame)
{
    if (s->held_count == MAX_HELD) {
        av_frame_free(&s->held[0]);
        memmove(s->held, s->held + 1, (size_t)--s->held_count * sizeof(AVFrame *));
    }
    return (s->held[s->held_count++] = av_frame_clone(frame)) ? STK_OK : fail_out_of_memory();
}

/* The next clip may overlap this one. */
static stk_status deliver(task *t, const AVFrame *frame)
{
    const bool is_past = t->done == t->frames.count;

    if (!is_past && frame->pts != t->frames.at[t->done])
        return STK_OK;
    if (t->goes_on)
        STK_TRY(hold(t->kept, frame));
    t->done += !is_past;
    return is_past ? STK_OK : pass_on(t, frame);
}

/* Those that are not wanted are checked too, since the wanted ones are made from them. */
static stk_status take_frame(void *context, AVFrame *frame)
{
    task *t = context;
    kept_decoder *s = t->kept;

    if (frame->pts == DOOMED_TAG)
        return STK_OK;
    if (frame->decode_error_flags || frame->flags & AV_FRAME_FLAG_CORRUPT)
        return fail_at(frame->pts < 0 ? s->last_shown : frame->pts, AVERROR_INVALIDDATA);
    if (frame->pts < 0)
        return STK_OK;
    if (frame->pts <= s->last_shown)
        return stk_fail(STK_ERROR_DATA,
                        "the video's time stamps are out of order at frame %d; encode it again",
                        (int)frame->pts);
    s->last_shown = frame->pts;
    return deliver(t, frame);
}

/* Whether each wanted frame is held, or is yet to come out. */
static bool can_go_on(const task *t)
{
    const kept_decoder *s = t->kept;
    int64_t found = 0;

    for (int i = 0; i < s->held_count && found < t->frames.count; i++)
        found += s->held[i]->pts == t->frames.at[found];
    return s->is_under_way && (found == t->frames.count || t->frames.at[found] > s->last_shown);
}

static stk_status deliver_held(task *t)
{
    kept_decoder *s = t->kept;
    AVFrame *held[MAX_HELD];
    const int count = s->held_count;
    stk_status status = STK_OK;

    memcpy(held, s->held, sizeof held);
    s->held_count = 0;
    for (int i = 0; i < count; i++) {
        status = status == STK_OK ? deliver(t, held[i]) : status;
        av_frame_free(&held[i]);
    }
    return status;
}

/* Packets that go in. */

static int by_frame(const void *one, const void *other)
{
    return FFDIFFSIGN(*(const int64_t *)one, *(const int64_t *)other);
}

static bool is_wanted(const task *t, int64_t frame)
{
    return bsearch(&frame, t->frames.at, (size_t)t->frames.count, sizeof frame, by_frame) ||
           (t->goes_on && frame > t->frames.at[t->frames.count - 1]);
}

static stk_status send_packet(task *t, int32_t at)
{
    kept_decoder *s = t->kept;
    const packet_info *packet = &t->excerpt->packets[at];
    const uint8_t *data = t->excerpt->data + packet->position;
    const packet_traits traits = inspect_packet(&t->excerpt->header.bitstream, data, packet->size);
    const bool wanted = is_wanted(t, packet->frame);
    int code = 0;

    s->next_packet = t->excerpt->packet_numbers[at] + 1;
    s->is_at_start &= at == t->run.begin || packet->is_leading;
    if (!wanted && traits.is_disposable && !t->excerpt->header.was_decoded)
        return STK_OK;
    s->is_tainted |= traits.header_bytes > 0;
    const bool is_doomed = s->is_at_start && packet->is_leading && !wanted;
    const int64_t tag = is_doomed || packet->is_frameless ? DOOMED_TAG
                        : packet->frame == NO_FRAME       ? HIDDEN_TAG
                                                          : packet->frame;
    STK_TRY(decode_packet(&s->decoder, data, packet->size, tag, take_frame, t, &code));
    if (is_doomed)
        clear_logged_error();
    else if (code < 0 || packet->is_corrupt || traits.is_damaged)
        return fail_at(tag < 0 ? s->last_shown : tag, code < 0 ? code : AVERROR_INVALIDDATA);
    return STK_OK;
}

static stk_status drain(task *t)
{
    kept_decoder *s = t->kept;
    int code = 0;

    s->is_under_way = false;
    STK_TRY(decode_packet(&s->decoder, NULL, 0, 0, take_frame, t, &code));
    return code < 0 ? fail_at(s->last_shown, code) : STK_OK;
}

/* Runs. */

static bool suits(const kept_decoder *s, const excerpt *e)
{
    const size_t size = (size_t)s->setup.extradata_size;

    return s->decoder.context && !s->is_tainted && is_reusable(s->setup.id) &&
           memcmp(&s->setup, &e->header.codec, sizeof s->setup) == 0 &&
           (size == 0 || memcmp(s->decoder.context->extradata, e->extradata, size) == 0);
}

static stk_status start_afresh(const task *t)
{
    kept_decoder *s = t->kept;

    drop_held(s);
    if (suits(s, t->excerpt)) {
        avcodec_flush_buffers(s->decoder.context);
    } else {
        reset(s);
        s->setup = t->excerpt->header.codec;
        STK_TRY(
            open_decoder(&s->decoder, &s->setup, t->excerpt->extradata, t->request->max_pixels));
    }
    s->next_packet = t->excerpt->packet_numbers[t->run.begin];
    s->last_shown = NO_FRAME;
    s->is_under_way = s->is_at_start = true;
    return STK_OK;
}

/* The last frame that a wanted one may be made from. */
static int64_t find_horizon(const task *t)
{
    int64_t horizon = NO_FRAME;

    for (int32_t at = t->run.begin; at < t->run.end; at++)
        horizon = FFMAX(horizon, t->excerpt->packets[at].frame);
    return horizon;
}

static stk_status decode_run(task *t)
{
    kept_decoder *s = t->kept;
    const excerpt *e = t->excerpt;
    const int64_t horizon = t->goes_on ? find_horizon(t) : INT64_MAX;
    const int32_t end = t->goes_on ? e->header.packet_count : t->run.end;

    t->done = 0;
    clear_logged_error();
    STK_TRY(t->goes_on && can_go_on(t) ? deliver_held(t) : start_afresh(t));
    for (int32_t at = t->run.begin + s->next_packet - e->packet_numbers[t->run.begin];
         at < end && e->packet_numbers[at] == s->next_packet && s->last_shown < horizon; at++)
        STK_TRY(send_packet(t, at));
    if (s->last_shown < horizon)
        STK_TRY(drain(t));
    if (t->done < t->frames.count)
        return fail_at(t->frames.at[t->done], AVERROR_INVALIDDATA);
    s->video = t->request->video;
    s->first_wanted = t->frames.at[0];
    return STK_OK;
}

static stk_status run_task(task *t)
{
    kept_decoder *s = t->kept;

    t->goes_on = s->decoder.context && s->video == t->request->video &&
                 s->first_wanted < t->frames.at[0] &&
                 s->next_packet > t->excerpt->packet_numbers[t->run.begin];
    if (t->goes_on && decode_run(t) == STK_OK)
        return STK_OK;
    if (t->goes_on) /* It may have met damage that is past this clip. */
        reset(s);
    t->goes_on = false;
    const stk_status status = decode_run(t);
    if (status != STK_OK)
        reset(s);
    return status;
}

static int by_number(const void *number, const void *frame)
{
    return FFDIFFSIGN(*(const int64_t *)number, ((const excerpt_frame *)frame)->number);
}

static run run_for(const excerpt *e, int64_t frame, run previous)
{
    const excerpt_frame *found =
        bsearch(&frame, e->frames, (size_t)e->header.frame_count, sizeof *found, by_number);

    return find_run(e->packets, e->header.packet_count, found->packet, previous);
}

stk_status decode_frames(void **kept, const stk_decode_request *request)
{
    const excerpt e = view_excerpt(request->packets);
    const int64_t *next = request->frames.at, *end = next + request->frames.count;

    if (!*kept && !(*kept = av_mallocz(sizeof(kept_decoder))))
        return fail_out_of_memory();
    task t = {.kept = *kept, .request = request, .excerpt = &e};
    while (next < end) {
        t.frames.at = next;
        t.run = run_for(&e, *next++, (run){0});
        for (run longer; next < end && (longer = run_for(&e, *next, t.run)).begin == t.run.begin;
             next++)
            t.run = longer;
        t.frames.count = next - t.frames.at;
        STK_TRY(run_task(&t));
    }
    return STK_OK;
}
