#include "kernels/spectral/spectral_cuda.h"
#include "ops/audio/features.h"
#include "ops/reductions/gpu_totals.h"

#include <float.h>

#define FINITE .min = -FLT_MAX, .max = FLT_MAX

const stk_param stk_decibel_params[] = {
    STK_PARAM(FLOAT, stk_decibel_args, multiplier, .value = 10, FINITE,
              .doc = "The factor of the logarithm: 10 for powers, and 20 for magnitudes."),
    STK_PARAM(FLOAT, stk_decibel_args, reference, .optional = true, FINITE,
              .doc = "The value that becomes 0 dB. By default, the sample's greatest."),
    STK_PARAM(FLOAT, stk_decibel_args, cutoff_db, .value = -200,
              .doc = "The least result, which zero and negative values get too."),
    {0},
};

stk_decibels stk_make_decibels(const stk_decibel_args *args)
{
    const double least = fmax(pow(10, (double)args->cutoff_db / args->multiplier), FLT_TRUE_MIN);

    return (stk_decibels){.reference = args->reference,
                          .factor = (float)(args->multiplier / M_LN10),
                          .least_ratio = (float)STK_CLAMP(least, FLT_MIN, FLT_MAX),
                          .floor = (float)(args->multiplier * log10(least))};
}

void stk_convert_to_decibels(const stk_decibel_args *args, const stk_tensor *out,
                             const stk_tensor *in)
{
    const stk_spectral_kernels *kernels = stk_spectral_kernels_for(stk_simd_level());
    const int64_t count = stk_tensor_volume(in);
    stk_decibels db = stk_make_decibels(args);

    if (db.reference == 0)
        db.reference = stk_reference_from(kernels->greatest(in->data, count));
    kernels->to_decibels(out->data, in->data, count, db);
}

static stk_status describe(stk_workspace *ws)
{
    const stk_tensor *in = stk_input(ws, 0);

    stk_shape_output(ws, 0, STK_FLOAT32, in->ndim, in->shape);
    return stk_check_float_input(in);
}

static stk_status infer(stk_workspace *ws)
{
    const stk_decibel_args *args = stk_args(ws);

    if (args->multiplier == 0 || (stk_given(ws, &args->reference) && args->reference == 0))
        return stk_fail(STK_ERROR_ARGUMENT, "%s must not be 0",
                        args->multiplier == 0 ? "multiplier" : "reference");
    return describe(ws);
}

static stk_status run(stk_workspace *ws)
{
    stk_convert_to_decibels(stk_args(ws), stk_output(ws, 0), stk_input(ws, 0));
    return STK_OK;
}

static stk_status find_greatest_on_gpu(stk_workspace *ws, stk_decibel_job *job)
{
    const stk_grouping all = stk_group_along(&(stk_tensor){.ndim = 1, .shape = {job->count}}, 1);
    stk_gpu_fold fold =
        stk_begin_gpu_fold(ws, STK_FOLD_MAX, STK_FLOAT32, 1, stk_count_fold_parts(&all));

    job->greatest = stk_device_scratch(ws, sizeof(float));
    STK_TRY(stk_gpu_fold_in(ws, &fold, &all, job->from));
    return stk_finish_gpu_fold(
        ws, &fold, (stk_finish_job){.out = job->greatest, .type = STK_FLOAT32, .divisor = 1});
}

static stk_status launch(stk_workspace *ws)
{
    enum { PER_BLOCK = STK_SPECTRAL_THREADS * STK_DECIBELS_PER_THREAD };
    const stk_tensor *in = stk_input(ws, 0);
    stk_decibel_job job = {.to = stk_address_of(stk_output(ws, 0)->data),
                           .from = stk_address_of(in->data),
                           .count = stk_tensor_volume(in),
                           .db = stk_make_decibels(stk_args(ws))};

    if (job.db.reference == 0 && job.count > 0)
        STK_TRY(find_greatest_on_gpu(ws, &job));
    return stk_enqueue(ws, &stk_kernel_to_decibels, stk_ceil_div(job.count, PER_BLOCK), &job);
}

const stk_op stk_op_to_decibels = {
    .size = sizeof(stk_op),
    .name = "to_decibels",
    .doc = "Gives multiplier * log10(x / reference) for each float32 element, but no less than "
           "`cutoff_db`.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = stk_decibel_params,
    .args_size = sizeof(stk_decibel_args),
    .infer = infer,
    .setup = describe,
    .run = run,
    .launch = launch,
    .fuse_with = stk_fuse_decibels,
};
