/* A reader may leave a large local file unread, if all that take its bytes need only parts of them.
 * It then gives no bytes, and they open the sample's source themselves. The planner decides it,
 * and the workspace implements these. */
#ifndef STK_STORAGE_DEFERRED_READS_H
#define STK_STORAGE_DEFERRED_READS_H

#include <stoker/storage.h>

/* For an operator with STK_OP_DEFERS_READS, once it has set the source. */
bool stk_can_defer_read(const stk_workspace *ws, const stk_file *file);

/* For one with STK_OP_READS_PARTS: the file to open instead of input 0, or NULL. */
const char *stk_deferred_path(const stk_workspace *ws);

#endif
