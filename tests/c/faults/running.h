/* The scenario that most sweeps play: build a pipeline, and fetch a few batches. */
#ifndef STK_TESTS_RUNNING_H
#define STK_TESTS_RUNNING_H

#include "cases.h"
#include "sweep.h"

enum { MOST_OUTPUTS = 32 };

typedef struct recipe {
    stk_graph *graph;
    stk_options options;
    int iterations; /* under faults, all asked for at once; one more follows without */
} recipe;

/* Batches of two, one worker and one iteration. */
recipe plain_recipe(stk_graph *graph);

/* Takes the oldest iteration as the next result, unless it failed. */
void fetch_one(stk_pipeline *pipeline);

scenario build_and_run;
/* Sweeps that, and destroys the graph. */
void sweep_recipe(const char *name, recipe r);

#endif
