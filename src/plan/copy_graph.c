/* The plan's first state: the graph's nodes, each on its device, and a transfer wherever a value is
 * wanted on the other one. Names and random keys are fixed here, so that no pass can change them.
 */
#include "media/stages.h"
#include "plan/passes.h"
#include "plan/placing.h"

#include <stdio.h>

typedef struct {
    stk_placement placement;
    char number[16];
    stk_placed_port *ports;
    int readers;      /* of its output 0 */
    int last_reader;  /* or STK_NONE for the pipeline */
    bool is_deferred; /* Its stages are placed with that reader, which picks from the frames. */
    int data_readers; /* those that need more than the shape, and the last of them */
    int last_data_reader;
    int shape; /* its outline's output 0, or STK_NONE */
} copied_node;

typedef struct {
    stk_plan *plan;
    const stk_graph *graph;
    bool optimize;
    copied_node *nodes;
    uint64_t random_nodes;
} copier;

static stk_placed_port *port_of(const copier *c, stk_port port)
{
    return &c->nodes[port.node].ports[port.output];
}

static bool takes_only_shape(const stk_call *call, int input)
{
    return input < call->positional_count && (call->op->traits & STK_OP_SHAPES_ONLY) &&
           (call->op->traits & STK_OP_STRIDED);
}

static void note_reader(const copier *c, stk_port port, int reader, bool needs_data)
{
    copied_node *node = &c->nodes[port.node];

    if (port.output != 0)
        return;
    node->readers++;
    node->last_reader = reader;
    node->data_readers += needs_data;
    node->last_data_reader = needs_data ? reader : node->last_data_reader;
}

static void count_readers(const copier *c)
{
    const stk_graph *graph = c->graph;

    for (int id = 0; id < graph->node_count; id++)
        for (int i = 0; i < graph->nodes[id].call->input_count; i++)
            note_reader(c, graph->nodes[id].inputs[i], id,
                        !takes_only_shape(graph->nodes[id].call, i));
    for (int i = 0; i < graph->output_count; i++)
        note_reader(c, graph->outputs[i].port, STK_NONE, true);
}

/* Only the CPU can make several outputs in one decoding. */
static bool is_only_picked_from(const copier *c, int id)
{
    const copied_node *node = &c->nodes[id];
    const stk_call *own = node->placement.call;

    if (!c->optimize || node->readers != 1 || node->last_reader == STK_NONE ||
        own->op->stages->finish)
        return false;
    const stk_graph_node *reader = &c->graph->nodes[node->last_reader];
    const stk_call *call = reader->call;
    return call->op->only_picks && call->positional_count > 0 && reader->inputs[0].node == id &&
           reader->inputs[0].output == 0 &&
           call->op->only_picks(call->args, call->positional_count) &&
           (call->output_count == 1 || (call->output_count > 1 && own->common->device == STK_CPU));
}

static int value_for(const copier *c, const stk_call *call, int input, stk_port port)
{
    const int shape = c->nodes[port.node].shape;

    return port.output == 0 && shape != STK_NONE && takes_only_shape(call, input)
               ? shape
               : port_of(c, port)->value;
}

static stk_status describe_placement(copier *c, int id)
{
    const stk_graph_node *original = &c->graph->nodes[id];
    stk_call *call = original->call;
    copied_node *node = &c->nodes[id];
    const char *name = call->common->name;

    c->random_nodes += (call->op->traits & STK_OP_RANDOM) && !call->clone;
    node->shape = STK_NONE;
    snprintf(node->number, sizeof node->number, "#%d", id);
    node->placement = (stk_placement){.call = call,
                                      .device = call->common->device,
                                      .name = name ? name : call->op->name,
                                      .suffix = name ? "" : node->number,
                                      .graph_id = id,
                                      .random_place = c->random_nodes};
    STK_TRY(STK_NEW(node->ports, call->output_count));
    STK_TRY(STK_NEW(node->placement.inputs, call->input_count));
    for (int i = 0; i < call->input_count; i++)
        node->placement.inputs[i] = value_for(c, call, i, original->inputs[i]);
    return STK_OK;
}

/* Whether no more than a window of output 0 may be needed. */
static bool wants_outline(const copier *c, int id)
{
    const copied_node *node = &c->nodes[id];
    const stk_call *call = node->placement.call;
    const int reader = node->last_data_reader;

    if (!c->optimize || !call->op->outline || call->common->device != STK_CPU ||
        call->common->preserve)
        return false;
    return node->data_readers == 0 || (node->data_readers == 1 && reader != STK_NONE &&
                                       c->graph->nodes[reader].call->op->input_region);
}

/* Whichever of the two is not needed is pruned. */
static stk_status place_with_outline(const copier *c, int id)
{
    copied_node *node = &c->nodes[id];

    STK_TRY(stk_place_call(c->plan, &node->placement, node->ports));
    const stk_placed_port whole = node->ports[0];
    STK_TRY(stk_place_outline(c->plan, &node->placement, node->ports));
    node->shape = node->ports[0].value;
    node->ports[0] = whole;
    return STK_OK;
}

static stk_status place_staged_node(const copier *c, int id)
{
    copied_node *node = &c->nodes[id];
    stk_placement head = node->placement;

    head.device = STK_CPU;
    STK_TRY(stk_place_call(c->plan, &head, node->ports));
    for (int i = 0; i < head.call->output_count; i++)
        node->ports[i].on_gpu = node->placement.device != STK_CPU;
    node->is_deferred = is_only_picked_from(c, id);
    return node->is_deferred ? STK_OK
                             : stk_place_stages(c->plan, &node->placement, node->ports[0].value,
                                                NULL, node->ports);
}

static stk_status copy_node(copier *c, int id)
{
    const stk_graph_node *original = &c->graph->nodes[id];
    const stk_call *call = original->call;
    const copied_node *source =
        call->positional_count > 0 ? &c->nodes[original->inputs[0].node] : NULL;
    copied_node *node = &c->nodes[id];

    STK_TRY(describe_placement(c, id));
    if (call->op->traits & STK_OP_TRANSFER) {
        node->ports[0] =
            (stk_placed_port){node->placement.inputs[0], call->common->device != STK_CPU};
        return STK_OK;
    }
    if (source && source->is_deferred && source->last_reader == id)
        return stk_place_stages(c->plan, &source->placement, source->ports[0].value,
                                &node->placement, node->ports);
    if (wants_outline(c, id))
        return place_with_outline(c, id);
    return call->op->stages ? place_staged_node(c, id)
                            : stk_place_call(c->plan, &node->placement, node->ports);
}

static stk_status copy_all(copier *c)
{
    const stk_graph *graph = c->graph;
    stk_plan *plan = c->plan;

    count_readers(c);
    for (int id = 0; id < graph->node_count; id++)
        STK_TRY(copy_node(c, id));
    STK_TRY(STK_NEW(plan->outputs, graph->output_count));
    for (int i = 0; i < graph->output_count; i++) {
        const stk_placed_port *port = port_of(c, graph->outputs[i].port);
        plan->outputs[i] =
            (stk_plan_output){.value = port->value, .expected = graph->outputs[i].expected};
        STK_TRY(stk_value_on(plan, port->on_gpu, &plan->outputs[plan->output_count++].value));
    }
    return STK_OK;
}

stk_status stk_copy_graph(stk_plan *plan, const stk_graph *graph, bool optimize)
{
    copier c = {.plan = plan, .graph = graph, .optimize = optimize};

    STK_TRY(STK_NEW(c.nodes, graph->node_count));
    const stk_status status = copy_all(&c);
    for (int id = 0; id < graph->node_count; id++) {
        stk_free(c.nodes[id].ports);
        stk_free(c.nodes[id].placement.inputs);
    }
    stk_free(c.nodes);
    return status;
}
