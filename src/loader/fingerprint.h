/* What a saved state holds, to tell whether it fits a pipeline. */
#ifndef STK_LOADER_FINGERPRINT_H
#define STK_LOADER_FINGERPRINT_H

#include "exec/pipeline.h"

stk_status stk_fingerprint_nodes(const stk_graph *graph, json_t **fingerprints);
/* Takes `state` over, which may be NULL for want of memory, and adds the format and the identity.
 */
stk_status stk_write_state(const stk_pipeline *pipeline, const char *format, json_t *state,
                           char **json);
/* Checks those, and gives the rest. */
stk_status stk_read_state(const stk_pipeline *pipeline, const char *format, const void *json,
                          size_t bytes, json_t **state);

#endif
