#include "ops/filters/apply.h"

#include <math.h>

enum { MAX_SIZE = 23 };

typedef struct {
    const stk_tensor *window_size, *smoothing_size, *scale;
    bool normalized_kernel;
    stk_type dtype;
} laplacian_args;

typedef struct {
    int64_t derivative[STK_FILTER_AXES], smoothing[STK_FILTER_AXES]; /* sizes of windows */
    double scale[STK_FILTER_AXES];
} laplacian;

typedef float term_weights[STK_FILTER_AXES][MAX_SIZE];

static const stk_param params[] = {
    STK_PARAM(TENSOR, laplacian_args, window_size, .optional = true, .per_sample = true,
              .doc = "Width of the second derivative's window, odd and from 3 to 23: one, or one "
                     "per spatial axis. It is 3 by default. May be per frame."),
    STK_PARAM(TENSOR, laplacian_args, smoothing_size, .optional = true, .per_sample = true,
              .doc = "The same, from 1 on, for the binomial window that smooths an axis in the "
                     "derivatives along the others. By default, each derivative smooths with "
                     "its own `window_size`."),
    STK_PARAM(TENSOR, laplacian_args, scale, .optional = true, .per_sample = true,
              .doc = "Factor for all derivatives, or for each; 1 by default. May be per frame."),
    STK_PARAM(BOOL, laplacian_args, normalized_kernel,
              .doc = "Instead of `scale`: whether to undo the gain of each derivative's windows."),
    STK_PARAM(TYPE, laplacian_args, dtype, .optional = true,
              .doc = "Element type of the result; by default the input's, in which an unsigned "
                     "result loses its negative values."),
    {0},
};

/* The product of `differences` factors (1 - x), and of (1 + x) for the rest. */
static void weigh(float *weights, int64_t size, int differences)
{
    weights[0] = 1;
    for (int64_t done = 1; done < size; done++) {
        const float sign = done <= differences ? -1 : 1;

        weights[done] = 0;
        for (int64_t k = done; k > 0; k--)
            weights[k] += sign * weights[k - 1];
    }
}

static stk_status read_laplacian(const stk_workspace *ws, const stk_planes *planes, int64_t frame,
                                 laplacian *l)
{
    const laplacian_args *args = stk_args(ws);
    double derivative[STK_FILTER_AXES] = {3, 3, 3}, smoothing[STK_FILTER_AXES] = {1, 1, 1};

    *l = (laplacian){.scale = {1, 1, 1}};
    STK_TRY(stk_read_per_axis(planes, "window_size", args->window_size, frame, derivative));
    STK_TRY(stk_read_per_axis(planes, "smoothing_size", args->smoothing_size, frame, smoothing));
    STK_TRY(stk_read_per_axis(planes, "scale", args->scale, frame, l->scale));
    for (int axis = 0; axis < STK_FILTER_AXES; axis++) {
        STK_TRY(stk_read_filter_size("window_size", derivative[axis], 3, MAX_SIZE,
                                     &l->derivative[axis]));
        STK_TRY(stk_read_filter_size("smoothing_size", smoothing[axis], 1, MAX_SIZE,
                                     &l->smoothing[axis]));
    }
    return STK_OK;
}

static stk_status infer(stk_workspace *ws)
{
    const laplacian_args *args = stk_args(ws);
    stk_planes planes;

    if (args->normalized_kernel && stk_given(ws, &args->scale))
        return stk_fail(STK_ERROR_ARGUMENT, "give 'scale' or 'normalized_kernel', not both");
    STK_TRY(stk_find_planes(ws, args->dtype, &planes));
    return read_laplacian(ws, &planes, 0, &(laplacian){0});
}

static stk_status setup(stk_workspace *ws)
{
    const laplacian_args *args = stk_args(ws);

    return stk_find_planes(ws, args->dtype, stk_job(ws));
}

static stk_filter_term derivative_along(const stk_workspace *ws, const laplacian *l, int along,
                                        term_weights weights)
{
    const laplacian_args *args = stk_args(ws);
    const int first = stk_first_filter_axis(stk_job(ws));
    stk_filter_term term;
    int doublings = -2;

    for (int axis = 0; axis < STK_FILTER_AXES; axis++) {
        const bool same_size = axis == along || (axis >= first && !args->smoothing_size);

        term.size[axis] = same_size ? l->derivative[along] : l->smoothing[axis];
        term.weights[axis] = weights[axis];
        weigh(weights[axis], term.size[axis], axis == along ? 2 : 0);
        doublings += (int)term.size[axis] - 1;
    }
    term.scale = args->normalized_kernel ? ldexpf(1, -doublings) : (float)l->scale[along];
    return term;
}

static stk_status make_terms(stk_workspace *ws, int64_t frame, stk_filter_scratch *scratch,
                             stk_separable_filter *filter)
{
    const stk_planes *planes = stk_job(ws);
    laplacian l;

    STK_TRY(read_laplacian(ws, planes, frame, &l));
    STK_TRY(stk_reserve_filter_scratch(ws, scratch, STK_FILTER_AXES * sizeof(term_weights)));

    term_weights *weights = scratch->memory;
    filter->term_count = planes->axes;
    for (int t = 0; t < planes->axes; t++)
        filter->terms[t] = derivative_along(ws, &l, stk_first_filter_axis(planes) + t, weights[t]);
    return STK_OK;
}

static stk_status run(stk_workspace *ws)
{
    return stk_filter_planes_separably(ws, make_terms);
}

const stk_op stk_op_laplacian = {
    .size = sizeof(stk_op),
    .name = "laplacian",
    .doc = "Adds up the second derivatives along each spatial axis: all but those named F or C. "
           "The border is mirrored without repeating the edge. Computes in float32; integer "
           "results are rounded and saturate.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(laplacian_args),
    .job_size = sizeof(stk_planes),
    .infer = infer,
    .setup = setup,
    .run = run,
    .launch = run,
};
