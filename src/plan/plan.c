#include "plan/plan.h"

#include "base/error.h"
#include "base/spelling.h"
#include "device/driver.h"
#include "plan/dump.h"
#include "plan/passes.h"

#include <string.h>

static const struct {
    const char *name;
    stk_status (*run)(stk_plan *plan);
    bool optional;
} passes[] = {
    {"prune", stk_prune, false},
    {"validate", stk_validate, false},
    {"merge_duplicates", stk_merge_duplicates, true},
    {"open_nodes", stk_open_nodes, false},
    {"find_sources", stk_find_sources, false},
    {"fold_constants", stk_fold_constants, true},
    {"fuse", stk_fuse, true},
    {"push_regions", stk_push_regions, true},
    {"defer_reads", stk_defer_reads, true},
    {"form_units", stk_form_units, false},
    {"link_units", stk_link_units, false},
    {"assign_streams", stk_assign_streams, false},
    {"run_stream_passes", stk_run_stream_passes, false},
    {"place_events", stk_place_events, false},
    {"verify", stk_verify, false},
};

/* A reader has a stack of its own, since its storage may be away while another's is not. */
static stk_status give_storage(stk_plan *plan)
{
    STK_TRY(stk_storage_stack_create(&plan->storage, &plan->shared_storage));
    for (stk_plan_node *node = plan->nodes; node < plan->nodes + plan->node_count; node++) {
        node->instance.storage = plan->shared_storage;
        if (stk_node_has(node, STK_OP_WAITS))
            STK_TRY(stk_storage_stack_create(&plan->storage, &node->instance.storage));
    }
    return STK_OK;
}

static stk_status build(stk_plan *plan, const stk_graph *graph, bool optimize)
{
    stk_device_mode mode = STK_REAL_GPU;

    STK_TRY(stk_copy_option_texts(&plan->options, &plan->option_texts));
    STK_TRY(stk_read_device_mode(&mode));
    plan->has_gpu = mode != STK_NO_GPU;
    STK_TRY(stk_context_init(&plan->context, &plan->options));
    STK_TRY(stk_copy_graph(plan, graph, optimize));
    STK_TRY(give_storage(plan));
    STK_TRY(stk_dump_plan(plan, "copy_graph"));
    for (size_t i = 0; i < STK_COUNT(passes); i++) {
        if (!optimize && passes[i].optional)
            continue;
        STK_TRY(passes[i].run(plan));
        STK_TRY(stk_dump_plan(plan, passes[i].name));
    }
    return STK_OK;
}

stk_status stk_plan_create(const stk_graph *graph, const stk_options *options, bool optimize,
                           stk_storage_finder *storages, stk_plan **made)
{
    stk_plan *plan = NULL;

    STK_TRY(STK_NEW(plan, 1));
    plan->options = *options;
    if (options->set_affinity) {
        const stk_cpu_limits limits = stk_read_cpu_limits();
        stk_cpu_share("", &limits, &plan->cpus);
    }
    stk_status status = stk_pipeline_storage_init(&plan->storage, &plan->options, storages);
    if (status == STK_OK)
        status = build(plan, graph, optimize);
    stk_backoff_end_build(&plan->storage.backoff);
    if (status != STK_OK) {
        stk_plan_destroy(plan);
        return status;
    }
    *made = plan;
    return STK_OK;
}

static void free_node(const stk_plan *plan, stk_plan_node *node)
{
    const stk_instance *instance = &node->instance;

    stk_kept_samples_destroy(instance->kept);
    stk_free_shared_blocks(node->blocks);
    stk_close_node(node);
    if (instance->storage != plan->shared_storage)
        stk_storage_stack_destroy(instance->storage);
    stk_call_release(instance->call);
    stk_free(instance->name);
    stk_free(node->inputs);
    stk_free(node->other_inputs.at);
    stk_free(node->expiring.at);
    stk_free(node->waits.at);
}

static void free_unit(const stk_plan_unit *unit)
{
    stk_free(unit->nodes.at);
    stk_free(unit->reads.at);
    stk_free(unit->imports.at);
    stk_free(unit->exports.at);
    stk_free(unit->producers.at);
    stk_free(unit->consumers.at);
    stk_free(unit->sources.at);
}

void stk_plan_destroy(stk_plan *plan)
{
    if (!plan)
        return;
    for (int i = 0; i < plan->node_count; i++)
        free_node(plan, &plan->nodes[i]);
    for (int i = 0; i < plan->value_count; i++)
        stk_sample_clear(&plan->values[i].known);
    for (int i = 0; i < plan->unit_count; i++)
        free_unit(&plan->units[i]);
    stk_free(plan->nodes);
    stk_free(plan->values);
    stk_free(plan->units);
    stk_free(plan->outputs);
    stk_free(plan->mix.lengths);
    stk_free(plan->mix.mixture);
    stk_free(plan->dump_folder);
    stk_free_option_texts(&plan->option_texts);
    stk_storage_stack_destroy(plan->shared_storage);
    stk_pipeline_storage_destroy(&plan->storage);
    stk_context_destroy(&plan->context);
    stk_free(plan);
}

const stk_plan_node *stk_plan_find(const stk_plan *plan, const char *name)
{
    stk_suggestion guess = {.typed = name};

    for (int i = 0; i < plan->node_count; i++)
        if (plan->nodes[i].live && !strcmp(plan->nodes[i].instance.name, name))
            return &plan->nodes[i];
    for (int i = 0; i < plan->node_count; i++)
        stk_guess_consider(&guess, plan->nodes[i].instance.name);
    if (guess.best && !strcmp(guess.best, name))
        stk_fail(STK_ERROR_NAME, "the node '%s' was left out, because no output needs it", name);
    else
        stk_guess_suggest(&guess, stk_fail(STK_ERROR_NAME, "there is no node named '%s'", name));
    return NULL;
}

bool stk_describe_reader(const stk_plan_node *node, stk_reader_info *info)
{
    const stk_op *op = node->instance.call->op;

    if (!node->live || !op->describe_reader)
        return false;
    stk_describe_instance(&node->instance, info);
    return true;
}

stk_status stk_at_build(stk_plan *plan, stk_plan_node *node,
                        stk_status (*action)(stk_plan *, stk_plan_node *, stk_workspace *))
{
    stk_workspace ws = {0};
    stk_status status = stk_workspace_init(&ws, &node->instance, &plan->context);

    if (status == STK_OK) {
        for (int i = 0; i < node->instance.call->input_count; i++)
            ws.columns[i].at = &plan->values[node->inputs[i]].known;
        status = action(plan, node, &ws);
    }
    stk_workspace_destroy(&ws);
    stk_arena_reset(&plan->context.scratch);
    stk_context_clear(&plan->context);
    return status;
}

bool stk_node_is_plain(const stk_plan_node *node)
{
    const stk_common_args *common = node->instance.call->common;

    return !common->name && !common->preserve &&
           !stk_node_has(node, STK_OP_RANDOM | STK_OP_IMPURE | STK_OP_SIDE_EFFECTS | STK_OP_SERIAL |
                                   STK_OP_FED);
}

bool stk_node_is_per_sample(const stk_plan_node *node)
{
    return node->instance.backend == STK_CPU && !node->instance.is_join &&
           !stk_node_has(node, STK_OP_SERIAL);
}
