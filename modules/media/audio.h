/* Audio files, as the backend's functions of the same names. */
#ifndef STK_MEDIA_AUDIO_H
#define STK_MEDIA_AUDIO_H

#include <stoker/media.h>

typedef struct audio_stream audio_stream;

/* `*stream` is to be closed even if this fails. */
stk_status open_audio_stream(audio_stream **stream, const uint8_t *bytes, int64_t size,
                             int64_t max_samples, stk_audio_info *info);
stk_status read_audio_stream(audio_stream *stream, int64_t start, int64_t length, float *samples);
void close_audio_stream(void *stream);

#endif
