/* An audio file that is open for decoding, in the library for its format or in the media backend.
 * Any stretch equals that part of the whole. */
#ifndef STK_MEDIA_AUDIO_H
#define STK_MEDIA_AUDIO_H

#include <stoker/media.h>

typedef struct stk_audio {
    stk_audio_info info;
    bool holds_integers; /* so it can be read as int16 or int32 too */

    void *bytes;                             /* all of the file, if it had to be read */
    const struct stk_audio_decoder *decoder; /* or else */
    const stk_media_backend *backend;
    void *stream;
} stk_audio;

/* The file must stay open, and the audio is to be closed even if this fails. */
stk_status stk_open_audio(stk_audio *audio, const stk_file *file,
                          const struct stk_options *options);
void stk_close_audio(stk_audio *audio); /* accepts zeros, and leaves them */

/* Channels are interleaved. A read starts no earlier than the one before it ended. */
stk_status stk_read_audio(const stk_audio *audio, int64_t start, int64_t length, stk_type type,
                          void *to);

#endif
