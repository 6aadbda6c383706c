/* Uses of scratch memory on the host, whichever device the node is on. */
#ifndef STK_OPS_COMMON_SCRATCH_H
#define STK_OPS_COMMON_SCRATCH_H

#include <stoker/op.h>

/* A dense tensor's elements as `type`: its own, or a copy. */
stk_status stk_elements_as(stk_workspace *ws, const stk_tensor *tensor, stk_type type,
                           const void **elements);

/* stk_scratch() for a codec, whose context is the workspace. */
void *stk_codec_scratch(void *ws, size_t bytes);

#endif
