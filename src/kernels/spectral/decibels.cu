#include "kernels/spectral/spectral_cuda.h"

enum { THREADS = STK_SPECTRAL_THREADS, VALUES = STK_DECIBELS_PER_THREAD };

/* All of a thread's loads are in flight at once. */
STK_KERNEL(to_decibels, stk_decibel_job, THREADS)
{
    const int64_t first = block * THREADS * VALUES;
    const int count = (int)STK_MIN(job->count - first, (int64_t)THREADS * VALUES);
    const float *from = STK_READ(float, job->from) + first;
    float *to = STK_WRITE(float, job->to) + first;
    stk_decibels db = job->db;
    float values[VALUES];

    if (job->greatest)
        db.reference = stk_reference_from(*STK_READ(float, job->greatest));
    STK_UNROLL
    for (int i = 0; i < VALUES; i++)
        values[i] = thread + i * THREADS < count ? from[thread + i * THREADS] : 0;
    STK_UNROLL
    for (int i = 0; i < VALUES; i++)
        if (thread + i * THREADS < count)
            to[thread + i * THREADS] = stk_in_decibels(values[i], db);
}
