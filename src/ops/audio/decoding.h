/* From an open audio file to samples, for decoders.audio and readers.nemo_asr. */
#ifndef STK_OPS_AUDIO_DECODING_H
#define STK_OPS_AUDIO_DECODING_H

#include "media/audio.h"
#include "ops/audio/resampling.h"

typedef struct stk_audio_decoding {
    const stk_audio *audio;
    stk_stretch part; /* of the file, which is treated as if it were all */
    stk_rate_change change;
    stk_type type;
    bool downmix;
} stk_audio_decoding;

/* Of the whole file. A rate that is not positive keeps the file's. */
stk_audio_decoding stk_plan_audio_decoding(const stk_audio *audio, const stk_resampler *resampler,
                                           float sample_rate, stk_type type, bool downmix);

/* For `infer`: describes output 0, and refuses a type that is not int16, int32 or float32. */
stk_status stk_infer_decoded_audio(stk_workspace *ws, stk_type type, bool downmix);
void stk_describe_decoded_audio(stk_workspace *ws, const stk_audio_decoding *decoding);

/* Fills output 0, which may be a window. */
stk_status stk_decode_audio(stk_workspace *ws, const stk_audio_decoding *decoding);

#endif
