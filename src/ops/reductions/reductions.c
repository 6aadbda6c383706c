/* fn.reductions: each is a fold, and some then divide its totals and take their roots. */
#include "base/arith.h"
#include "kernels/convert/convert.h"
#include "ops/common/arguments.h"
#include "ops/common/axes.h"
#include "ops/common/scratch.h"
#include "ops/reductions/gpu_totals.h"
#include "ops/reductions/totals.h"
#include "tensor/tensor.h"
#include "tensor/type.h"

#include <inttypes.h>
#include <math.h>

typedef struct {
    stk_axes_args axes;
    bool keep_dims;
    stk_type dtype;
    int64_t ddof;
} reduction_args;

static const stk_param plain_params[] = {
    STK_GROUP(reduction_args, axes, stk_axes_params),
    STK_PARAM(BOOL, reduction_args, keep_dims,
              .doc = "Whether the reduced axes stay, with an extent of 1."),
    {0},
};

static const stk_param typed_params[] = {
    STK_ALL_OF(plain_params),
    STK_PARAM(TYPE, reduction_args, dtype, .optional = true,
              .doc = "Element type of the result. An integer type drops fractions, and saturates."),
    {0},
};

static const stk_param spread_params[] = {
    STK_ALL_OF(plain_params),
    STK_PARAM(INT, reduction_args, ddof,
              .doc = "The sum of squares is divided by the number of elements less this."),
    {0},
};

typedef struct {
    stk_fold_kind kind;
    bool typed; /* has `dtype` */
    bool averages, takes_root;
} formula;

typedef struct {
    formula formula;
    stk_grouping grouping;
} reduction_job;

enum { MEAN_INPUT = 1 };

static stk_type result_type(const reduction_args *args, formula how, stk_type type)
{
    if (how.typed && args->dtype != STK_NO_TYPE)
        return args->dtype;
    if (type == STK_NO_TYPE || type == STK_FLOAT64 || how.kind == STK_FOLD_MIN ||
        how.kind == STK_FOLD_MAX)
        return type;
    if (how.averages || stk_type_is_float(type))
        return STK_FLOAT32;
    return stk_type_is_signed_integer(type) ? STK_INT64 : STK_UINT64;
}

static stk_status shape_result(stk_workspace *ws, formula how, stk_axes *axes)
{
    const reduction_args *args = stk_args(ws);
    const stk_tensor *in = stk_input(ws, 0);

    STK_TRY(stk_find_axes(ws, &args->axes, in, axes));
    stk_tensor *out = stk_output_like(ws, 0, in);
    out->type = result_type(args, how, in->type);
    for (int i = 0; i < axes->count; i++)
        out->shape[axes->at[i]] = 1;
    if (!args->keep_dims)
        stk_drop_axes(out, axes);
    return STK_OK;
}

static stk_status infer(stk_workspace *ws, formula how)
{
    const reduction_args *args = stk_args(ws);
    const stk_tensor *in = stk_input(ws, 0);
    stk_axes axes;

    STK_TRY(stk_check_axes(ws, &args->axes));
    if (stk_axes_are_known(ws, &args->axes, in))
        return shape_result(ws, how, &axes);
    if (args->keep_dims || stk_axes_given(ws, &args->axes))
        stk_output(ws, 0)->type = result_type(args, how, in->type);
    else
        stk_shape_output(ws, 0, result_type(args, how, in->type), 0, NULL);
    return STK_OK;
}

static stk_status check_mean(const stk_tensor *mean, int64_t groups)
{
    const int64_t count = stk_tensor_volume(mean);

    if (count != 1 && count != groups)
        return stk_fail(STK_ERROR_DATA,
                        "the mean needs one value, or one for each of the %" PRId64
                        " results; got %s",
                        groups, stk_describe(mean).text);
    return STK_OK;
}

/* Whether a sum has to be exact, and doubles might not hold it. */
static bool needs_integer_sum(formula how, stk_type in, stk_type out)
{
    return how.kind == STK_FOLD_SUM && !how.averages && stk_type_is_integer(out) &&
           stk_type_is_integer(in) && stk_type_size(in) > 2;
}

static stk_status setup(stk_workspace *ws, formula how)
{
    const stk_tensor *in = stk_input(ws, 0);
    reduction_job *job = stk_job(ws);
    stk_axes axes;

    STK_TRY(shape_result(ws, how, &axes));
    job->formula = how;
    job->grouping = stk_group_along(in, axes.mask);
    if (needs_integer_sum(how, in->type, stk_output(ws, 0)->type))
        job->formula.kind = STK_FOLD_INTEGER_SUM;
    if (stk_input_count(ws) > MEAN_INPUT)
        return check_mean(stk_input(ws, MEAN_INPUT), job->grouping.groups);
    return STK_OK;
}

/* The mean that was given, or else zeros. */
static stk_status find_centres(stk_workspace *ws, int64_t groups, const double **found)
{
    const stk_tensor *mean = stk_input_count(ws) > MEAN_INPUT ? stk_input(ws, MEAN_INPUT) : NULL;
    const int64_t given = mean ? STK_MIN(stk_tensor_volume(mean), groups) : 0;
    double *centres = stk_scratch(ws, (size_t)groups * sizeof *centres);

    if (!centres)
        return STK_ERROR_MEMORY;
    if (mean)
        stk_convert(centres, STK_FLOAT64, mean->data, mean->type, given);
    for (int64_t i = given; i < groups; i++)
        centres[i] = given ? centres[0] : 0;
    *found = centres;
    return STK_OK;
}

static double divisor_of(const reduction_job *job, int64_t ddof)
{
    return fmax((double)job->grouping.group_size - (double)ddof, 0);
}

static void finish(const reduction_job *job, int64_t ddof, bool whole, double *totals)
{
    const double divisor = divisor_of(job, ddof);
    const int64_t groups = job->grouping.groups;

    if (job->formula.averages)
        for (int64_t i = 0; i < groups; i++)
            totals[i] /= divisor;
    if (job->formula.takes_root)
        for (int64_t i = 0; i < groups; i++)
            totals[i] = sqrt(totals[i]);
    if (whole)
        for (int64_t i = 0; i < groups; i++)
            totals[i] = trunc(totals[i]);
}

static stk_status run(stk_workspace *ws)
{
    const reduction_args *args = stk_args(ws);
    const reduction_job *job = stk_job(ws);
    const stk_tensor *in = stk_input(ws, 0), *out = stk_output(ws, 0);
    const int64_t groups = job->grouping.groups;
    const void *elements = NULL;
    stk_fold fold;

    STK_TRY(stk_begin_totals(ws, job->formula.kind, in->type, groups, &fold));
    if (fold.kind == STK_FOLD_SQUARES)
        STK_TRY(find_centres(ws, groups, &fold.centres));
    STK_TRY(stk_elements_as(ws, in, fold.type, &elements));
    stk_fold_in(&fold, &job->grouping, elements);
    if (stk_fold_total_type(&fold) == STK_FLOAT64)
        finish(job, args->ddof, stk_type_is_integer(out->type), fold.totals);
    stk_convert(out->data, out->type, fold.totals, stk_fold_total_type(&fold), groups);
    return STK_OK;
}

static stk_status launch(stk_workspace *ws)
{
    const reduction_args *args = stk_args(ws);
    const reduction_job *job = stk_job(ws);
    const stk_tensor *in = stk_input(ws, 0), *out = stk_output(ws, 0);
    const stk_finish_job results = {
        .out = stk_address_of(out->data),
        .type = out->type,
        .divisor = job->formula.averages ? divisor_of(job, args->ddof) : 1,
        .takes_root = job->formula.takes_root,
    };
    stk_gpu_fold fold = stk_begin_gpu_fold(ws, job->formula.kind, in->type, job->grouping.groups,
                                           stk_count_fold_parts(&job->grouping));

    if (stk_input_count(ws) > MEAN_INPUT) {
        const stk_tensor *mean = stk_input(ws, MEAN_INPUT);
        fold.centres =
            (stk_centres){stk_address_of(mean->data), mean->type, stk_tensor_volume(mean) > 1};
    }
    STK_TRY(stk_gpu_fold_in(ws, &fold, &job->grouping, stk_address_of(in->data)));
    return stk_finish_gpu_fold(ws, &fold, results);
}

#define CALLBACKS(name, ...)                                                                       \
    static const formula name##_formula = {__VA_ARGS__};                                           \
    static stk_status infer_##name(stk_workspace *ws)                                              \
    {                                                                                              \
        return infer(ws, name##_formula);                                                          \
    }                                                                                              \
    static stk_status setup_##name(stk_workspace *ws)                                              \
    {                                                                                              \
        return setup(ws, name##_formula);                                                          \
    }

CALLBACKS(min, .kind = STK_FOLD_MIN)
CALLBACKS(max, .kind = STK_FOLD_MAX)
CALLBACKS(sum, .kind = STK_FOLD_SUM, .typed = true)
CALLBACKS(mean, .kind = STK_FOLD_SUM, .typed = true, .averages = true)
CALLBACKS(mean_square, .kind = STK_FOLD_SQUARES, .typed = true, .averages = true)
CALLBACKS(rms, .kind = STK_FOLD_SQUARES, .typed = true, .averages = true, .takes_root = true)
CALLBACKS(variance, .kind = STK_FOLD_SQUARES, .averages = true)
CALLBACKS(std_dev, .kind = STK_FOLD_SQUARES, .averages = true, .takes_root = true)

#define REDUCTION(name_, inputs, params_)                                                          \
    .size = sizeof(stk_op), .name = "reductions." #name_, .min_inputs = (inputs),                  \
    .max_inputs = (inputs), .outputs = 1, .params = (params_),                                     \
    .args_size = sizeof(reduction_args), .job_size = sizeof(reduction_job),                        \
    .infer = infer_##name_, .setup = setup_##name_, .run = run, .launch = launch

#define ALONG_AXES " along some axes, or by default all. "
#define AS_FLOAT "The result is float32, or float64 for such an input."
#define ABOUT_MEAN "The second input is the mean: one number, or one for each result. "

const stk_op stk_op_reductions_min = {
    REDUCTION(min, 1, plain_params),
    .doc = "The least element" ALONG_AXES "NaNs are skipped.",
};

const stk_op stk_op_reductions_max = {
    REDUCTION(max, 1, plain_params),
    .doc = "The greatest element" ALONG_AXES "NaNs are skipped.",
};

const stk_op stk_op_reductions_sum = {
    REDUCTION(sum, 1, typed_params),
    .doc = "The sum" ALONG_AXES "Integers give 64-bit integers, and float16 gives float32.",
};

const stk_op stk_op_reductions_mean = {
    REDUCTION(mean, 1, typed_params),
    .doc = "The mean" ALONG_AXES AS_FLOAT,
};

const stk_op stk_op_reductions_mean_square = {
    REDUCTION(mean_square, 1, typed_params),
    .doc = "The mean of the squares" ALONG_AXES AS_FLOAT,
};

const stk_op stk_op_reductions_rms = {
    REDUCTION(rms, 1, typed_params),
    .doc = "The root of the mean of the squares" ALONG_AXES AS_FLOAT,
};

const stk_op stk_op_reductions_variance = {
    REDUCTION(variance, 2, spread_params),
    .doc = "The variance" ALONG_AXES ABOUT_MEAN AS_FLOAT,
};

const stk_op stk_op_reductions_std_dev = {
    REDUCTION(std_dev, 2, spread_params),
    .doc = "The standard deviation" ALONG_AXES ABOUT_MEAN AS_FLOAT,
};
