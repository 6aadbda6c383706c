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

static void note_reader(const copier *c, stk_port port, int reader)
{
    if (port.output != 0)
        return;
    c->nodes[port.node].readers++;
    c->nodes[port.node].last_reader = reader;
}

static void count_readers(const copier *c)
{
    const stk_graph *graph = c->graph;

    for (int id = 0; id < graph->node_count; id++)
        for (int i = 0; i < graph->nodes[id].call->input_count; i++)
            note_reader(c, graph->nodes[id].inputs[i], id);
    for (int i = 0; i < graph->output_count; i++)
        note_reader(c, graph->outputs[i].port, STK_NONE);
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

static stk_status describe_placement(copier *c, int id)
{
    const stk_graph_node *original = &c->graph->nodes[id];
    stk_call *call = original->call;
    copied_node *node = &c->nodes[id];
    const char *name = call->common->name;

    c->random_nodes += (call->op->traits & STK_OP_RANDOM) && !call->clone;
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
        node->placement.inputs[i] = port_of(c, original->inputs[i])->value;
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
