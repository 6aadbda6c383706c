/* What a packet's first bytes tell without decoding it. */
#ifndef STK_MEDIA_BITSTREAM_H
#define STK_MEDIA_BITSTREAM_H

#include <libavcodec/codec_id.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct bitstream {
    enum AVCodecID codec;
    int length_bytes; /* before each NAL unit; 0 if start codes part them */
    int top_layer;    /* HEVC's highest temporal layer, or -1 if that is not known */
} bitstream;

bitstream describe_bitstream(enum AVCodecID codec, const uint8_t *extradata, int size);

typedef struct packet_traits {
    bool needs_earlier; /* Decoding cannot start here, whatever the container says. */
    bool opens_gop;     /* It can, in H.264, but frames that are shown earlier are then lost. */
    bool is_disposable; /* No other frame is made from it. */
    bool is_invisible;  /* It is only a reference, and gives no frame. */
    bool is_damaged;    /* in a way that the decoder does not report */
    int header_bytes;   /* before the picture, if parameters of the stream are among them */
} packet_traits;

/* What it cannot tell is false. */
packet_traits inspect_packet(const bitstream *stream, const uint8_t *data, int size);

#endif
