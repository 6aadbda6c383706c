/* The graph as the user defined it. A node's inputs come before it. */
#ifndef STK_GRAPH_GRAPH_H
#define STK_GRAPH_GRAPH_H

#include "graph/call.h"
#include "graph/option_texts.h"

typedef struct stk_graph_node {
    stk_call *call;
    stk_port *inputs; /* positional ones, then arguments */
} stk_graph_node;

typedef struct stk_graph_output {
    stk_port port;
    stk_tensor expected; /* its type, ndim and layout, each maybe unknown */
    char *name;          /* or NULL */
} stk_graph_output;

struct stk_graph {
    stk_graph_node *nodes;
    stk_graph_output *outputs;
    int node_count, output_count;
    size_t node_capacity, output_capacity;
    stk_option_texts option_texts; /* of the options that were loaded with it */
};

/* stk_graph_add(), once the operator has been looked up. */
stk_status stk_graph_add_call(stk_graph *graph, const stk_op *op, const stk_node_spec *spec);

#endif
