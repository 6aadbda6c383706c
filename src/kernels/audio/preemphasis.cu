#include "base/arith.h"
#include "kernels/audio/preemphasis_cuda.h"
#include "kernels/common/wide_elements_cuda.h"

STK_DEVICE void filter_element(const stk_preemphasis_job *job, void *to, const void *from,
                               int64_t i)
{
    const int64_t before = i > 0 ? i - 1 : job->filter.border;
    const float coefficient = job->filter.coefficient;
    const stk_type type = job->from_type;

    if (type == STK_FLOAT64) {
        const double *signal = (const double *)from, previous = before < 0 ? 0 : signal[before];

        stk_store_double(to, job->to_type, i, signal[i] - coefficient * previous);
    } else {
        const float previous = before < 0 ? 0 : stk_load_float(from, type, before);

        stk_store_float(to, job->to_type, i,
                        stk_load_float(from, type, i) - coefficient * previous);
    }
}

STK_KERNEL(preemphasize, stk_preemphasis_job, STK_PREEMPHASIS_THREADS)
{
    void *to = STK_WRITE(void, job->to);
    const void *from = STK_READ(void, job->from);
    const int64_t start = block * STK_PREEMPHASIS_PER_BLOCK;
    const int64_t end = STK_MIN(start + STK_PREEMPHASIS_PER_BLOCK, job->filter.length);

    for (int64_t i = start + thread; i < end; i += STK_PREEMPHASIS_THREADS)
        filter_element(job, to, from, i);
}
