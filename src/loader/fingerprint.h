/* What a saved state holds, to tell whether it fits a pipeline. */
#ifndef STK_LOADER_FINGERPRINT_H
#define STK_LOADER_FINGERPRINT_H

#include "exec/pipeline.h"

stk_status stk_fingerprint_nodes(const stk_graph *graph, json_t **fingerprints);
/* Takes `state` over, which may be NULL for want of memory, and adds the format and the identity.
 */
stk_status stk_write_state(const stk_pipeline *pipeline, const char *format, json_t *state,
                           char **json);
/* Parses one, and checks its format. The caller releases `*state` even if that fails. */
stk_status stk_read_state(const char *format, const void *json, size_t bytes, json_t **state);
/* These fail with STK_ERROR_DATA, and name the difference. */
stk_status stk_check_state_nodes(const stk_pipeline *pipeline, const json_t *state);
stk_status stk_check_state_data(const stk_pipeline *pipeline, const json_t *state);

/* For stk_unpack(), which refuses keys that it is not told of: those that stk_write_state() adds.
 */
#define STK_STATE_HEADER "so so so so"
#define STK_STATE_KEYS(unused) "format", unused, "version", unused, "data", unused, "nodes", unused

#endif
