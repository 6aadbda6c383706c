#include "storage/deferred_reads.h"

#include "base/address.h"
#include "workspace/workspace.h"

#include <string.h>

/* Less is soon read, and can then be read ahead. */
enum { LEAST_BYTES = 1 << 20 };

bool stk_can_defer_read(const stk_workspace *ws, const stk_file *file)
{
    return ws->node->defers_reads && file->size >= LEAST_BYTES &&
           file->storage == stk_node_storage(ws) && !stk_scheme_length(file->path) &&
           strcmp(file->path, ws->source) == 0;
}

const char *stk_deferred_path(const stk_workspace *ws)
{
    const stk_tensor *bytes = stk_input(ws, 0);

    return ws->node->takes_deferred_reads && bytes->shape[0] == 0 ? bytes->source : NULL;
}
