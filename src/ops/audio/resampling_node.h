/* What the operators that only resample their input share. Their state is an stk_resampler, and
 * their job is an stk_resampler_job. */
#ifndef STK_OPS_AUDIO_RESAMPLING_NODE_H
#define STK_OPS_AUDIO_RESAMPLING_NODE_H

#include "ops/audio/resampling.h"

#define STK_RESAMPLER_TRAITS (STK_OP_WINDOWED | STK_OP_TIME_WINDOWS)
#define STK_RESAMPLER_CALLBACKS                                                                    \
    .job_size = sizeof(stk_resampler_job), .close = stk_close_resampler,                           \
    .input_region = stk_resampler_input_region, .run = stk_run_resampler

typedef struct stk_resampler_job {
    stk_rate_change change;
    int64_t in_length; /* of the whole input */
} stk_resampler_job;

/* For `infer` and `setup`: checks the input, and describes all of the result but its length. */
stk_status stk_describe_resampled(stk_workspace *ws, stk_type dtype);
/* Ends `setup`: fills the job, and gives the result its length. */
void stk_set_rates(stk_workspace *ws, double in_rate, double out_rate);

stk_status stk_open_resampler(const stk_resampler_args *args, void **state);
void stk_close_resampler(void *state);
void stk_resampler_input_region(stk_workspace *ws, const stk_region *wanted, stk_region *needed);
stk_status stk_run_resampler(stk_workspace *ws);

#endif
