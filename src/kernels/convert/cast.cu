#include "base/arith.h"
#include "kernels/common/wide_elements_cuda.h"
#include "kernels/common/words_cuda.h"
#include "kernels/convert/cast_cuda.h"

enum { RUN = STK_CAST_RUN, RUNS = STK_CAST_RUNS_PER_THREAD, STRIDE = RUN * STK_CAST_THREADS };

/* A float may not hold it. It is rounded once, as on the CPU. */
STK_DEVICE void store_wide_integer(void *to, stk_type type, int64_t i, uint64_t bits,
                                   bool is_signed)
{
    if (type == STK_FLOAT64)
        ((double *)to)[i] = is_signed ? (double)(int64_t)bits : (double)bits;
    else if (type == STK_FLOAT32 || type == STK_FLOAT16)
        stk_store_float(to, type, i, is_signed ? (float)(int64_t)bits : (float)bits);
    else
        stk_store_integer(to, type, i, bits, is_signed);
}

STK_DEVICE void cast_element(void *to, stk_type to_type, const void *from, stk_type type, int64_t i)
{
    if (type == STK_FLOAT64)
        stk_store_double(to, to_type, i, ((const double *)from)[i]);
    else if (type == STK_UINT32 || type == STK_INT32 || type == STK_UINT64 || type == STK_INT64)
        store_wide_integer(to, to_type, i, stk_load_integer(from, type, i), type != STK_UINT64);
    else
        stk_store_float(to, to_type, i, stk_load_float(from, type, i));
}

STK_DEVICE bool is_whole(int64_t first, int64_t count)
{
    return first >= 0 && first + RUN <= count;
}

/* Does a thread's whole runs, if the job has these types. All loads are in flight at once. */
STK_DEVICE bool cast_runs(const stk_cast_job *job, uint8_t *to, stk_type to_type,
                          const uint8_t *from, stk_type type, int64_t start)
{
    const int to_size = stk_packed_size(to_type), size = stk_packed_size(type);
    const int64_t count = job->count;
    uint32_t in[RUNS][RUN] = {{0}};

    if (job->to_type != to_type || job->from_type != type)
        return false;
    STK_UNROLL
    for (int64_t run = 0; run < RUNS; run++)
        if (is_whole(start + run * STRIDE, count))
            stk_load_words(in[run], size, from + (start + run * STRIDE) * size);
    STK_UNROLL
    for (int64_t run = 0; run < RUNS; run++) {
        uint32_t out[RUN] = {0};

        STK_UNROLL
        for (int i = 0; i < RUN; i++)
            stk_pack_float(out, to_type, i, stk_unpack_float(in[run], type, i));
        if (is_whole(start + run * STRIDE, count))
            stk_store_words(to + (start + run * STRIDE) * to_size, out, to_size);
    }
    return true;
}

STK_KERNEL(cast, stk_cast_job, STK_CAST_THREADS)
{
    uint8_t *to = STK_WRITE(uint8_t, job->to);
    const uint8_t *from = STK_READ(uint8_t, job->from);
    const int64_t base = block * STK_CAST_ELEMENTS_PER_BLOCK - job->skew, count = job->count;
    const int64_t end = STK_MIN(base + STK_CAST_ELEMENTS_PER_BLOCK, count);
    const int64_t start = base + (int64_t)thread * RUN;
    const bool in_runs = cast_runs(job, to, STK_FLOAT32, from, STK_UINT8, start) ||
                         cast_runs(job, to, STK_FLOAT16, from, STK_UINT8, start) ||
                         cast_runs(job, to, STK_UINT8, from, STK_FLOAT32, start) ||
                         cast_runs(job, to, STK_FLOAT16, from, STK_FLOAT32, start) ||
                         cast_runs(job, to, STK_FLOAT32, from, STK_FLOAT16, start);

    if (in_runs && base >= 0 && (end - base) % RUN == 0)
        return;
    for (int64_t i = base + thread; i < end; i += STK_CAST_THREADS)
        if (i >= 0 && !(in_runs && is_whole(i - thread % RUN, count)))
            cast_element(to, job->to_type, from, job->from_type, i);
}
