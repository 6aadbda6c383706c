/* All that a pipeline does follows from its seed and its tickets, so a checkpoint is three numbers.
 */
#include "base/error.h"
#include "formats/json/document.h"
#include "loader/fingerprint.h"

#define FORMAT "stoker-checkpoint"

stk_status stk_pipeline_checkpoint(stk_pipeline *pipeline, char **json)
{
    STK_TRY(stk_pipeline_take_over(pipeline, NULL, NULL));
    const stk_counters at = stk_executor_counters(pipeline->executor);

    return stk_write_state(pipeline, FORMAT,
                           json_pack("{sIsIsI}", "seed", (json_int_t)at.seed, "iterations",
                                     (json_int_t)at.iterations, "samples", (json_int_t)at.tickets),
                           json);
}

static stk_status restore(stk_pipeline *pipeline, json_t *state)
{
    stk_counters at = {-1, -1, -1};
    json_t *any = NULL;

    STK_TRY(stk_check_state_nodes(pipeline, state));
    STK_TRY(stk_check_state_data(pipeline, state));
    STK_TRY(stk_unpack(state, "{" STK_STATE_HEADER " so so so s?o}", STK_STATE_KEYS(&any), "seed",
                       &any, "iterations", &any, "samples", &any, "front", &any));
    STK_TRY(stk_read_int64_at(state, "seed", &at.seed));
    STK_TRY(stk_read_int64_at(state, "iterations", &at.iterations));
    STK_TRY(stk_read_int64_at(state, "samples", &at.tickets));
    if (at.seed < 0 || at.iterations < 0 || at.iterations > at.tickets ||
        at.tickets > INT64_MAX / 2)
        return stk_fail(STK_ERROR_DATA, "its counters are impossible");
    return stk_executor_restore(pipeline->executor, at);
}

stk_status stk_pipeline_restore(stk_pipeline *pipeline, const void *json, size_t bytes)
{
    json_t *state = NULL;

    STK_TRY(stk_pipeline_take_over(pipeline, NULL, NULL));
    stk_status status = stk_read_state(FORMAT, json, bytes, &state);
    if (status == STK_OK)
        status = restore(pipeline, state);
    json_decref(state);
    return stk_error_prefix(status, "cannot restore the checkpoint: ");
}
