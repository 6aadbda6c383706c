/* The steps from audio to log-mel features. Each is an operator, and the planner fuses them. */
#ifndef STK_OPS_AUDIO_FEATURES_H
#define STK_OPS_AUDIO_FEATURES_H

#include "ops/audio/lines.h"

typedef struct stk_spectrogram_args {
    int64_t nfft, window_length, window_step, power;
    stk_floats window_fn;
    bool center_windows, reflect_padding;
    enum { STK_FREQUENCY_MAJOR, STK_TIME_MAJOR } layout;
} stk_spectrogram_args;

typedef struct stk_mel_args {
    int64_t nfilter;
    float sample_rate, freq_low, freq_high;
    bool normalize;
    enum { STK_SLANEY, STK_HTK } mel_formula;
} stk_mel_args;

typedef struct stk_decibel_args {
    float multiplier, reference, cutoff_db;
} stk_decibel_args;

extern const stk_param stk_spectrogram_params[], stk_mel_params[], stk_decibel_params[];

int64_t stk_spectrogram_bins(const stk_spectrogram_args *args);
/* Output 0 gets `height` numbers for each frame of input 0. */
stk_status stk_describe_spectrogram(stk_workspace *ws, const stk_spectrogram_args *args,
                                    int64_t height);
/* Makes that output by a transform of each frame. */
stk_status stk_transform_frames(stk_workspace *ws, const stk_spectrogram_args *args,
                                const stk_line_transform *transform);

/* These two are for a stk_table_maker. */
void stk_add_spectrum(stk_tables *tables, const stk_spectrogram_args *args,
                      stk_scratch_layout *layout);
void stk_add_mel_filters(stk_tables *tables, const stk_mel_args *args, stk_scratch_layout *layout);

/* Without a `reference`, it is the greatest of the values. */
stk_decibels stk_make_decibels(const stk_decibel_args *args);
void stk_convert_to_decibels(const stk_decibel_args *args, const stk_tensor *out,
                             const stk_tensor *in);

/* As `fuse_with`. */
const stk_op *stk_fuse_mel_filters(const stk_op *producer);
const stk_op *stk_fuse_decibels(const stk_op *producer);

extern const stk_op stk_op_spectrogram;

#endif
