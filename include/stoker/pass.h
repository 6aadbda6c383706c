/* Stream passes: your own say in which nodes share a GPU stream.
 *
 * They run while a pipeline is planned, after the stream policy and before events are placed, so
 * no choice can change a result. Under STK_STREAMS_SINGLE none runs. */
#ifndef STOKER_PASS_H
#define STOKER_PASS_H

#include <stoker/op.h>
#include <stoker/plugin.h>

#ifdef __cplusplus
extern "C" {
#endif

/* These, and all that they give, last until the pass returns. */
typedef struct stk_pass_graph stk_pass_graph;
typedef struct stk_streams stk_streams;

typedef struct stk_stream_pass {
    size_t size;
    const char *name;
    /* Called on the thread that builds, so maybe on several at once. To fail the build, it returns
     * stk_fail(STK_ERROR_CALLBACK, "why"). */
    stk_status (*run)(const stk_pass_graph *graph, stk_streams *streams, void *context);
    void *context;
} stk_stream_pass;

/* In a plug-in: has the pass run for every pipeline, before those of its options. */
#define STK_REGISTER_STREAM_PASS(descriptor) STK_REGISTER_(STK_PLUGIN_STREAM_PASS, descriptor)

/* The graph. Nodes are known by their index. Each comes after its inputs, and a stream does the
 * work of its nodes in this order. */

typedef struct stk_pass_node {
    size_t size;
    const char *name;
    const char *op;
    stk_backend backend;
    const int *inputs, *consumers; /* nodes, each listed once */
    int input_count, consumer_count;
    double cost; /* seconds per batch in the profile; negative if that is not known */
} stk_pass_node;

STK_API int stk_pass_node_count(const stk_pass_graph *graph);
STK_API const stk_pass_node *stk_pass_node_at(const stk_pass_graph *graph, int node); /* or NULL */

/* The streams. Their ids go from 0 to the highest. After each pass, those that are in use are
 * numbered from 0 again, in the same order, and may be no more than the limit. */

enum { STK_NO_STREAM = -1 }; /* what a node on the CPU has */

STK_API int stk_streams_get(const stk_streams *streams, int node);
/* Refuses an unknown node or id, and a node with no stream. That fails the pass, whatever it then
 * returns. */
STK_API stk_status stk_streams_set(stk_streams *streams, int node, int stream);
STK_API int stk_streams_allocate(stk_streams *streams); /* a new id, which is then the highest */
STK_API int stk_streams_highest(const stk_streams *streams);
STK_API int stk_streams_limit(const stk_streams *streams); /* the pipeline's `max_streams` */

/* A built-in `run`, which spreads all nodes over streams by cost and critical path. `count` points
 * to an int, the most streams to use, or is NULL for the limit. */
STK_API stk_status stk_balance_streams(const stk_pass_graph *graph, stk_streams *streams,
                                       void *count);

#ifdef __cplusplus
}
#endif
#endif
