/* Tells audio formats apart, and checks what libsndfile does not: it takes a file that is cut short
 * for a shorter one. */
#ifndef STK_MEDIA_AUDIO_HEADERS_H
#define STK_MEDIA_AUDIO_HEADERS_H

#include <stoker/storage.h>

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
    bool is_read_in_parts; /* A stretch needs only its own bytes, and the header. */
    stk_audio_codec codec;
    stk_status (*check)(struct stk_audio_source *source); /* or NULL; it may change any of these */

    /* A size that the writer could not know, and that is to be read as these bytes. */
    struct {
        int64_t offset;
        int size;
        uint8_t bytes[8];
    } patch;
} stk_audio_source;

/* Needs only `file`. */
stk_status stk_identify_audio(stk_audio_source *source);

stk_status stk_fail_audio_cut_short(const char *format, ...) STK_PRINTF(1, 2);

#endif
