/* The host's side of an operator on the GPU.
 *
 * `launch` is called for each sample, like `run` and after the same `setup`, but the `data` of its
 * tensors are device addresses. It does not compute: it describes jobs. The engine then uploads the
 * jobs of the whole batch at once, and launches each kernel once for all of its jobs. `setup` and
 * `launch` may be called twice for a sample, when the engine has to come back with more memory. */
#ifndef STOKER_GPU_H
#define STOKER_GPU_H

#include <stoker/kernel.h>
#include <stoker/op.h>

#ifdef __cplusplus
extern "C" {
#endif

/* These four serve `run` as well, so that an operator that only moves data needs no second
 * callback. On the CPU they act at once. */

STK_API bool stk_on_gpu(const stk_workspace *ws);
/* stk_tensor_copy(), between tensors on the node's device. */
STK_API stk_status stk_copy(stk_workspace *ws, const stk_tensor *to, const stk_tensor *from);
/* Host memory, such as an argument or a table, as the node's device can read it: a copy, aligned to
 * 16 bytes, or else `data` itself. NULL if memory ran out. */
STK_API void *stk_upload(stk_workspace *ws, const void *data, size_t bytes);
/* Jobs run in any order, and at once, but for this: those after a sample's nth barrier start when
 * those before every sample's nth barrier are done. Each barrier costs launches. */
STK_API void stk_barrier(stk_workspace *ws);

/* Adds a job that `blocks` blocks of the kernel's threads work on. `job` is copied. */
STK_API stk_status stk_enqueue(stk_workspace *ws, const stk_kernel *kernel, int64_t blocks,
                               const void *job);

/* Sends this sample's later jobs to another stream: 0 is the node's own, where each sample starts,
 * and 1 to `extra_streams` are the others. Those start after the node's inputs are ready, and are
 * joined to its own at each barrier and at its end. Under STK_STREAMS_SINGLE all are the same. */
STK_API stk_status stk_use_stream(stk_workspace *ws, int stream);

/* Work that a library such as cuBLAS is to launch. It is called once for the `count` jobs that name
 * it between two barriers on one stream, when their addresses are final, with the device's context
 * current. `stream` is a CUstream that it may use only until it returns, and should not wait for.
 * It is NULL on the simulated driver, whose addresses no library can use. */
typedef stk_status stk_stream_call(void *stream, const void *jobs, int64_t count);
STK_API stk_status stk_enqueue_call(stk_workspace *ws, stk_stream_call *call, const void *job,
                                    size_t job_size);

/* Device memory for the jobs of this batch, aligned to 256 bytes and not cleared. */
STK_API stk_address stk_device_scratch(stk_workspace *ws, size_t bytes);

/* In `pack`, once: host memory for the packet, aligned to 16 bytes on both devices and not cleared.
 * From then on, output 0 is the engine's. If there is none, gives NULL and sets the message. */
STK_API void *stk_allocate_packet(stk_workspace *ws, size_t bytes);

static inline stk_address stk_address_of(const void *data)
{
    return (stk_address)(uintptr_t)data;
}

#ifdef __cplusplus
}
#endif
#endif
