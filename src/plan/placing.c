#include "plan/placing.h"

#include <stdio.h>

static stk_status describe_transfer(stk_workspace *ws)
{
    stk_output_like(ws, 0, stk_input(ws, 0));
    return STK_OK;
}

static stk_status pass_on(stk_workspace *ws)
{
    stk_view_output(ws, 0, 0, stk_input(ws, 0));
    return STK_OK;
}

/* The executor does the copying. Their `launch` is for what is on the GPU by then. */
#define TRANSFER(name_)                                                                            \
    {                                                                                              \
        .size = sizeof(stk_op), .name = (name_), .min_inputs = 1, .max_inputs = 1, .outputs = 1,   \
        .traits = STK_OP_STRIDED | STK_OP_SEES_TEXT, .infer = describe_transfer, .run = pass_on,   \
        .launch = pass_on                                                                          \
    }
static const stk_op upload = TRANSFER("to_gpu"), download = TRANSFER("to_cpu");

/* Takes over the reference to `call`. The node is the plan's last. */
static stk_status add_node(stk_plan *plan, stk_call *call, stk_backend backend)
{
    if (STK_RESERVE(plan->nodes, plan->node_capacity, plan->node_count + 1) != STK_OK ||
        STK_RESERVE(plan->values, plan->value_capacity, plan->value_count + call->output_count) !=
            STK_OK) {
        stk_call_release(call);
        return STK_ERROR_MEMORY;
    }
    stk_plan_node *node = &plan->nodes[plan->node_count];
    *node =
        (stk_plan_node){.instance = {.call = call, .backend = backend, .number = plan->node_count},
                        .graph_id = STK_NONE,
                        .first_output = plan->value_count,
                        .live = true,
                        .leader = STK_NONE,
                        .follower = STK_NONE,
                        .unit = STK_NONE,
                        .stream = STK_NONE};
    for (int i = 0; i < call->output_count; i++)
        plan->values[plan->value_count++] = (stk_plan_value){
            .node = plan->node_count, .on_gpu = backend != STK_CPU, .twin = STK_NONE};
    plan->node_count++;
    return STK_NEW(node->inputs, call->input_count);
}

static stk_status give_name(stk_plan_node *node, const char *stem, const char *suffix)
{
    const size_t size = (size_t)snprintf(NULL, 0, "%s%s", stem, suffix) + 1;
    char *name = stk_calloc(size, 1);

    if (name)
        snprintf(name, size, "%s%s", stem, suffix);
    stk_free(node->instance.name);
    node->instance.name = name;
    return name ? STK_OK : STK_ERROR_MEMORY;
}

static stk_status add_transfer(stk_plan *plan, int value)
{
    const bool up = !plan->values[value].on_gpu;
    const stk_node_spec spec = {.input_count = 1,
                                .origin = stk_producer(plan, value)->instance.call->origin};
    const int output = value - stk_producer(plan, value)->first_output;
    stk_call *call = NULL;
    char suffix[32];

    STK_TRY(stk_call_create(up ? &upload : &download, &spec, &call));
    STK_TRY(add_node(plan, call, up ? STK_MIXED : STK_GPU));
    stk_plan_node *node = &plan->nodes[plan->node_count - 1];
    node->inputs[0] = value;
    node->transfer = up ? STK_UPLOAD : STK_DOWNLOAD;
    plan->values[node->first_output] =
        (stk_plan_value){.node = plan->node_count - 1, .on_gpu = up, .twin = value};
    plan->values[value].twin = node->first_output;
    snprintf(suffix, sizeof suffix, output ? "[%d].%s" : "%.0d.%s", output, call->op->name);
    return give_name(node, stk_producer(plan, value)->instance.name, suffix);
}

stk_status stk_value_on(stk_plan *plan, bool gpu, int *value)
{
    if (plan->values[*value].on_gpu == (gpu && plan->has_gpu))
        return STK_OK;
    if (plan->values[*value].twin == STK_NONE)
        STK_TRY(add_transfer(plan, *value));
    *value = plan->values[*value].twin;
    return STK_OK;
}

static stk_status move_inputs(stk_plan *plan, const stk_call *call, bool gpu, int *inputs)
{
    for (int i = 0; i < call->input_count; i++)
        if (i >= call->positional_count || !(call->op->traits & STK_OP_SHAPES_ONLY))
            STK_TRY(stk_value_on(plan, gpu && stk_call_takes_on_device(call, i), &inputs[i]));
    return STK_OK;
}

/* A mixed node leaves its name to the plan's last, which is the part of it that has the result. */
static stk_status hand_name_on(stk_plan *plan, int id)
{
    stk_plan_node *node = &plan->nodes[id], *successor = &plan->nodes[plan->node_count - 1];

    STK_TRY(give_name(successor, node->instance.name, ""));
    return give_name(node, successor->instance.name, ".on_cpu");
}

static stk_status add_unpack_node(stk_plan *plan, int id, stk_placed_port *port)
{
    const stk_call *whole = plan->nodes[id].instance.call;
    const stk_node_spec spec = {.input_count = 2, .origin = whole->origin};
    const int packet = port->value;
    stk_call *call = NULL;

    STK_TRY(add_transfer(plan, packet));
    STK_TRY(stk_call_create(&stk_unpack_op, &spec, &call));
    STK_TRY(add_node(plan, call, STK_MIXED));
    stk_plan_node *first = &plan->nodes[id], *second = &plan->nodes[plan->node_count - 1];
    first->instance.packs = true;
    second->instance.unpacks = whole->op;
    second->inputs[0] = plan->values[packet].twin;
    second->inputs[1] = packet;
    port->value = first->unpacked = second->first_output;
    return hand_name_on(plan, id);
}

/* What is fed may already be on the GPU, so nothing but its transfer may read it. */
static stk_status add_own_transfer(stk_plan *plan, int id, stk_placed_port *port)
{
    STK_TRY(add_transfer(plan, port->value));
    if (!stk_node_has(&plan->nodes[id], STK_OP_FED))
        return hand_name_on(plan, id);
    port->value = plan->nodes[plan->node_count - 1].first_output;
    plan->values[port->value].twin = STK_NONE;
    return STK_OK;
}

/* A mixed operator launches its own work, from host memory. Others that are placed as mixed run on
 * the CPU, or their pack node does, before a transfer. */
static bool launches(const stk_call *call, stk_backend wanted)
{
    for (int i = 0; wanted == STK_MIXED && i < call->positional_count; i++)
        if (stk_call_takes_on_device(call, i))
            return false;
    return wanted != STK_CPU && (call->op->launch || call->op->launch_batch);
}

stk_status stk_place_call(stk_plan *plan, const stk_placement *placement, stk_placed_port *ports)
{
    stk_call *call = placement->call;
    const stk_backend wanted = plan->has_gpu ? placement->device : STK_CPU;
    const bool gpu = launches(call, wanted);

    STK_TRY(move_inputs(plan, call, gpu, placement->inputs));
    STK_TRY(add_node(plan, stk_call_retain(call), gpu ? wanted : STK_CPU));
    const int id = plan->node_count - 1;
    stk_plan_node *node = &plan->nodes[id];
    for (int i = 0; i < call->input_count; i++)
        node->inputs[i] = placement->inputs[i];
    for (int i = 0; i < call->output_count; i++)
        ports[i] = (stk_placed_port){node->first_output + i, wanted != STK_CPU};
    /* A reader has no better way to the GPU than a transfer. */
    node->falls_back =
        wanted == STK_GPU && !gpu && !stk_node_has(node, STK_OP_FED | STK_OP_SHAPES_ONLY) &&
        (call->positional_count > 0 ||
         (stk_node_has(node, STK_OP_RANDOM | STK_OP_IMPURE) && !stk_node_has(node, STK_OP_WAITS)));
    node->graph_id = placement->graph_id;
    node->instance.random_place = placement->random_place;
    STK_TRY(give_name(node, placement->name, placement->suffix));
    if (wanted == STK_MIXED && !gpu && call->op->pack)
        return add_unpack_node(plan, id, ports);
    if (wanted != STK_CPU && !gpu && call->output_count == 1 &&
        (wanted == STK_MIXED || stk_node_has(node, STK_OP_FED)))
        return add_own_transfer(plan, id, ports);
    return STK_OK;
}
