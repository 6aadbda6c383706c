/* Changing the rate of audio, for audio_resample, speed_perturb and the decoders. */
#ifndef STK_OPS_AUDIO_RESAMPLING_H
#define STK_OPS_AUDIO_RESAMPLING_H

#include <stoker/op.h>

typedef struct stk_resampler_args {
    float quality;
    bool antialias;
} stk_resampler_args;

extern const stk_param stk_resampler_params[];

/* For `infer`; stk_resample_audio() fails in the same cases. The first passes STK_NO_TYPE. */
stk_status stk_check_sample_type(stk_type type, const char *whose);
stk_status stk_check_rates(const stk_resampler_args *args, double in_rate, double out_rate);

/* What a node's samples share. It is one block, for stk_free(). */
typedef struct stk_resampler stk_resampler;

stk_status stk_create_resampler(const stk_resampler_args *args, stk_resampler **resampler);

typedef struct stk_rate_change {
    const stk_resampler *resampler;
    double in_rate, out_rate; /* positive, in any unit */
} stk_rate_change;

/* Samples along the axis of time. */
typedef struct stk_stretch {
    int64_t start, length;
} stk_stretch;

/* If that overflows, it gives INT64_MAX for the engine to refuse. */
int64_t stk_resampled_length(const stk_rate_change *change, int64_t length);

/* The part of an input of `length` samples that a stretch of the result is made from. */
stk_stretch stk_resampling_source(const stk_rate_change *change, stk_stretch wanted,
                                  int64_t length);

/* Both tensors are dense, of shape (time) or (time, channels), and start at the given samples of
 * their signals. `in` covers the source of `out`. Integers span the range from -1 to 1. */
stk_status stk_resample_audio(stk_workspace *ws, const stk_rate_change *change,
                              const stk_tensor *out, int64_t out_start, const stk_tensor *in,
                              int64_t in_start);

#endif
