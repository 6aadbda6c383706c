/* More steps that, like stk_copy(), act on whichever device the node is on. */
#ifndef STK_OPS_COMMON_ON_DEVICE_H
#define STK_OPS_COMMON_ON_DEVICE_H

#include <stoker/gpu.h>

/* Gives `tensor` new, dense memory, which lasts as scratch does. */
stk_status stk_move_to_scratch(stk_workspace *ws, stk_tensor *tensor);

/* Makes `tensor` such a copy of itself, which jobs can read after a barrier. */
stk_status stk_copy_to_scratch(stk_workspace *ws, stk_tensor *tensor);
/* The same, unless it is dense already. */
stk_status stk_require_dense(stk_workspace *ws, stk_tensor *tensor);

/* stk_upload(), for a field of a kernel's job. */
stk_status stk_upload_for_job(stk_workspace *ws, const void *data, size_t bytes,
                              stk_address *address);

/* stk_convert(), between dense tensors. */
stk_status stk_cast(stk_workspace *ws, const stk_tensor *to, const stk_tensor *from);

/* If the dense `tensor` has another type, makes it a converted copy that later jobs can read. */
stk_status stk_require_type(stk_workspace *ws, stk_tensor *tensor, stk_type type);

#endif
