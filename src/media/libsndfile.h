/* Decoding by the system's libsndfile, which is loaded on first use. */
#ifndef STK_MEDIA_LIBSNDFILE_H
#define STK_MEDIA_LIBSNDFILE_H

#include "media/audio.h"
#include "media/audio_headers.h"

typedef struct stk_sndfile stk_sndfile;

/* Sets `info`, `holds_integers`, and even if it fails, `sndfile`. */
stk_status stk_open_sndfile(stk_audio *audio, const stk_audio_source *source);
void stk_close_sndfile(stk_sndfile *file); /* accepts NULL */

stk_status stk_read_sndfile(stk_sndfile *file, int64_t start, int64_t length, stk_type type,
                            void *to);

#endif
