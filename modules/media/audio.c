#include "audio.h"

#include "bare_streams.h"
#include "errors.h"
#include "sound_decoder.h"

#include <libswresample/swresample.h>

struct audio_stream {
    packet_list list;
    AVCodecContext *decoder;
    AVPacket *packet;
    AVFrame *decoded, *floats;
    SwrContext *converter;
    int sample_rate, channels, frame_length; /* of the first frame */
    int64_t lead;

    int next_packet;
    bool has_ended;
    int64_t position; /* of `decoded`, counting the lead */
};

static stk_status restart(audio_stream *s, int packet)
{
    avcodec_free_context(&s->decoder);
    av_frame_unref(s->decoded);
    s->next_packet = packet;
    s->position = (int64_t)packet * s->frame_length;
    s->has_ended = false;
    return open_sound_decoder(&s->decoder, s->list.codec, (AVRational){0, 1});
}

/* The decoder copies it. */
static int send_next_packet(audio_stream *s)
{
    if (s->next_packet == s->list.count)
        return avcodec_send_packet(s->decoder, NULL);
    const packet_place *place = &s->list.packets[s->next_packet++];
    s->packet->data = (uint8_t *)s->list.bytes + place->offset;
    s->packet->size = place->size;
    return avcodec_send_packet(s->decoder, s->packet);
}

static bool has_even_frames(const audio_stream *s)
{
    return s->decoder->codec_id == AV_CODEC_ID_MP3 || s->decoder->codec_id == AV_CODEC_ID_AAC;
}

static double seconds_so_far(const audio_stream *s)
{
    return s->sample_rate ? (double)FFMAX(s->position - s->lead, 0) / s->sample_rate : 0;
}

static stk_status check_frame(audio_stream *s)
{
    const AVFrame *frame = s->decoded;

    if (!s->sample_rate) {
        s->sample_rate = frame->sample_rate;
        s->channels = frame->ch_layout.nb_channels;
        s->frame_length = frame->nb_samples;
    }
    if (frame->sample_rate == s->sample_rate && frame->ch_layout.nb_channels == s->channels &&
        (!has_even_frames(s) || s->position == (int64_t)(s->next_packet - 1) * frame->nb_samples))
        return STK_OK;
    return stk_fail(STK_ERROR_DATA, "the audio changes its format near %.2f s", seconds_so_far(s));
}

static stk_status decode_next_frame(audio_stream *s)
{
    int code = 0;

    s->position += s->decoded->nb_samples;
    av_frame_unref(s->floats);
    clear_logged_error();
    while (code >= 0 && (code = avcodec_receive_frame(s->decoder, s->decoded)) == AVERROR(EAGAIN))
        code = send_next_packet(s);
    s->has_ended = code == AVERROR_EOF;
    if (code < 0 && !s->has_ended)
        return fail_in_ffmpeg(code, "the audio is damaged near %.2f s", seconds_so_far(s));
    return s->has_ended ? STK_OK : check_frame(s);
}

/* A container counts at its own rate, which may be half of what HE-AAC is decoded at. */
static int64_t at_decoded_rate(const audio_stream *s, int64_t samples)
{
    const int own = s->list.codec->sample_rate;

    return own > 0 ? av_rescale(samples, s->sample_rate, own) : samples;
}

/* The decoder is at the first frame, and is left at the start too. */
static stk_status count_samples(audio_stream *s, int64_t max_samples, int64_t *count)
{
    const int64_t last = at_decoded_rate(s, s->list.last_length);

    if (has_even_frames(s)) {
        *count = (int64_t)s->list.count * s->frame_length;
        *count -= last > 0 && last < s->frame_length && !s->list.trail ? s->frame_length - last : 0;
        return STK_OK;
    }
    while (!s->has_ended && s->position / 2 <= max_samples / s->channels)
        STK_TRY(decode_next_frame(s));
    *count = s->position;
    return restart(s, 0);
}

stk_status open_audio_stream(audio_stream **stream, const uint8_t *bytes, int64_t size,
                             int64_t max_samples, stk_audio_info *info)
{
    audio_stream *s = *stream = av_mallocz(sizeof *s);
    int64_t count = 0;

    if (!s || !(s->packet = av_packet_alloc()) || !(s->decoded = av_frame_alloc()) ||
        !(s->floats = av_frame_alloc()) || !(s->converter = swr_alloc()))
        return fail_out_of_memory();
    STK_TRY(list_packets(&s->list, bytes, size));
    STK_TRY(restart(s, 0));
    STK_TRY(decode_next_frame(s));
    info->sample_rate = s->has_ended ? s->list.codec->sample_rate : s->sample_rate;
    info->channels = s->has_ended ? s->list.codec->ch_layout.nb_channels : s->channels;
    if (info->sample_rate < 1 || info->channels < 1)
        return stk_fail(STK_ERROR_DATA, "the audio has no frames, and so no rate");
    /* The decoders of Opus and Vorbis leave out their own delay. */
    s->lead = FFMAX(at_decoded_rate(s, s->list.lead) - s->decoder->delay, 0);
    if (!s->has_ended)
        STK_TRY(count_samples(s, max_samples, &count));
    info->length = FFMAX(count - s->lead - at_decoded_rate(s, s->list.trail), 0);
    return STK_OK;
}

static stk_status convert_frame(audio_stream *s)
{
    AVFrame *from = s->decoded, *to = s->floats;

    if (from->ch_layout.order == AV_CHANNEL_ORDER_UNSPEC)
        av_channel_layout_default(&from->ch_layout, s->channels);
    to->format = AV_SAMPLE_FMT_FLT;
    to->sample_rate = s->sample_rate;
    int code = av_channel_layout_copy(&to->ch_layout, &from->ch_layout);
    if (code >= 0)
        code = swr_convert_frame(s->converter, to, from);
    return code < 0
               ? fail_in_ffmpeg(code, "the audio changes its format near %.2f s", seconds_so_far(s))
               : STK_OK;
}

/* Only MP3 forgets all about earlier frames. AAC fills some bands from one stream of noise. */
static stk_status skip_ahead(audio_stream *s, int64_t sample)
{
    if (s->decoder->codec_id != AV_CODEC_ID_MP3)
        return STK_OK;
    const int first = first_needed_frame(&s->list, (int)(sample / s->frame_length));
    return first > s->next_packet ? restart(s, first) : STK_OK;
}

stk_status read_audio_stream(audio_stream *s, int64_t start, int64_t length, float *samples)
{
    const int64_t begin = start + s->lead, end = begin + length;

    STK_TRY(skip_ahead(s, begin));
    for (int64_t at = begin, count = 0; at < end; at += count) {
        while (!s->has_ended && at >= s->position + s->decoded->nb_samples)
            STK_TRY(decode_next_frame(s));
        if (s->has_ended)
            return fail_cut_short("it breaks off after %.2f s", seconds_so_far(s));
        if (s->floats->nb_samples == 0)
            STK_TRY(convert_frame(s));
        count = FFMIN(s->position + s->decoded->nb_samples, end) - at;
        memcpy(samples + (at - begin) * s->channels,
               (const float *)s->floats->data[0] + (at - s->position) * s->channels,
               (size_t)(count * s->channels) * sizeof *samples);
    }
    return STK_OK;
}

void close_audio_stream(void *stream)
{
    audio_stream *s = stream;

    swr_free(&s->converter);
    av_frame_free(&s->floats);
    av_frame_free(&s->decoded);
    av_packet_free(&s->packet);
    avcodec_free_context(&s->decoder);
    free_packet_list(&s->list);
    av_free(s);
}
