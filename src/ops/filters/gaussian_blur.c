#include "ops/filters/apply.h"

#include <math.h>

typedef struct {
    const stk_tensor *sigma, *window_size;
    stk_type dtype;
} blur_args;

typedef struct {
    double sigma[STK_FILTER_AXES];
    int64_t size[STK_FILTER_AXES];
} gaussian;

static const stk_param params[] = {
    STK_PARAM(TENSOR, blur_args, sigma, .optional = true, .per_sample = true,
              .doc = "Standard deviation in pixels: one, or one per spatial axis. If 0 or not "
                     "given, it is 0.3 * (radius - 1) + 0.8. May be per frame."),
    STK_PARAM(TENSOR, blur_args, window_size, .optional = true, .per_sample = true,
              .doc = "Width of the window, odd and at most 8191: one, or one per spatial axis. If "
                     "0 or not given, it is 2 * ceil(3 * sigma) + 1. May be per frame."),
    STK_PARAM(TYPE, blur_args, dtype, .optional = true,
              .doc = "Element type of the result; by default the input's."),
    {0},
};

/* Works out whichever of the two is 0 from the other. */
static stk_status settle_axis(double *sigma, double window, int64_t *size)
{
    if (!(*sigma >= 0) || isinf(*sigma))
        return stk_fail(STK_ERROR_ARGUMENT, "'sigma' must be finite and at least 0, not %g",
                        *sigma);
    if (window == 0 && *sigma == 0)
        return stk_fail(STK_ERROR_ARGUMENT, "'sigma' or 'window_size' must be above 0");
    if (window == 0) {
        /* In single precision, three times 1/3 is 1 and no more. */
        window = 2.0 * ceilf(3 * (float)*sigma) + 1;
        if (window > STK_MAX_WINDOW)
            return stk_fail(STK_ERROR_ARGUMENT,
                            "a 'sigma' of %g needs a window of more than %d pixels", *sigma,
                            STK_MAX_WINDOW);
    }
    STK_TRY(stk_read_filter_size("window_size", window, 1, STK_MAX_WINDOW, size));
    if (*sigma == 0)
        *sigma = 0.3 * ((double)(*size - 1) / 2 - 1) + 0.8;
    return STK_OK;
}

static stk_status read_gaussian(const stk_workspace *ws, const stk_planes *planes, int64_t frame,
                                gaussian *g)
{
    const blur_args *args = stk_args(ws);
    double window[STK_FILTER_AXES] = {0};

    *g = (gaussian){.size = {1, 1, 1}};
    STK_TRY(stk_read_per_axis(planes, "sigma", args->sigma, frame, g->sigma));
    STK_TRY(stk_read_per_axis(planes, "window_size", args->window_size, frame, window));
    for (int axis = stk_first_filter_axis(planes); axis < STK_FILTER_AXES; axis++) {
        /* What is not known yet may be anything that is valid. */
        if (!stk_is_known(ws, &args->sigma))
            g->sigma[axis] = 1;
        if (!stk_is_known(ws, &args->window_size))
            window[axis] = 1;
        STK_TRY(settle_axis(&g->sigma[axis], window[axis], &g->size[axis]));
    }
    return STK_OK;
}

static stk_status infer(stk_workspace *ws)
{
    const blur_args *args = stk_args(ws);
    stk_planes planes;

    STK_TRY(stk_find_planes(ws, args->dtype, &planes));
    return read_gaussian(ws, &planes, 0, &(gaussian){0});
}

static stk_status setup(stk_workspace *ws)
{
    const blur_args *args = stk_args(ws);

    return stk_find_planes(ws, args->dtype, stk_job(ws));
}

static void weigh(float *weights, int64_t size, double sigma)
{
    const int64_t radius = size / 2;
    double total = 1;

    weights[radius] = 1;
    for (int64_t k = 1; k <= radius; k++) {
        const double distance = (double)k / sigma;
        weights[radius + k] = (float)exp(-distance * distance / 2);
        total += 2.0 * weights[radius + k];
    }
    for (int64_t k = 0; k <= radius; k++)
        weights[radius - k] = weights[radius + k] = (float)(weights[radius + k] / total);
}

static stk_status make_term(stk_workspace *ws, int64_t frame, stk_filter_scratch *scratch,
                            stk_separable_filter *filter)
{
    stk_filter_term *term = filter->terms;
    gaussian g;

    STK_TRY(read_gaussian(ws, stk_job(ws), frame, &g));
    const int64_t count = g.size[STK_ALONG_Z] + g.size[STK_ALONG_Y] + g.size[STK_ALONG_X];
    STK_TRY(stk_reserve_filter_scratch(ws, scratch, count * (int64_t)sizeof(float)));

    float *weights = scratch->memory;
    for (int axis = 0; axis < STK_FILTER_AXES; axis++) {
        weigh(weights, g.size[axis], g.sigma[axis]);
        term->size[axis] = g.size[axis];
        term->weights[axis] = weights;
        weights += g.size[axis];
    }
    term->scale = 1;
    filter->term_count = 1;
    filter->is_blur = true;
    return STK_OK;
}

static stk_status run(stk_workspace *ws)
{
    return stk_filter_planes_separably(ws, make_term);
}

const stk_op stk_op_gaussian_blur = {
    .size = sizeof(stk_op),
    .name = "gaussian_blur",
    .doc = "Blurs along each spatial axis: all but those named F or C. Give `sigma`, `window_size` "
           "or both. The border is mirrored without repeating the edge.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(blur_args),
    .job_size = sizeof(stk_planes),
    .infer = infer,
    .setup = setup,
    .run = run,
    .launch = run,
};
