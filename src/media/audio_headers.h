/* Tells audio formats apart, and checks what libsndfile does not: it takes a file that is cut short
 * for a shorter one. */
#ifndef STK_MEDIA_AUDIO_HEADERS_H
#define STK_MEDIA_AUDIO_HEADERS_H

#include "storage/memory.h"

typedef enum stk_audio_codec {
    STK_AUDIO_PCM, /* and the simple codecs that libsndfile has beside it */
    STK_AUDIO_FLAC,
    STK_AUDIO_VORBIS,
    STK_AUDIO_OPUS,
    STK_AUDIO_OTHER, /* for the media backend */
} stk_audio_codec;

typedef struct stk_audio_source {
    stk_file file;
    int64_t origin; /* past any ID3 tags. Other offsets count from there. */
    const char *format;
    stk_audio_codec codec;
    stk_status (*check)(struct stk_audio_source *source); /* or NULL; it may change any of these */

    /* A size that the writer could not know, and that is to be read as these bytes. */
    struct {
        int64_t offset;
        int size;
        uint8_t bytes[8];
    } patch;
} stk_audio_source;

static inline int64_t stk_audio_source_size(const stk_audio_source *source)
{
    return source->file.size - source->origin;
}

/* Only for a file that is in memory. */
static inline const uint8_t *stk_audio_source_bytes(const stk_audio_source *source)
{
    return (const uint8_t *)stk_bytes_in_memory(&source->file) + source->origin;
}

/* Needs only `file`. */
stk_status stk_identify_audio(stk_audio_source *source);

stk_status stk_fail_audio_cut_short(const char *format, ...) STK_PRINTF(1, 2);

#endif
