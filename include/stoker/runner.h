/* Running one sample on the calling thread, into memory that the caller names.
 *
 * A runner has the operators and the planner of a pipeline, but no threads, queues or batches. It
 * keeps any number of plans, which share its working memory. One thread at a time may use it. In a
 * child made by fork(), make a new one. */
#ifndef STOKER_RUNNER_H
#define STOKER_RUNNER_H

#include <stoker/stoker.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct stk_runner stk_runner;

/* Of the options, it reads the seed, the limits, `warn`, and those for storage and the JPEG index.
 * NULL gives the defaults. */
STK_API stk_status stk_runner_create(const stk_options *options, stk_runner **runner);
STK_API void stk_runner_destroy(stk_runner *runner);

/* Plans a graph, and gives the plan's number. Every node must take one sample at a time on the
 * CPU. Whatever differs between calls, arguments too, comes from its external sources. */
STK_API stk_status stk_runner_add(stk_runner *runner, const stk_graph *graph, int *plan);

typedef struct stk_sample_call {
    size_t size;
    int plan;
    /* One for each external source, in the graph's order, with any strides. One that has no layout
     * gets its source's. */
    const stk_tensor *inputs;
    int input_count;
    /* One for each output: dense memory, with the type and the shape that the result must have. */
    const stk_tensor *outputs;
    int output_count;
    uint64_t ticket; /* for random nodes */
    /* NULL, or a counter for each node of the graph. The node's time is added to it. */
    int64_t *elapsed_ns;
} stk_sample_call;

/* If it fails, the outputs may have been written to. */
STK_API stk_status stk_runner_run(stk_runner *runner, const stk_sample_call *call);

#ifdef __cplusplus
}
#endif
#endif
