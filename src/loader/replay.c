#include "formats/json/document.h"
#include "loader/loader.h"

#include <inttypes.h>
#include <math.h>

static json_t *draws_of(const stk_replay_record *seen)
{
    json_t *draws = json_array();

    for (int i = 0; i < seen->draw_count; i++)
        draws = stk_json_appended(draws, isfinite(seen->draws[i]) ? json_real(seen->draws[i])
                                                                  : json_null());
    return draws;
}

/* NULL for a node that has nothing to report. */
static const char *finding(const stk_plan_node *node, const stk_replay_record *seen, json_t **value)
{
    const stk_call *call = node->instance.call;

    if (!seen->ran)
        return NULL;
    if (call->op->describe_reader) {
        *value = stk_json_text(seen->source ? seen->source : "");
        return "source";
    }
    if (stk_node_has(node, STK_OP_BRANCHES) && call->output_count > 1) {
        *value = json_integer(seen->output);
        return "branch";
    }
    if (!stk_node_has(node, STK_OP_RANDOM))
        return NULL;
    *value = draws_of(seen);
    return "draws";
}

static json_t *with_event(json_t *events, const stk_instance *node, const char *key, json_t *value)
{
    const char *origin = node->call->origin ? node->call->origin : "";

    return stk_json_appended(events, json_pack("{sosssoso}", "name", stk_json_text(node->name),
                                               "op", node->call->op->name, "origin",
                                               stk_json_text(origin), key, value));
}

static stk_status write_report(const stk_plan *plan, const stk_replay_record *replay_records,
                               char **report)
{
    json_t *events = json_array();

    for (int id = 0; id < plan->node_count; id++) {
        const stk_instance *node = &plan->nodes[id].instance;
        json_t *value = NULL;
        const char *key = finding(&plan->nodes[id], &replay_records[id], &value);
        if (node->call->op->describe_reader && replay_records[id].draw_count > 0)
            events = with_event(events, node, "draws", draws_of(&replay_records[id]));
        if (key)
            events = with_event(events, node, key, value);
    }
    return stk_dump_json(events, report);
}

static stk_status request(stk_loader *loader, int64_t epoch, int64_t index)
{
    stk_sources *sources = loader->order.sources;
    const stk_source *source = stk_source_holding(sources, index);
    stk_pick pick;

    if (loader->pipeline->user == &loader->replaying && loader->replaying.epoch == epoch &&
        loader->replaying.place == index)
        return STK_OK;
    if (!stk_find_pick(&loader->order, epoch, source, index - source->first_index, &pick))
        return stk_fail(STK_ERROR_INDEX, "epoch %" PRId64 " does not have that sample", epoch);
    STK_TRY(stk_pipeline_take_over(loader->pipeline, NULL, NULL));
    STK_TRY(stk_pipeline_take_over(loader->pipeline, &loader->replaying, NULL));
    loader->replaying.epoch = -1;
    STK_TRY(stk_executor_schedule(
        loader->pipeline->executor,
        &(stk_assignment){1, &pick, sources, stk_loader_draw_seed(loader), .is_replay = true}));
    loader->replaying = (stk_position){epoch, index};
    return STK_OK;
}

stk_status stk_loader_replay(stk_loader *loader, int64_t epoch, int64_t index, int timeout_ms,
                             stk_batch **outputs, char **report)
{
    const stk_plan *plan = loader->pipeline->plan;
    const int64_t length = loader->order.sources->full_length;
    stk_outcome outcome = {0};

    if (stk_has_sampler(&loader->options))
        return stk_fail(STK_ERROR_STATE,
                        "with a sampler, the loader does not know where in an epoch a sample was");
    if (epoch < 0 || epoch >= STK_MAX_EPOCHS || index < 0 || index >= length)
        return stk_fail(STK_ERROR_INDEX,
                        "there is no sample %" PRId64 " of epoch %" PRId64
                        " in a data set of %" PRId64,
                        index, epoch, length);
    STK_TRY(request(loader, epoch, index));
    stk_status status =
        stk_executor_fetch(loader->pipeline->executor, timeout_ms, outputs, &outcome);
    if (outcome.fetched)
        loader->replaying.epoch = -1;
    if (status == STK_OK && (status = write_report(plan, outcome.replay_records, report)) != STK_OK)
        for (int i = 0; i < plan->output_count; i++)
            stk_batch_release(outputs[i]);
    stk_free_replay_records(outcome.replay_records, plan->node_count);
    stk_free_failures(&outcome.failures);
    return status;
}
