#include "running.h"

recipe plain_recipe(stk_graph *graph)
{
    assert_in_range(stk_graph_output_count(graph), 1, MOST_OUTPUTS);
    return (recipe){
        graph,
        {sizeof(stk_options), .batch_size = 2, .num_threads = 1, .seed = 5, .retry_seconds = 1e-4},
        1};
}

void fetch_one(stk_pipeline *pipeline)
{
    stk_batch *outputs[MOST_OUTPUTS];

    if (SUCCEEDS(stk_pipeline_fetch(pipeline, STK_FOREVER, outputs)))
        expect_batches(outputs, stk_pipeline_output_count(pipeline));
    else
        skip_result();
}

void build_and_run(const void *context)
{
    const recipe *r = context;
    stk_pipeline *pipeline = NULL;

    if (!SUCCEEDS(stk_pipeline_create(r->graph, &r->options, &pipeline)))
        return;
    for (int i = 0; i < r->iterations; i++)
        INSIST(stk_pipeline_schedule(pipeline));
    for (int i = 0; i < r->iterations; i++)
        fetch_one(pipeline);
    recover();
    if (SUCCEEDS(stk_pipeline_schedule(pipeline)))
        fetch_one(pipeline);
    stk_pipeline_destroy(pipeline);
}

void sweep_recipe(const char *name, recipe r)
{
    sweep(name, build_and_run, &r);
    stk_graph_destroy(r.graph);
}
