#include "kernels/common/wide_elements_cuda.h"
#include "kernels/common/words_cuda.h"
#include "kernels/normalize/standardize_cuda.h"

STK_DEVICE int64_t group_of(const stk_grouping *grouping, int64_t index)
{
    const stk_group_block block = grouping->block;
    const int64_t row = index / block.width, plane = row / block.rows, outer = plane / block.planes;
    const int64_t within = index + (plane - outer * block.planes - row) * block.width;

    return within + stk_first_group(grouping, outer);
}

STK_KERNEL(standardize, stk_standardize_job, STK_STANDARDIZE_THREADS)
{
    const int64_t index = block * STK_STANDARDIZE_THREADS + thread;

    if (index >= job->count)
        return;
    const int64_t group = group_of(&job->grouping, index);
    const double x = stk_load_double(STK_READ(char, job->in), job->in_type, index);
    const double mean = STK_READ(double, job->means)[group];
    const double factor = STK_READ(double, job->factors)[group];
    const double result = job->working_type == STK_FLOAT32
                              ? ((float)x - (float)mean) * (float)factor + (float)job->shift
                              : (x - mean) * factor + job->shift;
    stk_store_double(STK_WRITE(char, job->out), job->out_type, index, result);
}

typedef union {
    uint32_t bits;
    float value;
} word;

STK_DEVICE void standardize_thread_tile(const stk_standardize_job *job, stk_type out_type,
                                        int64_t block, int thread)
{
    const int size = stk_packed_size(out_type);
    const stk_thread_tile tile = stk_thread_tile_of(block, thread, job->out, size, job->count);
    const double *means = STK_READ(double, job->means), *factors = STK_READ(double, job->factors);
    const uint32_t width = (uint32_t)job->grouping.block.width;
    const bool from_bytes = job->in_type == STK_UINT8;
    uint32_t bits[STK_THREAD_TILE];

    if (tile.first >= tile.count)
        return;
    if (from_bytes)
        stk_load_thread_tile(bits, tile, job->in, 1);
    else
        stk_load_thread_tile(bits, tile, job->in, 4);
    STK_UNROLL
    for (int i = 0; i < STK_THREAD_TILE; i++) {
        const uint32_t index = stk_thread_tile_clamped(tile, i);
        const uint32_t row = stk_times_reciprocal(index, job->per_width);
        const uint32_t group = index - (row - stk_times_reciprocal(index, job->per_plane)) * width;
        word x = {bits[i]};
        x.value =
            ((from_bytes ? (float)x.bits : x.value) - (float)means[group]) * (float)factors[group] +
            (float)job->shift;
        bits[i] = size == 1   ? stk_round_to_byte(x.value)
                  : size == 2 ? stk_float_to_half(x.value)
                              : x.bits;
    }
    stk_store_thread_tile(bits, tile, job->out, size);
}

STK_KERNEL(standardize_image, stk_standardize_job, STK_TILE_THREADS)
{
    if (job->out_type == STK_FLOAT32)
        standardize_thread_tile(job, STK_FLOAT32, block, thread);
    else if (job->out_type == STK_FLOAT16)
        standardize_thread_tile(job, STK_FLOAT16, block, thread);
    else
        standardize_thread_tile(job, STK_UINT8, block, thread);
}
