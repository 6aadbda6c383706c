#include "kernels/common/elements_cuda.h"
#include "kernels/resample/resample_cuda.h"

STK_DEVICE float blend(const void *in, stk_type type, int64_t at, int64_t stride,
                       const float *weights, const stk_weight_table *table)
{
    float sum = weights[0] * stk_load_float(in, type, at);

    for (int64_t k = 1; k < table->taps; k++)
        sum += weights[k * table->pitch] * stk_load_float(in, type, at + k * stride);
    return sum;
}

STK_KERNEL(resample_pass, stk_axis_job, STK_RESAMPLE_THREADS)
{
    const stk_weight_table *table = &job->table;
    const int64_t *first = STK_READ(int64_t, table->first), stride = job->in.stride;
    const float *weights = STK_READ(float, table->real);
    const void *in = STK_READ(void, job->in.data);
    void *out = STK_WRITE(void, job->out.data);

    for (int offset = thread; offset < STK_RESAMPLE_PER_BLOCK; offset += STK_RESAMPLE_THREADS) {
        const int64_t element = block * STK_RESAMPLE_PER_BLOCK + offset;
        if (element >= job->elements)
            return;
        const int64_t line = element / job->inner, inner = element - line * job->inner;
        const int64_t outer = line / table->count, o = line - outer * table->count;
        const int64_t at = outer * job->in.outer_stride + first[o] * stride + inner;
        /* The usual types get loops of their own. */
        const float sum =
            job->in.type == STK_FLOAT32 ? blend(in, STK_FLOAT32, at, stride, weights + o, table)
            : job->in.type == STK_UINT8 ? blend(in, STK_UINT8, at, stride, weights + o, table)
                                        : blend(in, job->in.type, at, stride, weights + o, table);

        stk_store_float(out, job->out.type,
                        outer * job->out.outer_stride + o * job->out.stride + inner, sum);
    }
}
