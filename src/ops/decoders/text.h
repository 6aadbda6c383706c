/* For the decoders that give text. */
#ifndef STK_OPS_DECODERS_TEXT_H
#define STK_OPS_DECODERS_TEXT_H

#include <stoker/op.h>

/* Describes output 0 as text of that many bytes, or of STK_UNKNOWN. */
stk_tensor *stk_shape_text(stk_workspace *ws, int64_t bytes);

/* Fails unless it is UTF-8. */
stk_status stk_check_text(const char *text, size_t bytes);

#endif
