#include "exec/pipeline.h"

#include "api/listings.h"
#include "api/plugins.h"
#include "api/storages.h"
#include "base/error.h"
#include "base/sized.h"
#include "loader/fingerprint.h"
#include "loader/readers.h"
#include "os/fork.h"
#include "plan/dot.h"
#include "plan/options.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

/* The plan gets one list of stream passes: the registered ones, and then the pipeline's own. */
static stk_status make_plan(const stk_graph *graph, stk_options options, stk_plan **plan)
{
    int registered = 0;

    while (stk_plugin_pass(registered))
        registered++;
    const int count = registered + options.stream_pass_count;
    const struct stk_stream_pass **passes = stk_calloc((size_t)count, sizeof(void *));
    if (!passes)
        return STK_ERROR_MEMORY;
    for (int i = 0; i < count; i++)
        passes[i] = i < registered ? stk_plugin_pass(i) : options.stream_passes[i - registered];
    options.stream_passes = passes;
    options.stream_pass_count = count;
    const stk_status status =
        stk_plan_create(graph, &options, stk_should_optimize(), stk_find_storage, plan);
    stk_free(passes);
    return status;
}

static stk_status build(stk_pipeline *pipeline, const stk_graph *graph, const stk_options *given,
                        bool will_run)
{
    stk_options options;

    STK_TRY(stk_load_plugin_path());
    STK_TRY(stk_resolve_options(given, &options));
    pipeline->has_seed = given->seed >= 0;
    STK_TRY(stk_fingerprint_nodes(graph, &pipeline->node_fingerprints));
    const stk_limits outer = stk_swap_thread_limits(stk_limits_of(&options));
    const stk_status status = make_plan(graph, options, &pipeline->plan);
    stk_swap_thread_limits(outer);
    STK_TRY(status);
    for (int i = 0; i < pipeline->plan->node_count; i++)
        if (pipeline->plan->nodes[i].live)
            STK_TRY(stk_list_push(&pipeline->live_nodes, i));
    stk_warn_of_misordered_folders(pipeline->plan);
    return stk_executor_create(pipeline->plan, will_run, &pipeline->executor);
}

static stk_status create(const stk_graph *graph, const stk_options *options, bool will_run,
                         stk_pipeline **made)
{
    stk_pipeline *pipeline = NULL;

    STK_TRY(STK_NEW(pipeline, 1));
    pipeline->generation = stk_fork_generation();
    pthread_mutex_init(&pipeline->user_lock, NULL);
    const stk_status status = build(pipeline, graph, options, will_run);
    if (status != STK_OK) {
        stk_pipeline_destroy(pipeline);
        return status;
    }
    *made = pipeline;
    return STK_OK;
}

stk_status stk_pipeline_create(const stk_graph *graph, const stk_options *options,
                               stk_pipeline **pipeline)
{
    return create(graph, options, true, pipeline);
}

stk_status stk_pipeline_plan(const stk_graph *graph, const stk_options *options,
                             stk_pipeline **pipeline)
{
    return create(graph, options, false, pipeline);
}

int stk_pipeline_depth(const stk_pipeline *pipeline)
{
    return stk_plan_depth(pipeline->plan);
}

stk_status stk_pipeline_stop(stk_pipeline *pipeline, int timeout_ms)
{
    return stk_pipeline_is_inherited(pipeline) ? STK_OK
                                               : stk_executor_stop(pipeline->executor, timeout_ms);
}

void stk_pipeline_destroy(stk_pipeline *pipeline)
{
    if (!pipeline || stk_pipeline_is_inherited(pipeline))
        return;
    stk_executor_destroy(pipeline->executor);
    stk_plan_destroy(pipeline->plan);
    json_decref(pipeline->node_fingerprints);
    stk_free(pipeline->live_nodes.at);
    pthread_mutex_destroy(&pipeline->user_lock);
    stk_free(pipeline);
}

const stk_options *stk_pipeline_options(const stk_pipeline *pipeline)
{
    return &pipeline->plan->options;
}

int stk_pipeline_output_count(const stk_pipeline *pipeline)
{
    return pipeline->plan->output_count;
}

stk_status stk_pipeline_feed(stk_pipeline *pipeline, const stk_feed *feeds, int count)
{
    if (!stk_pipeline_is_inherited(pipeline)) {
        const stk_limits outer = stk_swap_thread_limits(stk_limits_of(&pipeline->plan->options));
        const stk_status status = stk_executor_feed(pipeline->executor, feeds, count);
        stk_swap_thread_limits(outer);
        return status;
    }
    for (int i = 0; i < count; i++)
        if (feeds[i].release)
            feeds[i].release(feeds[i].context);
    return stk_pipeline_check_process(pipeline);
}

stk_status stk_pipeline_schedule(stk_pipeline *pipeline)
{
    STK_TRY(stk_pipeline_take_over(pipeline, NULL, NULL));
    stk_check_readers_in_step(pipeline);
    return stk_executor_schedule(pipeline->executor, NULL);
}

stk_status stk_pipeline_pending(stk_pipeline *pipeline, int64_t *count)
{
    STK_TRY(stk_pipeline_take_over(pipeline, NULL, NULL));
    *count = stk_executor_pending(pipeline->executor);
    return STK_OK;
}

static _Thread_local char failed_source[PATH_MAX];

const char *stk_last_failed_source(void)
{
    return failed_source;
}

stk_status stk_pipeline_fetch(stk_pipeline *pipeline, int timeout_ms, stk_batch **outputs)
{
    stk_outcome outcome = {0};

    failed_source[0] = '\0';
    STK_TRY(stk_pipeline_take_over(pipeline, NULL, NULL));
    const stk_status status = stk_executor_fetch(pipeline->executor, timeout_ms, outputs, &outcome);
    const stk_error *error = outcome.failures.first.error;
    if (error && error->source)
        snprintf(failed_source, sizeof failed_source, "%s", error->source);
    stk_free_failures(&outcome.failures);
    return status;
}

stk_status stk_pipeline_peek(stk_pipeline *pipeline, int timeout_ms, stk_batch **outputs)
{
    STK_TRY(stk_pipeline_take_over(pipeline, NULL, NULL));
    return stk_executor_peek(pipeline->executor, timeout_ms, outputs);
}

stk_status stk_pipeline_run(stk_pipeline *pipeline, stk_batch **outputs)
{
    stk_outcome outcome = {0};
    stk_status status = STK_OK;

    /* Other threads may have fetched all that was scheduled. */
    while (!outcome.fetched) {
        STK_TRY(stk_pipeline_take_over(pipeline, NULL, NULL));
        stk_check_readers_in_step(pipeline);
        STK_TRY(stk_executor_fill(pipeline->executor));
        status = stk_executor_fetch(pipeline->executor, STK_FOREVER, outputs, &outcome);
    }
    stk_free_failures(&outcome.failures);
    return status;
}

stk_status stk_pipeline_settle(stk_pipeline *pipeline, int timeout_ms)
{
    STK_TRY(stk_pipeline_check_process(pipeline));
    return stk_executor_settle(pipeline->executor, timeout_ms);
}

int stk_pipeline_node_count(const stk_pipeline *pipeline)
{
    return pipeline->live_nodes.count;
}

stk_status stk_pipeline_node(stk_pipeline *pipeline, int index, stk_node_info *info)
{
    STK_TRY(stk_pipeline_check_process(pipeline));
    STK_TRY(STK_CHECK_SIZE(stk_node_info, info));
    if (index < 0 || index >= pipeline->live_nodes.count)
        return stk_fail(STK_ERROR_INDEX, "the plan has no node %d", index);

    const int id = pipeline->live_nodes.at[index];
    const stk_plan_node *node = &pipeline->plan->nodes[id];
    const stk_node_stats stats = stk_executor_node_stats(pipeline->executor, id);
    const double ns_per_sample = (double)stats.timed_ns / (double)STK_MAX(stats.timed_samples, 1);
    const stk_node_info full = {.name = node->instance.name,
                                .op = node->instance.call->op,
                                .id = node->graph_id,
                                .number = id,
                                .backend = node->instance.backend,
                                .falls_back = node->falls_back,
                                .stream = node->stream,
                                .extra_streams = stk_extra_streams(pipeline->plan, node),
                                .leader = node->leader,
                                .sends = node->sends,
                                .waits = node->waits.at,
                                .wait_count = node->waits.count,
                                .unit = node->unit,
                                .samples = stats.samples,
                                .bytes = stats.bytes,
                                .seconds = 1e-9 * ns_per_sample * (double)stats.samples};
    stk_narrow(info, &full);
    return STK_OK;
}

stk_status stk_pipeline_reader(const stk_pipeline *pipeline, const char *name,
                               stk_reader_info *info)
{
    const stk_plan_node *node = stk_plan_find(pipeline->plan, name);

    if (!node)
        return STK_ERROR_NAME;
    STK_TRY(STK_CHECK_SIZE(stk_reader_info, info));
    stk_reader_info full;
    if (!stk_describe_reader(node, &full))
        return stk_fail(STK_ERROR_ARGUMENT, "the node '%s' is no reader: its operator is %s", name,
                        node->instance.call->op->name);
    stk_narrow(info, &full);
    return STK_OK;
}

stk_status stk_pipeline_block_end(const stk_pipeline *pipeline, const char *reader, int64_t index,
                                  int64_t *end)
{
    stk_reader_info info = {.size = sizeof info};

    STK_TRY(stk_pipeline_reader(pipeline, reader, &info));
    if (index < 0 || index >= info.epoch_size)
        return stk_fail(STK_ERROR_INDEX, "'%s' has no sample %" PRId64, reader, index);
    const stk_instance *node = &stk_plan_find(pipeline->plan, reader)->instance;
    *end = node->call->op->block_end ? node->call->op->block_end(node->state, index) : index + 1;
    return STK_OK;
}

stk_status stk_pipeline_dot(const stk_pipeline *pipeline, unsigned flags, char **dot)
{
    return stk_plan_dot(pipeline->plan, flags, dot);
}

stk_status stk_profile_start(stk_pipeline *pipeline, stk_profile **profile)
{
    STK_TRY(stk_pipeline_check_process(pipeline));
    return stk_executor_profile(pipeline->executor, profile);
}

void stk_pipeline_note_input(stk_pipeline *pipeline, int64_t nanoseconds)
{
    if (!stk_pipeline_is_inherited(pipeline))
        stk_executor_note_input(pipeline->executor, nanoseconds);
}
