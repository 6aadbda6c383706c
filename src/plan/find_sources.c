/* Finds the pipeline's mix, if it has one, and which of its sources each reader is in. A source is
 * a branch of a split by the mixing node's output. */
#include "base/error.h"
#include "plan/passes.h"

static stk_status find_mixing_node(stk_plan *plan)
{
    for (const stk_plan_node *node = plan->nodes; node < plan->nodes + plan->node_count; node++) {
        if (!node->live || !stk_node_has(node, STK_OP_MIXES))
            continue;
        if (plan->mix.node)
            return stk_error_in_node(stk_fail(STK_ERROR_ARGUMENT,
                                              "a pipeline can have one mix, and '%s' is another; "
                                              "list all the sources in one",
                                              plan->mix.node->name),
                                     &node->instance);
        plan->mix.node = &node->instance;
    }
    return STK_OK;
}

static stk_status read_arguments(stk_plan_mix *mix)
{
    const stk_call *call = mix->node->call;
    const int64_t *count = stk_call_argument(call, "n", STK_PARAM_INT);
    const int64_t *epoch_size = stk_call_argument(call, "epoch_size", STK_PARAM_INT);
    const stk_ints *weights = stk_call_argument(call, "weights", STK_PARAM_INTS);

    if (!count || !epoch_size || !weights)
        return stk_fail(STK_ERROR_ARGUMENT, "it lacks one of `n`, `weights` and `epoch_size`");
    if (weights->count > 0 && weights->count != *count)
        return stk_fail(STK_ERROR_ARGUMENT, "there are %d sources and %d weights", (int)*count,
                        (int)weights->count);
    mix->count = (int)*count;
    mix->weights = weights->count > 0 ? weights->at : NULL;
    mix->epoch_size = *epoch_size;
    return STK_OK;
}

/* The source that a guard stands for, or STK_NONE. */
static int source_of(const stk_plan *plan, int guard)
{
    const stk_plan_node *split = stk_producer(plan, guard);
    const stk_call *call = split->instance.call;
    const bool is_of_mix = stk_node_has(split, STK_OP_BRANCHES) && call->positional_count == 2 &&
                           call->output_count == plan->mix.count &&
                           stk_node_has(stk_producer(plan, split->inputs[1]), STK_OP_MIXES);

    return is_of_mix ? guard - split->first_output : STK_NONE;
}

/* Goes out through the branches that it is in. */
static void place_reader(stk_plan *plan, stk_plan_node *node, int64_t length)
{
    int guard = stk_guard_of(node);

    while (guard != STK_NONE && source_of(plan, guard) == STK_NONE)
        guard = stk_guard_of(stk_producer(plan, guard));
    const int source = node->instance.source = guard != STK_NONE ? source_of(plan, guard)
                                               : plan->mix.node  ? STK_NONE
                                                                 : 0;
    if (source != STK_NONE && plan->mix.lengths[source] == 0)
        plan->mix.lengths[source] = length;
}

static stk_status make_mixture(stk_plan *plan)
{
    stk_plan_mix *mix = &plan->mix;
    int64_t length = 0;

    for (int i = 0; i < mix->count; i++) {
        if (mix->lengths[i] == 0)
            return stk_fail(STK_ERROR_ARGUMENT,
                            "source %d has no reader. Call the reader inside the source's function",
                            i);
        if (__builtin_add_overflow(length, mix->lengths[i], &length))
            return stk_fail(STK_ERROR_ARGUMENT, "the sources have too many samples to count");
    }
    STK_TRY(
        stk_mixture_create(mix->weights ? mix->weights : mix->lengths, mix->count, &mix->mixture));
    for (stk_plan_node *node = plan->nodes; node < plan->nodes + plan->node_count; node++)
        if (node->instance.source != STK_NONE)
            node->instance.mixture = mix->mixture;
    return STK_OK;
}

stk_status stk_find_sources(stk_plan *plan)
{
    stk_plan_mix *mix = &plan->mix;
    stk_reader_info info;

    mix->count = 1;
    STK_TRY(find_mixing_node(plan));
    if (mix->node)
        STK_TRY(stk_error_in_node(read_arguments(mix), mix->node));
    STK_TRY(STK_NEW(mix->lengths, mix->count));
    for (stk_plan_node *node = plan->nodes; node < plan->nodes + plan->node_count; node++)
        if (stk_describe_reader(node, &info))
            place_reader(plan, node, info.epoch_size);
    if (mix->node)
        STK_TRY(stk_error_in_node(make_mixture(plan), mix->node));
    return stk_share_blocks(plan);
}
