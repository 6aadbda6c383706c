/* A codec whose packets are in Ogg. */
#ifndef STK_MEDIA_OGG_CODEC_H
#define STK_MEDIA_OGG_CODEC_H

#include "media/ogg_pages.h"

/* A *granule* is the codec's unit of time. */
typedef struct stk_ogg_format {
    int sample_rate, channels;
    int granules_per_sample;
    int64_t delay; /* granules at the start that are no sound */
} stk_ogg_format;

typedef struct stk_ogg_codec {
    int header_count;
    bool forgets; /* all but the packet before, so decoding can start anywhere */

    /* `*state` starts as NULL. The format is known after the last header. */
    stk_status (*read_header)(void **state, int number, const stk_ogg_packet *packet,
                              stk_ogg_format *format);
    /* Each of the next two takes packets in order since a restart, and is negative for a bad one.
     */
    int64_t (*count_granules)(void *state, const stk_ogg_packet *packet);
    /* Gives the number of samples. They are interleaved, and last until the next call. */
    int64_t (*decode)(void *state, const stk_ogg_packet *packet, const float **samples);
    void (*restart)(void *state);
    void (*close)(void *state);
} stk_ogg_codec;

extern const stk_ogg_codec stk_vorbis_codec, stk_opus_codec;

#endif
