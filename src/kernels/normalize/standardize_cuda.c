#include "kernels/normalize/standardize_cuda.h"
#include "base/arith.h"
#include "kernels/normalize/standardize.h"

static bool is_pixel_type(stk_type type)
{
    return type == STK_UINT8 || type == STK_FLOAT32;
}

const stk_kernel *stk_plan_standardize(stk_standardize_job *job, int64_t *blocks)
{
    const stk_group_block block = job->grouping.block;

    job->count = job->grouping.groups * job->grouping.group_size;
    job->working_type = stk_standardization_type(job->in_type, job->out_type);
    if (job->grouping.blocks != 1 || job->count >= STK_THREAD_TILE_LIMIT ||
        !is_pixel_type(job->in_type) ||
        !(is_pixel_type(job->out_type) || job->out_type == STK_FLOAT16)) {
        *blocks = stk_ceil_div(job->count, STK_STANDARDIZE_THREADS);
        return &stk_kernel_standardize;
    }
    job->per_width = stk_reciprocal_of(block.width);
    job->per_plane = stk_reciprocal_of(block.rows * block.width);
    *blocks = stk_thread_tile_blocks(job->count);
    return &stk_kernel_standardize_image;
}
