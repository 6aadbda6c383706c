#include "base/alloc.h"
#include "base/arith.h"
#include "base/limit.h"
#include "kernels/convert/convert.h"
#include "ops/common/describe.h"
#include "ops/indexing/subscripts.h"
#include "tensor/tensor.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    const char *subscripts;
} subscript_args;

static const stk_param params[] = {
    STK_PARAM(STRING, subscript_args, subscripts, .required = true,
              .doc = "As in Python, with $1, $2 and so on for inputs that hold one integer each: "
                     "\"0, $1:-1:2, ..., newaxis(C)\"."),
    {0},
};

typedef struct {
    int64_t first[STK_MAX_RANK]; /* the input's element that the result starts with */
    /* By the result's axes: how far a step along it goes, along which of the input's. */
    int64_t steps[STK_MAX_RANK];
    int axes[STK_MAX_RANK];
    stk_region needed;
} subscript_job;

/* A view in the making. At build, there is no value for any input. */
typedef struct {
    const stk_workspace *ws;
    bool at_build;
    const stk_tensor *in;
    int axis; /* the next of `in` */
    stk_tensor out;
    subscript_job *job;
} view_builder;

static stk_status check_indices(const stk_workspace *ws)
{
    for (int i = 1; i < stk_input_count(ws); i++) {
        const stk_tensor *index = stk_input(ws, i);
        if (index->ndim > 0 || !stk_may_hold_integers(index))
            return stk_fail(STK_ERROR_DATA, "an index must be an integer scalar, not %s",
                            stk_describe(index).text);
    }
    return STK_OK;
}

static bool is_known(const view_builder *v, stk_subscript_number index)
{
    return !v->at_build || !index.input;
}

static int64_t value_of(const view_builder *v, stk_subscript_number index, int64_t fallback)
{
    if (index.input) {
        const stk_tensor *in = stk_input(v->ws, index.input);
        stk_convert(&index.value, STK_INT64, in->data, in->type, 1);
    }
    return index.given ? index.value : fallback;
}

static void add_axis(view_builder *v, int64_t extent, int64_t step, char letter)
{
    v->job->steps[v->out.ndim] = extent > 1 ? step : step != 0;
    v->job->axes[v->out.ndim] = step ? v->axis : 0;
    v->out.shape[v->out.ndim] = extent;
    v->out.layout[v->out.ndim++] = letter;
}

/* Goes past the next axis, of which `count` elements are read, `step` apart. */
static void read_axis(view_builder *v, int64_t first, int64_t count, int64_t step)
{
    const int64_t last = count > 1 ? first + (count - 1) * step : first;
    const int axis = v->axis++;

    v->job->first[axis] = first;
    v->job->needed.origin[axis] = STK_MIN(first, last);
    v->job->needed.shape[axis] = STK_MAX(first, last) - STK_MIN(first, last) + 1;
}

static void keep_axis(view_builder *v, int64_t first, int64_t count, int64_t step)
{
    const bool is_named = v->in->layout[0] && stk_layout_is_known(v->in);

    add_axis(v, count, step, v->in->layout[is_named ? v->axis : 0]);
    read_axis(v, first, count, step);
}

static stk_status take_index(view_builder *v, stk_subscript_number index)
{
    const int64_t extent = v->in->shape[v->axis];
    int64_t place = 0;

    if (extent != STK_UNKNOWN && is_known(v, index)) {
        place = value_of(v, index, 0);
        if (place < -extent || place >= extent)
            return stk_fail(STK_ERROR_INDEX, "the index %" PRId64 " is outside axis %d of %s",
                            place, v->axis, stk_describe(v->in).text);
    }
    read_axis(v, place < 0 ? place + extent : place, 1, 1);
    return STK_OK;
}

/* As Python clips the bounds of a slice. */
static int64_t clip(int64_t bound, int64_t extent, bool backwards)
{
    const int64_t place = bound < 0 ? bound + extent : bound;

    return backwards ? STK_CLAMP(place, -1, extent - 1) : STK_CLAMP(place, 0, extent);
}

static stk_status take_range(view_builder *v, const stk_subscript *range)
{
    const int64_t extent = v->in->shape[v->axis];
    const int64_t step = is_known(v, range->step) ? value_of(v, range->step, 1) : 1;
    const bool backwards = step < 0;

    if (step == 0)
        return stk_fail(STK_ERROR_ARGUMENT, "the step along axis %d is zero", v->axis);
    if (extent == STK_UNKNOWN || !is_known(v, range->start) || !is_known(v, range->stop) ||
        !is_known(v, range->step)) {
        keep_axis(v, 0, STK_UNKNOWN, 1);
        return STK_OK;
    }
    const int64_t start =
        clip(value_of(v, range->start, backwards ? INT64_MAX : 0), extent, backwards);
    const int64_t stop =
        clip(value_of(v, range->stop, backwards ? INT64_MIN : INT64_MAX), extent, backwards);
    const bool is_empty = backwards ? stop >= start : stop <= start;

    if (is_empty)
        keep_axis(v, 0, 0, 1);
    else
        keep_axis(v, start, (stop - start + (backwards ? 1 : -1)) / step + 1, step);
    return STK_OK;
}

static stk_status take(view_builder *v, const stk_subscript *subscript, int spare_axes)
{
    switch (subscript->kind) {
    case STK_SUBSCRIPT_INDEX:
        return take_index(v, subscript->start);
    case STK_SUBSCRIPT_RANGE:
        return take_range(v, subscript);
    case STK_SUBSCRIPT_NEW_AXIS:
        add_axis(v, 1, 0, subscript->letter);
        return STK_OK;
    default:
        for (int i = 0; i < spare_axes; i++)
            keep_axis(v, 0, v->in->shape[v->axis], 1);
        return STK_OK;
    }
}

static stk_status make_view(view_builder *v, const stk_subscripts *subscripts)
{
    const int ndim = v->in->ndim;

    if (subscripts->consumed > ndim)
        return stk_fail(STK_ERROR_INDEX, "%d subscripts are too many for %s", subscripts->consumed,
                        stk_describe(v->in).text);
    STK_TRY(stk_check_limit(STK_LIMIT_RANK, ndim + subscripts->growth));
    v->out.type = v->in->type;
    for (int i = 0; i < subscripts->count; i++)
        STK_TRY(take(v, &subscripts->at[i], ndim - subscripts->consumed));
    /* There is a layout only if every axis has a letter. */
    if (strlen(v->out.layout) < (size_t)v->out.ndim)
        v->out.layout[0] = '\0';
    else if (strchr(v->out.layout, STK_UNKNOWN_LAYOUT[0]))
        stk_tensor_set_layout(&v->out, STK_UNKNOWN_LAYOUT);
    return STK_OK;
}

static stk_status parse(const stk_workspace *ws, stk_subscripts *subscripts)
{
    const subscript_args *args = stk_args(ws);

    return stk_parse_subscripts(args->subscripts, stk_input_count(ws), subscripts);
}

static stk_status infer(stk_workspace *ws)
{
    subscript_job job;
    view_builder v = {.ws = ws, .at_build = true, .in = stk_input(ws, 0), .job = &job};
    stk_subscripts subscripts;

    STK_TRY(parse(ws, &subscripts));
    STK_TRY(check_indices(ws));
    stk_output(ws, 0)->type = v.in->type;
    if (v.in->ndim == STK_UNKNOWN)
        return STK_OK;
    STK_TRY(make_view(&v, &subscripts));
    stk_output_like(ws, 0, &v.out);
    return STK_OK;
}

static stk_status open_subscripts(stk_workspace *ws, void **state)
{
    *state = stk_calloc(1, sizeof(stk_subscripts));
    return *state ? parse(ws, *state) : STK_ERROR_MEMORY;
}

static void close_subscripts(void *state)
{
    stk_free(state);
}

static stk_status setup(stk_workspace *ws)
{
    view_builder v = {.ws = ws, .in = stk_input(ws, 0), .job = stk_job(ws)};

    STK_TRY(check_indices(ws));
    STK_TRY(make_view(&v, stk_state(ws)));
    stk_output_like(ws, 0, &v.out);
    return STK_OK;
}

static void input_region(stk_workspace *ws, const stk_region *wanted, stk_region *needed)
{
    const subscript_job *job = stk_job(ws);

    (void)wanted; /* always the whole */
    *needed = job->needed;
}

static stk_status run(stk_workspace *ws)
{
    const subscript_job *job = stk_job(ws);
    const stk_tensor *in = stk_input(ws, 0);
    const int64_t *held = stk_input_origin(ws);
    stk_tensor view = *stk_output(ws, 0);
    int64_t offset = 0;

    for (int axis = 0; axis < in->ndim; axis++)
        offset += (job->first[axis] - held[axis]) * in->strides[axis];
    for (int axis = 0; axis < view.ndim; axis++)
        view.strides[axis] = job->steps[axis] * in->strides[job->axes[axis]];
    view.data = stk_tensor_volume(&view) ? (char *)in->data + offset : in->data;
    stk_view_output(ws, 0, 0, &view);
    return STK_OK;
}

static bool only_picks(const void *args, int input_count)
{
    stk_subscripts all;

    return stk_parse_subscripts(((const subscript_args *)args)->subscripts, input_count, &all) ==
               STK_OK &&
           all.count == 2 && all.consumed == 1 && all.at[1].kind == STK_SUBSCRIPT_ELLIPSIS;
}

const stk_op stk_op_subscript = {
    .size = sizeof(stk_op),
    .name = "subscript",
    .doc = "Indexes and slices each sample as NumPy does, without copying it.",
    .min_inputs = 1,
    .max_inputs = 1 + 3 * STK_MAX_RANK,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(subscript_args),
    .job_size = sizeof(subscript_job),
    .traits = STK_OP_HIDDEN | STK_OP_STRIDED | STK_OP_OWN_MEMORY | STK_OP_GPU_WINDOWS,
    .infer = infer,
    .open = open_subscripts,
    .close = close_subscripts,
    .setup = setup,
    .input_region = input_region,
    .run = run,
    .launch = run,
    .host_inputs = STK_ALL_BUT_FIRST,
    .only_picks = only_picks,
};
