/* normalize. The samples that share a mean and a deviation are one sample, or the whole batch. */
#include "kernels/normalize/standardize.h"
#include "kernels/normalize/standardize_cuda.h"
#include "ops/common/axes.h"
#include "ops/common/on_device.h"
#include "ops/common/scratch.h"
#include "ops/common/view.h"
#include "ops/reductions/gpu_totals.h"
#include "ops/reductions/totals.h"
#include "tensor/tensor.h"

#include <math.h>

typedef struct {
    stk_axes_args axes;
    bool batch;
    const stk_tensor *mean, *stddev;
    float scale, shift, epsilon;
    int64_t ddof;
    stk_type dtype;
} normalize_args;

static const stk_param params[] = {
    STK_GROUP(normalize_args, axes, stk_axes_params),
    STK_PARAM(BOOL, normalize_args, batch,
              .doc = "Whether the mean and deviation are those of the whole batch. Its samples "
                     "must then agree in the extents of the other axes."),
    STK_PARAM(TENSOR, normalize_args, mean, .optional = true, .per_sample = true,
              .doc = "Instead of the input's own: a number, or an array that broadcasts to the "
                     "input and has an extent of 1 along `axes`."),
    STK_PARAM(TENSOR, normalize_args, stddev, .optional = true, .per_sample = true,
              .doc = "The same for the standard deviation, which is otherwise taken about `mean`."),
    STK_PARAM(FLOAT, normalize_args, scale, .value = 1, .doc = "The result's standard deviation."),
    STK_PARAM(FLOAT, normalize_args, shift, .doc = "The result's mean."),
    STK_PARAM(FLOAT, normalize_args, epsilon, .max = INFINITY,
              .doc = "Added to the variance, even to that of a given `stddev`."),
    STK_PARAM(INT, normalize_args, ddof,
              .doc = "The sum of squares is divided by the number of elements less this."),
    STK_PARAM(TYPE, normalize_args, dtype, .value = STK_FLOAT32,
              .doc = "Element type of the result. Integers are rounded and saturate."),
    {0},
};

typedef struct {
    stk_tensor statistics; /* their shape: the input's, with 1 along the axes */
    stk_grouping grouping;
    stk_tensor in;
    void *out;
    const void *elements; /* as the folds read them */
} sample_job;

typedef struct {
    const sample_job *at;
    int count;
    double group_size; /* over all of them */
} sample_set;

/* As NumPy broadcasts: by the last axes. */
static int64_t extent_along(const stk_tensor *given, const stk_tensor *in, int axis)
{
    const int own_axis = given ? axis - in->ndim + given->ndim : -1;
    return own_axis < 0 ? 1 : given->shape[own_axis];
}

static stk_status check_given(const char *name, const stk_tensor *given, const stk_tensor *in,
                              unsigned axes)
{
    bool fits = !given || given->ndim <= in->ndim || stk_tensor_volume(given) == 1;

    for (int axis = 0; axis < in->ndim && fits; axis++) {
        const int64_t extent = extent_along(given, in, axis);
        fits = extent == 1 || (extent == in->shape[axis] && !(axes >> axis & 1));
    }
    if (!fits)
        return stk_fail(STK_ERROR_DATA,
                        "'%s' must broadcast to the input, %s, with an extent of 1 along the axes "
                        "to normalize; got %s",
                        name, stk_describe(in).text, stk_describe(given).text);
    return STK_OK;
}

static stk_status find_axes(const stk_workspace *ws, const stk_tensor *in, unsigned *mask)
{
    const normalize_args *args = stk_args(ws);
    stk_axes axes;

    STK_TRY(stk_find_axes(ws, &args->axes, in, &axes));
    *mask = axes.mask;
    if (!stk_axes_given(ws, &args->axes))
        for (int axis = 0; axis < in->ndim; axis++)
            if (extent_along(args->mean, in, axis) != 1 ||
                extent_along(args->stddev, in, axis) != 1)
                *mask &= ~(1u << axis);
    STK_TRY(check_given("mean", args->mean, in, *mask));
    return check_given("stddev", args->stddev, in, *mask);
}

static stk_status infer(stk_workspace *ws)
{
    const normalize_args *args = stk_args(ws);
    const stk_tensor *in = stk_input(ws, 0);
    const char *names = args->axes.axis_names;
    stk_axes axes;

    STK_TRY(stk_check_axes(ws, &args->axes));
    if (stk_axes_given(ws, &args->axes) && !args->axes.axes.count && !(names && *names))
        return stk_fail(STK_ERROR_ARGUMENT, "the list of axes to normalize is empty");
    if (args->batch && (stk_varies(ws, &args->mean) || stk_varies(ws, &args->stddev)))
        return stk_fail(STK_ERROR_ARGUMENT,
                        "with 'batch', 'mean' and 'stddev' cannot be given per sample");
    if (stk_axes_are_known(ws, &args->axes, in))
        STK_TRY(stk_find_axes(ws, &args->axes, in, &axes));
    stk_output_like(ws, 0, in)->type = args->dtype;
    return STK_OK;
}

static stk_status plan_sample(stk_workspace *ws, sample_job *job)
{
    const normalize_args *args = stk_args(ws);
    const stk_tensor *in = stk_input(ws, 0);
    unsigned axes = 0;

    STK_TRY(find_axes(ws, in, &axes));
    job->grouping = stk_group_along(in, axes);
    job->statistics = (stk_tensor){.type = STK_FLOAT64, .ndim = in->ndim};
    for (int axis = 0; axis < in->ndim; axis++)
        job->statistics.shape[axis] = axes >> axis & 1 ? 1 : in->shape[axis];
    stk_output_like(ws, 0, in)->type = args->dtype;
    return STK_OK;
}

static stk_status bind_sample(stk_workspace *ws, sample_job *job)
{
    const normalize_args *args = stk_args(ws);

    job->in = *stk_input(ws, 0);
    job->out = stk_output(ws, 0)->data;
    if (stk_on_gpu(ws) || (args->mean && args->stddev))
        return STK_OK;
    return stk_elements_as(ws, &job->in, stk_fold_input_type(STK_FOLD_SUM, job->in.type),
                           &job->elements);
}

static stk_status broadcast(stk_workspace *ws, const stk_tensor *given, stk_tensor statistics,
                            double **values)
{
    stk_tensor doubles = *given;
    const void *elements = NULL;

    STK_TRY(stk_elements_as(ws, given, STK_FLOAT64, &elements));
    doubles.type = STK_FLOAT64;
    doubles.data = (void *)elements;
    stk_tensor_set_dense_strides(&doubles);
    const stk_tensor view = stk_broadcast_view(&doubles, &statistics);

    *values = statistics.data = stk_scratch(ws, stk_tensor_bytes(&statistics));
    if (!statistics.data)
        return STK_ERROR_MEMORY;
    stk_tensor_set_dense_strides(&statistics);
    stk_tensor_copy(&statistics, &view);
    return STK_OK;
}

/* The sums of the elements, or with `centres` of their squared distances, over `divisor`. */
static stk_status average(stk_workspace *ws, sample_set samples, const double *centres,
                          double divisor, double **averages)
{
    const int64_t groups = samples.at->grouping.groups;
    stk_fold fold;

    STK_TRY(stk_begin_totals(ws, centres ? STK_FOLD_SQUARES : STK_FOLD_SUM, samples.at->in.type,
                             groups, &fold));
    fold.centres = centres;
    for (int i = 0; i < samples.count; i++)
        stk_fold_in(&fold, &samples.at[i].grouping, samples.at[i].elements);
    *averages = fold.totals;
    for (int64_t i = 0; i < groups; i++)
        (*averages)[i] = divisor > 0 ? (*averages)[i] / divisor : 0;
    return STK_OK;
}

static stk_status find_factors(stk_workspace *ws, sample_set samples, const double *means,
                               double **factors)
{
    const normalize_args *args = stk_args(ws);

    if (args->stddev)
        STK_TRY(broadcast(ws, args->stddev, samples.at->statistics, factors));
    else
        STK_TRY(average(ws, samples, means, samples.group_size - (double)args->ddof, factors));
    for (int64_t i = 0; i < samples.at->grouping.groups; i++) {
        double deviation = (*factors)[i];
        if (!args->stddev)
            deviation = sqrt(deviation + args->epsilon);
        else if (args->epsilon > 0)
            deviation = sqrt(deviation * deviation + args->epsilon);
        (*factors)[i] = stk_scale_over(args->scale, deviation);
    }
    return STK_OK;
}

/* Like average(), into the memory of `results`, which says what else becomes of them. */
static stk_status average_on_gpu(stk_workspace *ws, sample_set samples, stk_address centres,
                                 stk_finish_job results)
{
    int64_t parts = 0;

    if (results.divisor <= 0) {
        samples.count = 0;
        results.divisor = 1;
    }
    for (int i = 0; i < samples.count; i++)
        parts += stk_count_fold_parts(&samples.at[i].grouping);
    stk_gpu_fold fold = stk_begin_gpu_fold(ws, centres ? STK_FOLD_SQUARES : STK_FOLD_SUM,
                                           samples.at->in.type, samples.at->grouping.groups, parts);
    fold.centres = (stk_centres){centres, STK_FLOAT64, true};
    for (const sample_job *job = samples.at; job < samples.at + samples.count; job++)
        STK_TRY(stk_gpu_fold_in(ws, &fold, &job->grouping, stk_address_of(job->in.data)));
    return stk_finish_gpu_fold(ws, &fold, results);
}

static stk_status find_means_on_gpu(stk_workspace *ws, sample_set samples, stk_address *means)
{
    const normalize_args *args = stk_args(ws);
    const size_t bytes = stk_tensor_bytes(&samples.at->statistics);
    double *given = NULL;

    if (args->mean) {
        STK_TRY(broadcast(ws, args->mean, samples.at->statistics, &given));
        return stk_upload_for_job(ws, given, bytes, means);
    }
    *means = stk_device_scratch(ws, bytes);
    return average_on_gpu(
        ws, samples, 0,
        (stk_finish_job){.out = *means, .type = STK_FLOAT64, .divisor = samples.group_size});
}

static stk_status find_factors_on_gpu(stk_workspace *ws, sample_set samples, stk_address means,
                                      stk_address *factors)
{
    const normalize_args *args = stk_args(ws);
    const size_t bytes = stk_tensor_bytes(&samples.at->statistics);
    double *given = NULL;

    if (args->stddev) {
        STK_TRY(find_factors(ws, samples, NULL, &given));
        return stk_upload_for_job(ws, given, bytes, factors);
    }
    *factors = stk_device_scratch(ws, bytes);
    const stk_finish_job results = {
        .out = *factors,
        .type = STK_FLOAT64,
        .divisor = samples.group_size - (double)args->ddof,
        .epsilon = args->epsilon,
        .scale = args->scale,
        .takes_root = true,
        .inverts = true,
    };
    return average_on_gpu(ws, samples, means, results);
}

static stk_status normalize_on_gpu(stk_workspace *ws, sample_set samples)
{
    const normalize_args *args = stk_args(ws);
    stk_standardize_job job = {
        .in_type = samples.at->in.type, .out_type = args->dtype, .shift = args->shift};

    STK_TRY(find_means_on_gpu(ws, samples, &job.means));
    STK_TRY(find_factors_on_gpu(ws, samples, job.means, &job.factors));
    for (const sample_job *sample = samples.at; sample < samples.at + samples.count; sample++) {
        int64_t blocks = 0;
        job.in = stk_address_of(sample->in.data);
        job.out = stk_address_of(sample->out);
        job.grouping = sample->grouping;
        const stk_kernel *kernel = stk_plan_standardize(&job, &blocks);
        STK_TRY(stk_enqueue(ws, kernel, blocks, &job));
    }
    return STK_OK;
}

static stk_status normalize(stk_workspace *ws, const sample_job *jobs, int count)
{
    const normalize_args *args = stk_args(ws);
    sample_set samples = {jobs, count, 0};
    double *means = NULL, *factors = NULL;

    for (int i = 0; i < count; i++)
        samples.group_size += (double)jobs[i].grouping.group_size;
    if (samples.group_size == 0 || jobs->grouping.groups == 0)
        return STK_OK;
    if (stk_on_gpu(ws))
        return normalize_on_gpu(ws, samples);
    if (args->mean)
        STK_TRY(broadcast(ws, args->mean, jobs->statistics, &means));
    else
        STK_TRY(average(ws, samples, NULL, samples.group_size, &means));
    STK_TRY(find_factors(ws, samples, means, &factors));

    const stk_standardization job = {jobs->in.type, args->dtype, means, factors, args->shift};
    for (int i = 0; i < count; i++)
        stk_standardize(&job, &jobs[i].grouping, jobs[i].out, jobs[i].in.data);
    return STK_OK;
}

static stk_status setup(stk_workspace *ws)
{
    return plan_sample(ws, stk_job(ws));
}

static stk_status run(stk_workspace *ws)
{
    STK_TRY(bind_sample(ws, stk_job(ws)));
    return normalize(ws, stk_job(ws), 1);
}

static stk_status run_batch(stk_workspace *ws)
{
    const int count = stk_sample_count(ws);
    sample_job *jobs = stk_scratch(ws, (size_t)count * sizeof *jobs);

    if (!jobs)
        return STK_ERROR_MEMORY;
    for (int i = 0; i < count; i++) {
        STK_TRY(stk_select_sample(ws, i));
        STK_TRY(plan_sample(ws, &jobs[i]));
        STK_TRY(stk_allocate_output(ws, 0));
        STK_TRY(bind_sample(ws, &jobs[i]));
        if (jobs[i].in.type != jobs->in.type ||
            !stk_tensor_same_shape(&jobs[i].statistics, &jobs->statistics))
            return stk_fail(STK_ERROR_DATA,
                            "with 'batch', samples may differ only along the axes to normalize, "
                            "but sample 0 is %s and sample %d is %s",
                            stk_describe(&jobs->in).text, i, stk_describe(&jobs[i].in).text);
    }
    return normalize(ws, jobs, count);
}

static bool needs_batch(const stk_workspace *ws)
{
    const normalize_args *args = stk_args(ws);
    return args->batch && !(args->mean && args->stddev);
}

const stk_op stk_op_normalize = {
    .size = sizeof(stk_op),
    .name = "normalize",
    .doc = "Computes scale * (x - mean) / stddev + shift, or just shift where stddev is 0. A mean "
           "or deviation that is not given is found along `axes`: by default, all those along "
           "which the given one does not vary.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(normalize_args),
    .job_size = sizeof(sample_job),
    .infer = infer,
    .setup = setup,
    .run = run,
    .run_batch = run_batch,
    .needs_batch = needs_batch,
    .launch = run,
    .launch_batch = run_batch,
};
