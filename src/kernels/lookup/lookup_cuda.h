/* Maps bytes through tables on the GPU. `to` may be `from`; otherwise they do not overlap. */
#ifndef STK_KERNELS_LOOKUP_LOOKUP_CUDA_H
#define STK_KERNELS_LOOKUP_LOOKUP_CUDA_H

#include <stoker/gpu.h>

enum { STK_LOOKUP_THREADS = 256, STK_LOOKUP_BYTES_PER_BLOCK = 16 * STK_LOOKUP_THREADS };

typedef struct stk_lookup_job {
    stk_address to, from, tables;
    int64_t bytes, channels;
} stk_lookup_job;

extern const stk_kernel stk_kernel_lookup;

/* Interleaved pixels. `tables` has 256 bytes for each channel, in device memory. */
static inline stk_status stk_launch_lookup(stk_workspace *ws, stk_address to, stk_address from,
                                           int64_t pixels, int64_t channels, stk_address tables)
{
    const stk_lookup_job job = {to, from, tables, pixels * channels, channels};
    const int64_t last = job.bytes + (int64_t)(to % 16) - 1;

    return stk_enqueue(ws, &stk_kernel_lookup,
                       job.bytes ? last / STK_LOOKUP_BYTES_PER_BLOCK + 1 : 0, &job);
}

enum { STK_GATHER_KEYS_PER_BLOCK = 4 * STK_LOOKUP_THREADS };

/* For keys of any integer type, and entries of any size. Keys outside the table get its last. */
typedef struct stk_gather_job {
    stk_address to, keys, entries;
    int64_t count;
    stk_type key_type;
    uint32_t entry_bytes, last; /* which is below 2^24 */
} stk_gather_job;

extern const stk_kernel stk_kernel_gather_entries;

#endif
