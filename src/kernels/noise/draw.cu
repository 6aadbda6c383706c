#include "base/random_math.h"
#include "kernels/common/wide_elements_cuda.h"
#include "kernels/noise/draw_cuda.h"

/* A normal number takes a whole block of the stream, and the others take half of one. */
STK_DEVICE double draw_element(const stk_draw_job *job, int64_t index)
{
    const stk_distribution *d = &job->distribution;
    uint32_t words[4];

    stk_philox(job->key, d->kind == STK_DRAW_NORMAL ? index : index / 2, job->ticket, words);
    const uint64_t first = (uint64_t)words[0] << 32 | words[1];
    const uint64_t second = (uint64_t)words[2] << 32 | words[3];
    const uint64_t bits = index % 2 ? second : first;

    switch (d->kind) {
    case STK_DRAW_RANGE:
        return stk_spread_over(stk_uniform_of(bits), d->low, d->high);
    case STK_DRAW_LIST:
        return STK_READ(float, d->values)[stk_below_of(bits, d->value_count)];
    case STK_DRAW_NORMAL:
        return d->mean + d->stddev * stk_normal_of(first, second);
    default:
        return stk_uniform_of(bits) < d->probability;
    }
}

STK_KERNEL(draw, stk_draw_job, STK_DRAW_THREADS)
{
    const int64_t index = block * STK_DRAW_THREADS + thread;

    if (index < job->count)
        stk_store_double(STK_WRITE(char, job->to), job->type, index, draw_element(job, index));
}
