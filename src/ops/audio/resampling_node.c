#include "ops/audio/resampling_node.h"

#include "base/alloc.h"
#include "ops/common/describe.h"

stk_status stk_describe_resampled(stk_workspace *ws, stk_type dtype)
{
    const stk_tensor *in = stk_input(ws, 0);
    stk_tensor *out = stk_output_like(ws, 0, in);

    if (!stk_may_equal(in->ndim, 1) && in->ndim != 2)
        return stk_fail(STK_ERROR_DATA,
                        "the input must have the shape (time) or (time, channels), not %d "
                        "dimensions",
                        in->ndim);
    STK_TRY(stk_check_sample_type(in->type, "input"));
    out->type = stk_type_or(dtype, in->type);
    out->shape[0] = STK_UNKNOWN;
    return stk_check_sample_type(out->type, "result");
}

void stk_set_rates(stk_workspace *ws, double in_rate, double out_rate)
{
    stk_resampler_job *job = stk_job(ws);

    job->change = (stk_rate_change){stk_state(ws), in_rate, out_rate};
    job->in_length = stk_input(ws, 0)->shape[0];
    stk_output(ws, 0)->shape[0] = stk_resampled_length(&job->change, job->in_length);
}

stk_status stk_open_resampler(const stk_resampler_args *args, void **state)
{
    stk_resampler *resampler = NULL;
    const stk_status status = stk_create_resampler(args, &resampler);

    *state = resampler;
    return status;
}

void stk_close_resampler(void *state)
{
    stk_free(state);
}

void stk_resampler_input_region(stk_workspace *ws, const stk_region *wanted, stk_region *needed)
{
    const stk_resampler_job *job = stk_job(ws);
    const stk_stretch part = {wanted->origin[0], wanted->shape[0]};
    const stk_stretch source = stk_resampling_source(&job->change, part, job->in_length);

    needed->origin[0] = source.start;
    needed->shape[0] = source.length;
}

stk_status stk_run_resampler(stk_workspace *ws)
{
    const stk_resampler_job *job = stk_job(ws);

    return stk_resample_audio(ws, &job->change, stk_output(ws, 0), stk_output_origin(ws)[0],
                              stk_input(ws, 0), stk_input_origin(ws)[0]);
}
