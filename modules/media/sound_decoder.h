/* FFmpeg's decoders of sound: those that may be used. */
#ifndef STK_MEDIA_SOUND_DECODER_H
#define STK_MEDIA_SOUND_DECODER_H

#include <libavcodec/avcodec.h>
#include <stoker/op.h>

/* `*decoder` is to be freed even if this fails. */
stk_status open_sound_decoder(AVCodecContext **decoder, const AVCodecParameters *parameters,
                              AVRational time_base);

#endif
