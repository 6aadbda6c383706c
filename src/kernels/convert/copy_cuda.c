#include "kernels/convert/copy_cuda.h"
#include "base/arith.h"

#include <string.h>

/* Starts from single bytes, and merges each axis into the one before where both tensors allow. */
static void merge_axes(stk_copy_job *job, const stk_tensor *to, const stk_tensor *from)
{
    job->axes[job->ndim++] = (stk_copy_axis){(int64_t)stk_type_size(from->type), 1, 1};
    for (int axis = from->ndim - 1; axis >= 0; axis--) {
        const stk_copy_axis next = {from->shape[axis], to->strides[axis], from->strides[axis]};
        stk_copy_axis *last = &job->axes[job->ndim - 1];

        if (next.extent == 1)
            continue;
        if (next.to_stride == last->extent * last->to_stride &&
            next.from_stride == last->extent * last->from_stride)
            last->extent *= next.extent;
        else
            job->axes[job->ndim++] = next;
    }
}

static int lowest_bit(uint64_t bits)
{
    return 1 << __builtin_ctzll(bits);
}

static int largest_unit(const stk_copy_job *job)
{
    uint64_t bits = 4 | job->to | job->from | (uint64_t)job->axes[0].extent;

    for (int axis = 1; axis < job->ndim; axis++)
        bits |= (uint64_t)(job->axes[axis].to_stride | job->axes[axis].from_stride);
    return lowest_bit(bits);
}

/* Moves the innermost axis into the row if it continues that. If not, gives an extent of 1. */
static stk_copy_axis extend_row(stk_copy_job *job)
{
    const stk_copy_axis axis = job->axes[0];

    if (job->ndim == 0 || axis.to_stride != job->row_bytes)
        return (stk_copy_axis){.extent = 1};
    job->row_bytes *= axis.extent;
    memmove(job->axes, job->axes + 1, (size_t)--job->ndim * sizeof axis);
    return axis;
}

static void count_slots(stk_copy_job *job)
{
    uint64_t starts = 16 | job->to;
    int64_t rows = 1;

    for (int axis = 0; axis < job->ndim; axis++) {
        starts |= (uint64_t)job->axes[axis].to_stride;
        rows *= job->axes[axis].extent;
    }
    job->slots_per_row = stk_ceil_div(job->row_bytes + 16 - lowest_bit(starts), 16);
    job->slots = rows * job->slots_per_row;
}

stk_copy_job stk_plan_copy(const stk_tensor *to, const stk_tensor *from)
{
    stk_copy_job job = {.to = (uintptr_t)to->data, .from = (uintptr_t)from->data};

    merge_axes(&job, to, from);
    const int unit = largest_unit(&job);
    job.row_bytes = job.unit_bytes = unit;
    job.axes[0] = (stk_copy_axis){job.axes[0].extent / unit, unit, unit};

    stk_copy_axis units = extend_row(&job);
    if (units.extent == 1)
        units = extend_row(&job);
    job.group_units = units.extent;
    job.unit_stride = units.from_stride;
    job.group_stride = extend_row(&job).from_stride;
    count_slots(&job);
    return job;
}
