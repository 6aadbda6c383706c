#include "kernels/convert/convert.h"
#include "ops/common/describe.h"
#include "ops/filters/apply.h"
#include "tensor/tensor.h"

#include <inttypes.h>
#include <math.h>

enum { MAX_WEIGHTS = 1 << 18 };

typedef struct {
    const stk_tensor *anchor;
    stk_filter_border border;
    enum { SAME, VALID } mode;
    stk_type dtype;
} filter_args;

typedef struct {
    stk_planes planes;
    stk_dense_filter filter; /* without what may differ from frame to frame */
    int64_t weight_count;
} filter_job;

static const stk_param params[] = {
    STK_PARAM(TENSOR, filter_args, anchor, .optional = true, .per_sample = true,
              .doc = "Which element of the filter lies over the pixel being made: one index, or "
                     "one per axis. The default, -1, is half the extent, rounded down. May be per "
                     "frame. Ignored in the mode 'valid'."),
    STK_PARAM(CHOICE, filter_args, border, .text = "reflect_101",
              .choices = STK_WORDS("reflect_101", "reflect_1001", "wrap", "clamp", "constant"),
              .doc = "What lies beyond the edges of abcd: cb|abcd, ba|abcd, cd|abcd, aa|abcd, or "
                     "the third input, which is 0 by default."),
    STK_PARAM(CHOICE, filter_args, mode, .text = "same", .choices = STK_WORDS("same", "valid"),
              .doc = "'same' keeps the shape. 'valid' gives only the places where the whole filter "
                     "lies within the input."),
    STK_PARAM(TYPE, filter_args, dtype, .optional = true,
              .doc = "Element type of the result; by default the input's."),
    {0},
};

static stk_status infer(stk_workspace *ws)
{
    const filter_args *args = stk_args(ws);
    stk_tensor *out = stk_output(ws, 0);
    stk_planes planes;

    STK_TRY(stk_find_planes(ws, args->dtype, &planes));
    if (args->mode == VALID)
        stk_forget_extents(out);
    return stk_read_per_axis(&planes, "anchor", args->anchor, 0, (double[STK_FILTER_AXES]){0});
}

static stk_status measure_filter(const stk_workspace *ws, filter_job *job)
{
    const int first = stk_first_filter_axis(&job->planes);
    stk_tensor weights;

    STK_TRY(stk_frame_part(&job->planes, "filter", stk_input(ws, 1), 0, &weights));
    if (weights.ndim != job->planes.axes)
        return stk_fail(STK_ERROR_DATA,
                        "the filter needs an axis for each of the %d spatial axes of %s; got %s",
                        job->planes.axes, stk_describe(stk_input(ws, 0)).text,
                        stk_describe(stk_input(ws, 1)).text);
    job->weight_count = stk_tensor_volume(&weights);
    for (int axis = 0; axis < STK_FILTER_AXES; axis++) {
        const int64_t size = axis < first ? 1 : weights.shape[axis - first];

        if (size < 1 || size > STK_MAX_WINDOW || job->weight_count > MAX_WEIGHTS)
            return stk_fail(STK_ERROR_DATA,
                            "the filter must have 1 to %d elements along each axis, and at most %d "
                            "in all; got %s",
                            STK_MAX_WINDOW, MAX_WEIGHTS, stk_describe(&weights).text);
        job->filter.size[axis] = size;
    }
    return STK_OK;
}

static stk_status setup(stk_workspace *ws)
{
    const filter_args *args = stk_args(ws);
    filter_job *job = stk_job(ws);
    stk_dense_filter *filter = &job->filter;

    STK_TRY(stk_find_planes(ws, args->dtype, &job->planes));
    *filter = (stk_dense_filter){.data = job->planes.data, .border = args->border};
    STK_TRY(measure_filter(ws, job));

    const int first = stk_first_filter_axis(&job->planes);
    for (int axis = 0; axis < STK_FILTER_AXES; axis++) {
        const int64_t lost = args->mode == VALID ? filter->size[axis] - 1 : 0;

        if (lost > 0 && lost >= filter->data.shape[axis])
            return stk_fail(STK_ERROR_DATA,
                            "in the mode 'valid', the filter must fit in the input; got %s for %s",
                            stk_describe(stk_input(ws, 1)).text,
                            stk_describe(stk_input(ws, 0)).text);
        filter->out_shape[axis] = filter->data.shape[axis] - lost;
        if (axis >= first)
            stk_output(ws, 0)->shape[job->planes.first_axis + axis - first] -= lost;
    }
    return STK_OK;
}

static stk_status read_anchor(const stk_workspace *ws, int64_t frame, stk_dense_filter *filter)
{
    const filter_args *args = stk_args(ws);
    const filter_job *job = stk_job(ws);
    double anchor[STK_FILTER_AXES] = {-1, -1, -1};

    if (args->mode == VALID)
        return STK_OK;
    STK_TRY(stk_read_per_axis(&job->planes, "anchor", args->anchor, frame, anchor));
    for (int axis = 0; axis < STK_FILTER_AXES; axis++) {
        const int64_t size = filter->size[axis];
        const double index = trunc(anchor[axis]);

        if (!(index >= -1 && index < (double)size))
            return stk_fail(STK_ERROR_ARGUMENT,
                            "'anchor' must be -1 or lie within the filter's extent of %" PRId64
                            ", not %g",
                            size, anchor[axis]);
        filter->anchor[axis] = index < 0 ? size / 2 : (int64_t)index;
    }
    return STK_OK;
}

static stk_status read_fill(const stk_workspace *ws, int64_t frame, float *fill)
{
    const filter_job *job = stk_job(ws);
    stk_tensor value;

    if (stk_input_count(ws) < 3)
        return STK_OK;
    STK_TRY(stk_frame_part(&job->planes, "fill_value", stk_input(ws, 2), frame, &value));
    if (stk_tensor_volume(&value) != 1)
        return stk_fail(STK_ERROR_DATA, "the fill value must be one number, not %s",
                        stk_describe(&value).text);
    stk_convert(fill, STK_FLOAT32, value.data, value.type, 1);
    return STK_OK;
}

static stk_status read_frame(const stk_workspace *ws, int64_t frame, stk_dense_filter *filter,
                             float *weights)
{
    const filter_job *job = stk_job(ws);
    stk_tensor given;

    STK_TRY(stk_frame_part(&job->planes, "filter", stk_input(ws, 1), frame, &given));
    stk_convert(weights, STK_FLOAT32, given.data, given.type, job->weight_count);
    filter->weights = weights;
    STK_TRY(read_anchor(ws, frame, filter));
    return read_fill(ws, frame, &filter->fill);
}

static stk_status run(stk_workspace *ws)
{
    const filter_job *job = stk_job(ws);
    const stk_planes *planes = &job->planes;
    float *weights = stk_scratch(ws, (size_t)job->weight_count * sizeof *weights);
    stk_dense_filter filter = job->filter;
    stk_filter_scratch scratch = {0};

    if (!weights)
        return STK_ERROR_MEMORY;
    for (int64_t plane = 0; plane < planes->count; plane++) {
        STK_TRY(read_frame(ws, stk_frame_of_plane(planes, plane), &filter, weights));
        STK_TRY(stk_filter_plane_densely(ws, planes, plane, &filter, &scratch));
    }
    return STK_OK;
}

const stk_op stk_op_filter = {
    .size = sizeof(stk_op),
    .name = "filter",
    .old_names = STK_WORDS("experimental.filter"),
    .doc = "Correlates the first input with the second, a filter with an axis for each spatial "
           "axis: all but those named F or C. The filter is not flipped. A third input is the "
           "value beyond the edges for the border 'constant'. Both may be per frame. Computes in "
           "float32; integer results are rounded and saturate.",
    .min_inputs = 2,
    .max_inputs = 3,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(filter_args),
    .job_size = sizeof(filter_job),
    .infer = infer,
    .setup = setup,
    .run = run,
    .launch = run,
    .host_inputs = STK_ALL_BUT_FIRST,
};
