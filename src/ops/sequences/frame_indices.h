/* For operators that pick frames, which lie along the first axis, by a list of indices. */
#ifndef STK_OPS_SEQUENCES_FRAME_INDICES_H
#define STK_OPS_SEQUENCES_FRAME_INDICES_H

#include <stoker/op.h>

/* Fails unless `in` may be a sequence that has all those frames. `name` is the list's, which has no
 * negative index. */
stk_status stk_check_frame_indices(const stk_tensor *in, stk_ints indices, const char *name);

/* As `only_picks`. */
bool stk_picks_frames(const void *args, int input_count);

#endif
