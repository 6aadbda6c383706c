#include "sound.h"

#include "demuxer.h"
#include "errors.h"
#include "sound_decoder.h"

#include <libavutil/opt.h>
#include <libswresample/swresample.h>

/* In seconds. */
#define SEEK_MARGIN 1.5 /* A muxer may put sound this far from the frames that it goes with. */
#define PRE_ROLL 0.25   /* Decoders and the resampler settle within this. */
#define JITTER 0.03     /* Containers round time stamps. Anything more is a gap. */

typedef struct {
    stk_sound_request *request;
    double start; /* in the container's time */
    input in;
    demuxer demuxer;
    AVCodecContext *decoder;
    AVFrame *decoded, *resampled;
    SwrContext *resampler;
    double next_time; /* from `start`, of the next sample that goes into the resampler */
    int64_t place;    /* in the result, of the next that comes out */
} sound_reader;

static double time_of(const sound_reader *r, int64_t stamp)
{
    return (double)stamp * av_q2d(r->demuxer.stream->time_base) - r->start;
}

static stk_status fail_damaged(const sound_reader *r, int code)
{
    return fail_in_ffmpeg(code, "the video's sound is damaged near %.2f s",
                          FFMAX(r->request->start + r->next_time, 0));
}

static stk_status start_decoding(sound_reader *r)
{
    const AVStream *stream = r->demuxer.stream;

    r->decoded = av_frame_alloc();
    r->resampled = av_frame_alloc();
    r->resampler = swr_alloc();
    if (!r->decoded || !r->resampled || !r->resampler)
        return fail_out_of_memory();
    av_opt_set_double(r->resampler, "rematrix_maxval", 1, 0); /* A mix is then a mean. */
    return open_sound_decoder(&r->decoder, stream->codecpar, stream->time_base);
}

/* Without a frame, it gives what the resampler still holds. */
static stk_status resample(sound_reader *r, const AVFrame *frame)
{
    const stk_sound_request *request = r->request;
    AVFrame *out = r->resampled;

    av_frame_unref(out);
    out->format = AV_SAMPLE_FMT_FLT;
    out->sample_rate = request->sample_rate;
    av_channel_layout_default(&out->ch_layout, request->channels);
    const int code = swr_convert_frame(r->resampler, out, frame);
    if (code < 0)
        return fail_damaged(r, code);
    const int64_t begin = FFMAX(r->place, 0),
                  end = FFMIN(r->place + out->nb_samples, request->length);
    if (begin < end)
        memcpy(request->samples + begin * request->channels,
               (const float *)out->data[0] + (begin - r->place) * request->channels,
               (size_t)((end - begin) * request->channels) * sizeof(float));
    r->place += out->nb_samples;
    return STK_OK;
}

static stk_status flush_resampler(sound_reader *r)
{
    const stk_status status = swr_is_initialized(r->resampler) ? resample(r, NULL) : STK_OK;

    swr_close(r->resampler);
    return status;
}

static stk_status place_frame(sound_reader *r, AVFrame *frame)
{
    const double time = frame->pts == AV_NOPTS_VALUE ? r->next_time : time_of(r, frame->pts);

    if (frame->ch_layout.order == AV_CHANNEL_ORDER_UNSPEC)
        av_channel_layout_default(&frame->ch_layout, frame->ch_layout.nb_channels);
    if (!swr_is_initialized(r->resampler) || fabs(time - r->next_time) > JITTER) {
        STK_TRY(flush_resampler(r));
        r->next_time = time;
        r->place = llround(av_clipd(time, -1e9, 1e9) * r->request->sample_rate);
    }
    r->next_time += (double)frame->nb_samples / frame->sample_rate;
    return resample(r, frame);
}

/* Before the stretch, a packet may fail for want of those before it. */
static stk_status decode_packet_of_sound(sound_reader *r, const AVPacket *packet, bool may_fail)
{
    int code = avcodec_send_packet(r->decoder, packet);

    while (code >= 0 && (code = avcodec_receive_frame(r->decoder, r->decoded)) >= 0)
        STK_TRY(place_frame(r, r->decoded));
    const bool is_fine = code == AVERROR(EAGAIN) || code == AVERROR_EOF || may_fail;
    return is_fine ? STK_OK : fail_damaged(r, code);
}

static double packet_time(const sound_reader *r)
{
    const int64_t pts = r->demuxer.packet->pts;

    return pts == AV_NOPTS_VALUE ? r->next_time : time_of(r, pts);
}

/* Leaves the demuxer with a packet from before the stretch, or with the first of all. Only frames
 * are sure to be in a container's index, so it seeks among those. */
static stk_status find_start(sound_reader *r, bool *has_ended)
{
    demuxer *d = &r->demuxer;

    STK_TRY(open_demuxer(d, &r->in, AVMEDIA_TYPE_AUDIO));
    const int guide = av_find_best_stream(d->format, AVMEDIA_TYPE_VIDEO, -1, -1, NULL, 0);
    if (r->request->start > SEEK_MARGIN && d->stream && guide >= 0) {
        AVStream *frames = d->format->streams[guide];
        frames->discard = AVDISCARD_DEFAULT;
        av_seek_frame(d->format, guide,
                      llround((r->start - SEEK_MARGIN) / av_q2d(frames->time_base)),
                      AVSEEK_FLAG_BACKWARD);
        frames->discard = AVDISCARD_ALL;
        STK_TRY(demux(d, has_ended));
        if (!*has_ended && packet_time(r) < -PRE_ROLL)
            return STK_OK;
        close_demuxer(d);
        STK_TRY(open_demuxer(d, &r->in, AVMEDIA_TYPE_AUDIO));
    }
    return demux(d, has_ended);
}

static stk_status read_stretch(sound_reader *r)
{
    const AVPacket *packet = NULL;
    bool has_ended = false;

    STK_TRY(find_start(r, &has_ended));
    r->request->has_sound = !has_ended;
    if (has_ended)
        return STK_OK;
    STK_TRY(start_decoding(r));
    for (packet = r->demuxer.packet; !has_ended && r->place < r->request->length;) {
        const double time = packet_time(r);
        const double end = time + (double)packet->duration * av_q2d(r->demuxer.stream->time_base);
        if (packet->size > 0 && (packet->duration <= 0 || end >= -PRE_ROLL))
            STK_TRY(decode_packet_of_sound(r, packet, time < -PRE_ROLL / 2));
        STK_TRY(demux(&r->demuxer, &has_ended));
    }
    if (!has_ended)
        return STK_OK;
    STK_TRY(decode_packet_of_sound(r, NULL, false));
    return flush_resampler(r);
}

stk_status decode_sound(const stk_file *file, const video_header *header,
                        stk_sound_request *request)
{
    sound_reader r = {request, header->origin + request->start, .in = {.file = file}};

    if (header->has_jumps)
        return stk_fail(STK_ERROR_DATA, "the video's time stamps start again in mid-stream, so its "
                                        "sound cannot be kept in step; remux it");
    const stk_status status = read_stretch(&r);
    swr_free(&r.resampler);
    av_frame_free(&r.resampled);
    av_frame_free(&r.decoded);
    avcodec_free_context(&r.decoder);
    close_demuxer(&r.demuxer);
    free_input(&r.in);
    return status;
}
