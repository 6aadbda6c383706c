/* The libraries that decode audio. */
#ifndef STK_MEDIA_AUDIO_DECODER_H
#define STK_MEDIA_AUDIO_DECODER_H

#include "media/audio.h"
#include "media/audio_headers.h"

typedef struct stk_audio_decoder {
    /* Sets `info`, `holds_integers`, and perhaps even if it fails, `stream`. */
    stk_status (*open)(stk_audio *audio, const stk_audio_source *source);
    stk_status (*read)(void *stream, int64_t start, int64_t length, stk_type type, void *to);
    void (*close)(void *stream);
} stk_audio_decoder;

/* Not in every build. */
extern const stk_audio_decoder stk_libflac_decoder, stk_libsndfile_decoder, stk_ogg_decoder;

bool stk_can_load_libsndfile(void);

stk_status stk_fail_audio_damaged(double seconds, const char *cause);
stk_status stk_fail_audio_breaks_off(double seconds);
stk_status stk_fail_audio_memory(void);
stk_status stk_check_audio_length(int64_t length, int channels);

#endif
