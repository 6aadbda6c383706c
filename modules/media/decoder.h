/* FFmpeg's video decoders: those that may be used, and how. */
#ifndef STK_MEDIA_DECODER_H
#define STK_MEDIA_DECODER_H

#include <libavcodec/avcodec.h>
#include <stoker/types.h>

/* What the container says of a stream. It has no padding, so its bytes can be compared. */
typedef struct codec_setup {
    enum AVCodecID id;
    uint32_t tag;
    int32_t height, width;
    enum AVColorRange range;
    enum AVColorSpace matrix;
    int32_t extradata_size;
} codec_setup;

stk_status check_codec(enum AVCodecID id);
/* Whether a key frame makes its decoder forget the file before. */
bool is_reusable(enum AVCodecID id);

/* It starts as zeros, and is to be closed even if opening it fails. */
typedef struct decoder {
    AVCodecContext *context;
    AVPacket *packet;
    AVFrame *frame;
} decoder;

stk_status open_decoder(decoder *d, const codec_setup *setup, const uint8_t *extradata,
                        int64_t max_pixels);
void close_decoder(decoder *d); /* It may then be opened again. */

/* May take the frame over. */
typedef stk_status frame_visitor(void *context, AVFrame *frame);

/* Decodes a packet, whose frame will have `tag` as its pts, and passes on the frames that are due.
 * With no data, it passes on all that are left. `*code` is FFmpeg's error, or 0. */
stk_status decode_packet(decoder *d, const uint8_t *data, int size, int64_t tag,
                         frame_visitor *visit, void *context, int *code);

#endif
