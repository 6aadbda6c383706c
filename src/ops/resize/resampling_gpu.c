#include "ops/resize/resampling_gpu.h"

#include "kernels/resample/resample_cuda.h"
#include "ops/common/on_device.h"
#include "tensor/tensor.h"
#include "tensor/type.h"

#include <stdlib.h>

enum {
    /* Up to this extent, rounding widens the source of a strip by less than STRIP_SLACK pixels. */
    MAX_STRIP_EXTENT = 1 << 20,
    STRIP_SLACK = 6,
    MAX_STRIP_IMAGE_BYTES = 1 << 30,
};

static int64_t channels_of(const stk_resample_task *task)
{
    const int axis = task->job->first_axis + task->job->axis_count;

    return axis < task->in->ndim ? task->in->shape[axis] : 1;
}

/* From the lowest byte of an 8-bit image to its highest. */
static int64_t image_span(const stk_resample_task *task, const stk_tensor *tensor)
{
    const int y = task->job->first_axis;

    return (tensor->shape[y] - 1) * llabs(tensor->strides[y]) +
           tensor->shape[y + 1] * channels_of(task);
}

static bool suits_strips(const stk_resample_task *task)
{
    if (task->job->axis_count != 2 || channels_of(task) > STK_STRIP_MOST_CHANNELS ||
        !stk_resample_suits_fixed_point(task))
        return false;
    for (const stk_resample_axis *axis = task->job->axes; axis < task->job->axes + 2; axis++)
        if (STK_MAX(axis->in_extent, axis->out_extent) > MAX_STRIP_EXTENT)
            return false;
    return image_span(task, task->in) <= MAX_STRIP_IMAGE_BYTES &&
           image_span(task, task->out) <= MAX_STRIP_IMAGE_BYTES;
}

/* Knots come from the host, as the device's sines round otherwise. */
static stk_status upload_knots(stk_workspace *ws, stk_interp filter, stk_address *address)
{
    float knots[STK_KNOTS];

    *address = 0;
    if (filter == STK_NEAREST || is_tent(filter))
        return STK_OK;
    stk_resample_knots(filter, knots);
    return stk_upload_for_job(ws, knots, sizeof knots, address);
}

static stk_weight_table make_table(stk_workspace *ws, int64_t count, int64_t taps, bool fixed)
{
    const size_t pitch = stk_align_up((size_t)count, STK_STRIP_ROWS),
                 weights = pitch * (size_t)taps;
    stk_weight_table table = {.count = count, .pitch = (int64_t)pitch, .taps = taps};

    table.first = stk_device_scratch(ws, pitch * sizeof(int64_t));
    table.real = stk_device_scratch(ws, weights * sizeof(float));
    table.fixed = fixed ? stk_device_scratch(ws, weights * sizeof(int32_t)) : 0;
    return table;
}

static stk_status weigh(stk_workspace *ws, const stk_resample_task *task, bool fixed,
                        stk_weight_table *tables)
{
    stk_weigh_job job = {.axis.filter = STK_NEAREST};

    for (int i = 0; i < task->job->axis_count; i++) {
        const stk_resample_axis *axis = &task->job->axes[i];
        const int place = task->job->first_axis + i;
        const stk_pixel_span wanted = {task->origin[place], task->out->shape[place]};

        if (axis->filter != job.axis.filter)
            STK_TRY(upload_knots(ws, axis->filter, &job.knots));
        job.table = tables[i] = make_table(ws, wanted.count, stk_resample_taps(axis), fixed);
        job.axis = *axis;
        job.print = stk_footprint_of(axis);
        job.origin = wanted.first;
        job.source = stk_resample_source(axis, wanted).first;
        STK_TRY(stk_enqueue(ws, &stk_kernel_resample_table,
                            stk_ceil_div(job.table.pitch, STK_RESAMPLE_THREADS), &job));
    }
    return STK_OK;
}

/* The most columns whose source fits a strip. */
static int64_t most_columns(const stk_resample_axis *x, int64_t taps, int64_t channels)
{
    const int64_t room = STK_STRIP_ELEMENTS / channels - taps - STRIP_SLACK;
    const float step = fabsf(x->step);

    return step * STK_STRIP_MOST_COLUMNS <= (float)room ? STK_STRIP_MOST_COLUMNS
                                                        : STK_MAX((int64_t)((float)room / step), 1);
}

static stk_status enqueue_strips(stk_workspace *ws, const stk_resample_task *task,
                                 const stk_weight_table *tables)
{
    const int64_t channels = channels_of(task), width = tables[1].count;
    const int64_t rows = task->in->shape[task->job->first_axis];
    const int64_t stride = rows > 1 ? task->in->strides[task->job->first_axis] : 0;
    const int64_t across =
        stk_ceil_div(width, most_columns(&task->job->axes[1], tables[1].taps, channels));
    stk_strips_job job = {
        .y = tables[0],
        .x = tables[1],
        .in_bytes = (int32_t)image_span(task, task->in),
        .top = (int32_t)(stride < 0 ? (1 - rows) * stride : 0),
        .in_stride = (int32_t)stride,
        .channels = (int32_t)channels,
        .per_channel = (uint32_t)stk_ceil_div(1 << 16, channels),
        .columns = (uint32_t)stk_ceil_div(width, across),
        .across = (uint32_t)across,
    };

    for (int64_t n = 0; n < stk_resample_item_count(task); n++) {
        job.out = stk_address_of(stk_resample_item(task, task->out, n));
        job.in = stk_address_of(stk_resample_item(task, task->in, n)) - (stk_address)job.top;
        STK_TRY(stk_enqueue(ws, &stk_kernel_resample_strips,
                            across * (job.y.pitch / STK_STRIP_ROWS), &job));
    }
    return STK_OK;
}

/* How a pass along `axis` sees item n. The other of depth and height is the outer axis; along the
 * width both are, and the tensor is dense. */
static stk_axis_view view_along(const stk_resample_task *task, const stk_tensor *tensor, int axis,
                                int64_t n)
{
    const int first = task->job->first_axis;
    const int64_t size = (int64_t)stk_type_size(tensor->type);
    const int outer = axis > first ? axis - 1 : axis + 1;

    return (stk_axis_view){stk_address_of(stk_resample_item(task, tensor, n)), tensor->type,
                           tensor->strides[outer] / size, tensor->strides[axis] / size};
}

static stk_status enqueue_pass(stk_workspace *ws, const stk_resample_task *task, int axis,
                               const stk_weight_table *table, const stk_tensor *to,
                               const stk_tensor *from)
{
    const int x = task->job->first_axis + task->job->axis_count - 1;
    const int64_t items = stk_resample_item_count(task);
    stk_axis_job job = {
        .table = *table,
        .inner = channels_of(task) * (axis < x ? to->shape[x] : 1),
        .elements = stk_tensor_volume(to) / items,
    };

    for (int64_t n = 0; n < items; n++) {
        job.out = view_along(task, to, axis, n);
        job.in = view_along(task, from, axis, n);
        STK_TRY(stk_enqueue(ws, &stk_kernel_resample_pass,
                            stk_ceil_div(job.elements, STK_RESAMPLE_PER_BLOCK), &job));
    }
    return STK_OK;
}

/* Room for what a pass that is not the last makes of `tensor`. */
static stk_status make_intermediate(stk_workspace *ws, stk_tensor *tensor, int axis, int64_t extent)
{
    int64_t bytes = sizeof(float);

    tensor->type = STK_FLOAT32;
    tensor->shape[axis] = extent;
    for (int i = 0; i < tensor->ndim; i++)
        if (!stk_checked_mul(bytes, tensor->shape[i], &bytes))
            return stk_fail(STK_ERROR_MEMORY, "the partly resized image is too large");
    return stk_move_to_scratch(ws, tensor);
}

/* Depth, then rows, then columns, as on the CPU. */
static stk_status enqueue_passes(stk_workspace *ws, const stk_resample_task *task,
                                 const stk_weight_table *tables)
{
    const int first = task->job->first_axis, last = task->job->axis_count - 1;
    stk_tensor from = *task->in;

    for (int i = 0; i < last; i++) {
        stk_tensor to = from;

        STK_TRY(make_intermediate(ws, &to, first + i, tables[i].count));
        STK_TRY(enqueue_pass(ws, task, first + i, &tables[i], &to, &from));
        stk_barrier(ws);
        from = to;
    }
    return enqueue_pass(ws, task, first + last, &tables[last], task->out, &from);
}

stk_status stk_resampling_enqueue(stk_workspace *ws, const stk_resample_task *task)
{
    const bool in_strips = suits_strips(task);
    stk_weight_table tables[STK_MAX_RESAMPLED_AXES] = {0};

    STK_TRY(weigh(ws, task, in_strips, tables));
    stk_barrier(ws);
    return in_strips ? enqueue_strips(ws, task, tables) : enqueue_passes(ws, task, tables);
}
