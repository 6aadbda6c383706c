#include "decoder.h"

#include "errors.h"

typedef struct {
    const char *names[2]; /* of its decoders, the best first */
    enum AVCodecID id;
    bool is_reusable;
    /* Whether errors have to be made fatal to be seen. The others mark the frames that they have
     * patched up, and would fail on what is only missing after a seek. */
    bool hides_errors;
} codec_rules;

static const codec_rules codecs[] = {
    {{"h264"}, AV_CODEC_ID_H264, true, false},
    {{"hevc"}, AV_CODEC_ID_HEVC, true, true},
    {{"vp8"}, AV_CODEC_ID_VP8, true, true},
    {{"vp9"}, AV_CODEC_ID_VP9, true, true},
    {{"libdav1d", "libaom-av1"}, AV_CODEC_ID_AV1, true, true},
    {{"mpeg4"}, AV_CODEC_ID_MPEG4, false, false},
    {{"mjpeg"}, AV_CODEC_ID_MJPEG, false, true},
};

static const codec_rules *rules_of(enum AVCodecID id)
{
    for (size_t i = 0; i < FF_ARRAY_ELEMS(codecs); i++)
        if (codecs[i].id == id)
            return &codecs[i];
    return NULL;
}

static const AVCodec *find_decoder(const codec_rules *rules)
{
    const AVCodec *best = avcodec_find_decoder_by_name(rules->names[0]);

    return best ? best : avcodec_find_decoder_by_name(rules->names[1]);
}

stk_status check_codec(enum AVCodecID id)
{
    if (id == AV_CODEC_ID_NONE)
        return stk_fail(STK_ERROR_DATA, "this version of FFmpeg does not know the video's codec in "
                                        "this container");
    if (!rules_of(id))
        return stk_fail(STK_ERROR_DATA,
                        "the video's codec is %s, but only H.264, HEVC, VP8, VP9, AV1, MPEG-4 and "
                        "MJPEG are decoded",
                        avcodec_get_name(id));
    if (!find_decoder(rules_of(id)))
        return stk_fail(STK_ERROR_DATA, "this build of FFmpeg lacks the decoder %s",
                        rules_of(id)->names[0]);
    return STK_OK;
}

bool is_reusable(enum AVCodecID id)
{
    return rules_of(id)->is_reusable;
}

static void configure(AVCodecContext *context, const codec_setup *setup, int64_t max_pixels)
{
    enum { ALIGNMENT_PIXELS = 1 << 20 }; /* FFmpeg counts the padding of its buffers too. */

    context->codec_tag = setup->tag;
    context->height = setup->height;
    context->width = setup->width;
    context->color_range = setup->range;
    context->colorspace = setup->matrix;
    context->thread_count = 1;
    context->flags |= AV_CODEC_FLAG_UNALIGNED;
    context->max_pixels = FFMIN(max_pixels, INT_MAX - ALIGNMENT_PIXELS) + ALIGNMENT_PIXELS;
    context->err_recognition = rules_of(setup->id)->hides_errors ? AV_EF_EXPLODE : 0;
    if (setup->id != AV_CODEC_ID_H264)
        return;
    /* Otherwise it guesses how far frames are reordered, and drops one when it guessed too low. */
    context->strict_std_compliance = FF_COMPLIANCE_STRICT;
    /* Frames that lack references then come out, most of them marked as corrupt. Otherwise
     * draining soon after an open GOP's key frame would drop good frames too. */
    context->flags2 |= AV_CODEC_FLAG2_SHOW_ALL;
}

stk_status open_decoder(decoder *d, const codec_setup *setup, const uint8_t *extradata,
                        int64_t max_pixels)
{
    const size_t size = (size_t)setup->extradata_size;

    STK_TRY(check_codec(setup->id));
    d->packet = av_packet_alloc();
    d->frame = av_frame_alloc();
    d->context = avcodec_alloc_context3(find_decoder(rules_of(setup->id)));
    if (!d->packet || !d->frame || !d->context)
        return fail_out_of_memory();
    if (size > 0) {
        if (!(d->context->extradata = av_mallocz(size + AV_INPUT_BUFFER_PADDING_SIZE)))
            return fail_out_of_memory();
        memcpy(d->context->extradata, extradata, size);
        d->context->extradata_size = setup->extradata_size;
    }
    configure(d->context, setup, max_pixels);
    clear_logged_error();
    const int code = avcodec_open2(d->context, NULL, NULL);
    return code < 0 ? fail_in_ffmpeg(code, "the video's header is damaged") : STK_OK;
}

void close_decoder(decoder *d)
{
    avcodec_free_context(&d->context);
    av_packet_free(&d->packet);
    av_frame_free(&d->frame);
}

stk_status decode_packet(decoder *d, const uint8_t *data, int size, int64_t tag,
                         frame_visitor *visit, void *context, int *code)
{
    d->packet->data = (uint8_t *)data; /* FFmpeg makes a padded copy. */
    d->packet->size = size;
    d->packet->pts = tag;
    *code = avcodec_send_packet(d->context, data ? d->packet : NULL);
    for (;;) {
        const int received = avcodec_receive_frame(d->context, d->frame);
        if (received < 0 && received != AVERROR(EAGAIN) && received != AVERROR_EOF)
            *code = received;
        if (received < 0)
            return *code == AVERROR(ENOMEM) && errno == ENOMEM ? fail_out_of_memory() : STK_OK;
        const stk_status status = visit(context, d->frame);
        av_frame_unref(d->frame);
        STK_TRY(status);
    }
}
