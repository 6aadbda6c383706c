#include "graph/graph.h"

#include "base/alloc.h"
#include "base/error.h"
#include "base/limit.h"
#include "base/utf8.h"
#include "tensor/tensor.h"

#include <string.h>

stk_status stk_graph_create(stk_graph **graph)
{
    return STK_NEW(*graph, 1);
}

static void free_node(const stk_graph_node *node)
{
    stk_call_release(node->call);
    stk_free(node->inputs);
}

void stk_graph_destroy(stk_graph *graph)
{
    if (!graph)
        return;
    for (int i = 0; i < graph->node_count; i++)
        free_node(&graph->nodes[i]);
    for (int i = 0; i < graph->output_count; i++)
        stk_free(graph->outputs[i].name);
    stk_free(graph->nodes);
    stk_free(graph->outputs);
    stk_free_option_texts(&graph->option_texts);
    stk_free(graph);
}

static stk_status check_port(const stk_graph *graph, stk_port port)
{
    if (port.node < 0 || port.node >= graph->node_count)
        return stk_fail(STK_ERROR_ARGUMENT, "there is no node %d", port.node);
    const stk_call *call = graph->nodes[port.node].call;
    if (port.output < 0 || port.output >= call->output_count)
        return stk_fail(STK_ERROR_ARGUMENT, "node %d (%s) has no output %d", port.node,
                        call->op->name, port.output);
    return STK_OK;
}

static stk_port port_for(const stk_call *call, const stk_field *field, const stk_arg *arg)
{
    while (stk_fields_find(&call->fields, arg->name) != field)
        arg++;
    return arg->port;
}

static stk_status connect_inputs(const stk_graph *graph, stk_graph_node *node,
                                 const stk_node_spec *spec)
{
    const stk_call *call = node->call;

    STK_TRY(STK_NEW(node->inputs, call->input_count));
    for (int i = 0; i < call->input_count; i++) {
        const int argument = i - call->positional_count;
        node->inputs[i] =
            argument < 0 ? spec->inputs[i] : port_for(call, call->varying[argument], spec->args);
        STK_TRY(check_port(graph, node->inputs[i]));
    }
    if (call->clone && (!graph->node_count || node[-1].call->op != call->op))
        return stk_fail(STK_ERROR_ARGUMENT, "a clone must follow a node of the same operator");
    return STK_OK;
}

stk_status stk_graph_add_call(stk_graph *graph, const stk_op *op, const stk_node_spec *spec)
{
    STK_TRY(stk_check_limit(STK_LIMIT_NODES, graph->node_count + 1));
    STK_TRY(STK_RESERVE(graph->nodes, graph->node_capacity, graph->node_count + 1));
    stk_graph_node *node = &graph->nodes[graph->node_count];

    *node = (stk_graph_node){0};
    STK_TRY(stk_call_create(op, spec, &node->call));
    const stk_status status = connect_inputs(graph, node, spec);
    if (status != STK_OK) {
        free_node(node);
        return stk_error_prefix(status, "%s: ", op->name);
    }
    graph->node_count++;
    return STK_OK;
}

stk_status stk_graph_add_output(stk_graph *graph, stk_port port)
{
    STK_TRY(check_port(graph, port));
    STK_TRY(STK_RESERVE(graph->outputs, graph->output_capacity, graph->output_count + 1));
    graph->outputs[graph->output_count++] = (stk_graph_output){port, stk_unknown_tensor(), NULL};
    return STK_OK;
}

int stk_graph_node_count(const stk_graph *graph)
{
    return graph->node_count;
}

int stk_graph_output_count(const stk_graph *graph)
{
    return graph->output_count;
}

stk_status stk_graph_expect_output(stk_graph *graph, int index, stk_type type, int ndim,
                                   const char *layout)
{
    if (index < 0 || index >= graph->output_count)
        return stk_fail(STK_ERROR_ARGUMENT, "there is no output %d", index);
    if (type != STK_NO_TYPE && !stk_type_size(type))
        return stk_fail(STK_ERROR_ARGUMENT, "%d is not an element type", type);
    if (ndim < STK_UNKNOWN)
        return stk_fail(STK_ERROR_ARGUMENT, "an output cannot have %d dimensions", ndim);
    STK_TRY(stk_check_limit(STK_LIMIT_RANK, ndim));
    STK_TRY(stk_check_limit(STK_LIMIT_RANK, layout ? (int64_t)strlen(layout) : 0));

    stk_tensor *expected = &graph->outputs[index].expected;
    expected->type = type;
    expected->ndim = ndim;
    stk_tensor_set_layout(expected, layout ? layout : STK_UNKNOWN_LAYOUT);
    return STK_OK;
}

stk_status stk_graph_name_output(stk_graph *graph, int index, const char *name)
{
    if (index < 0 || index >= graph->output_count)
        return stk_fail(STK_ERROR_ARGUMENT, "there is no output %d", index);
    if (!stk_is_utf8(name))
        return stk_fail(STK_ERROR_ARGUMENT, "the name of output %d is not UTF-8", index);
    for (int i = 0; i < graph->output_count; i++)
        if (i != index && graph->outputs[i].name && strcmp(graph->outputs[i].name, name) == 0)
            return stk_fail(STK_ERROR_ARGUMENT, "output %d is named '%.100s' too", i, name);
    char *copy = stk_strdup(name);
    if (!copy)
        return STK_ERROR_MEMORY;
    stk_free(graph->outputs[index].name);
    graph->outputs[index].name = copy;
    return STK_OK;
}

const char *stk_graph_output_name(const stk_graph *graph, int index)
{
    return index >= 0 && index < graph->output_count ? graph->outputs[index].name : NULL;
}
