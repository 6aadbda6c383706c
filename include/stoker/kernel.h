/* Writing a GPU kernel. A .cu file is compiled twice: by nvcc for the device, and as C11 for the
 * simulated driver. So it keeps to what C and C++ share, and to the words that are defined here.
 *
 *     STK_KERNEL(negate, negate_job, 256)
 *     {
 *         const int64_t i = block * 256 + thread;
 *         if (i < job->count)
 *             STK_WRITE(float, job->out)[i] = -STK_READ(float, job->in)[i];
 *     }
 *
 * That defines `const stk_kernel stk_kernel_negate`, for stk_enqueue(). The body is given `job`,
 * its `block` within the job, and its `thread` within the block. */
#ifndef STOKER_KERNEL_H
#define STOKER_KERNEL_H

#include <stoker/types.h>

/* It cannot be read through but by STK_READ and STK_WRITE. A batch's samples lie end to end, so an
 * address is aligned to its elements and maybe no further. */
typedef uint64_t stk_address;

/* A launch has a row of blocks for each record, and a record is this and then its job. */
typedef struct stk_job_head {
    int64_t blocks;
    int64_t unused; /* aligns the job to 16 bytes */
} stk_job_head;

#define STK_RECORD_SIZE(job_size) (sizeof(stk_job_head) + ((job_size) + 15) / 16 * 16)

typedef struct stk_kernel {
    size_t size;
    const char *name; /* of its entry point in `image` */
    size_t job_size;
    int threads;
    bool cooperative;  /* its threads share memory, or wait for each other */
    const void *image; /* NULL in a build without nvcc */
    void (*on_host)(const void *job, int64_t block, int first_thread, int end_thread);
} stk_kernel;

#define STK_KERNEL(name, Job, threads) STK_DEFINE_KERNEL_(name, Job, threads, false)
/* For a kernel that uses STK_SHARED, stk_sync_block() or stk_warp_shuffle(). */
#define STK_COOPERATIVE_KERNEL(name, Job, threads) STK_DEFINE_KERNEL_(name, Job, threads, true)

enum { STK_WARP = 32 };

#ifdef __CUDACC__

#define STK_DEVICE static __device__ __forceinline__
#define STK_SHARED __shared__
#define STK_UNROLL _Pragma("unroll")
#define STK_READ(Type, address) ((const Type *)(address))
#define STK_WRITE(Type, address) ((Type *)(address))

#define stk_sync_block() __syncthreads()
/* The 32 bits that thread `lane` of this warp passes. All of the warp must call it. */
#define stk_warp_shuffle(bits, lane) __shfl_sync(0xFFFFFFFFu, (uint32_t)(bits), (lane))
#define stk_atomic_add(pointer, value) ((void)atomicAdd((pointer), (value)))

#define STK_DEFINE_KERNEL_(name, Job, threads, cooperative)                                        \
    STK_DEVICE void name##_body(const Job *__restrict__ job, int64_t block, int thread);           \
    extern "C" __global__ void __launch_bounds__(threads)                                          \
        stk_##name(const char *__restrict__ records)                                               \
    {                                                                                              \
        const stk_job_head *head =                                                                 \
            (const stk_job_head *)(records + blockIdx.y * STK_RECORD_SIZE(sizeof(Job)));           \
        for (int64_t block = blockIdx.x; block < head->blocks; block += gridDim.x) {               \
            name##_body((const Job *)(head + 1), block, (int)threadIdx.x);                         \
            if (cooperative)                                                                       \
                __syncthreads();                                                                   \
        }                                                                                          \
    }                                                                                              \
    STK_DEVICE void name##_body(const Job *__restrict__ job, int64_t block, int thread)

#else

#ifdef __cplusplus
extern "C" {
#endif
STK_API void *stk_simulated_pointer(stk_address address, bool writes);
STK_API void stk_sync_block(void);
STK_API uint32_t stk_warp_shuffle(uint32_t bits, int lane);
#ifdef __cplusplus
}
#endif

#define STK_DEVICE static inline
#define STK_SHARED static _Thread_local
#define STK_UNROLL
#define STK_READ(Type, address) ((const Type *)stk_simulated_pointer((address), false))
#define STK_WRITE(Type, address) ((Type *)stk_simulated_pointer((address), true))

#define stk_atomic_add(pointer, value) ((void)(*(pointer) += (value)))

/* The build names the file that nvcc made of this source. */
#ifdef STK_IMAGE_FILE
__asm__(".pushsection .rodata\n.balign 16\n.local stk_image\nstk_image:\n"
        ".incbin \"" STK_IMAGE_FILE "\"\n.popsection");
extern const char stk_image[] __attribute__((visibility("hidden")));
#define STK_IMAGE_ stk_image
#else
#define STK_IMAGE_ NULL
#endif

#define STK_DEFINE_KERNEL_(name, Job, threads, cooperative)                                        \
    STK_DEVICE void name##_body(const Job *job, int64_t block, int thread);                        \
    static void name##_on_host(const void *job, int64_t block, int first_thread, int end_thread)   \
    {                                                                                              \
        for (int thread = first_thread; thread < end_thread; thread++)                             \
            name##_body((const Job *)job, block, thread);                                          \
    }                                                                                              \
    const stk_kernel stk_kernel_##name = {                                                         \
        sizeof(stk_kernel), "stk_" #name, sizeof(Job),   threads,                                  \
        cooperative,        STK_IMAGE_,   name##_on_host};                                         \
    STK_DEVICE void name##_body(const Job *job, int64_t block __attribute__((unused)),             \
                                int thread __attribute__((unused)))

#endif
#endif
