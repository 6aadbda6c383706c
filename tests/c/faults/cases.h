/* A use of each operator, and small graphs that are made of them. */
#ifndef STK_TESTS_CASES_H
#define STK_TESTS_CASES_H

#include "testing.h"

#include <stoker/stoker.h>

/* The text is JSON, as in a saved pipeline, with ' for ". "$image" is output 0 of the ingredient of
 * that name, and "$coco.2" its output 2. */
typedef struct use {
    const char *op, *inputs, *args;
} use;

typedef struct ingredient {
    const char *name;
    use use;
} ingredient;

/* Each ends with zeros. */
extern const ingredient ingredients[];
extern const use computing_uses[], reading_uses[];

bool has_kernels(const use *one);

/* The saved form of a graph with these uses and their ingredients, valid until the next call. If it
 * is to be `on_gpu`, every node is that can be. */
const char *write_case(const use *uses, int count, bool on_gpu);
/* That graph, with all of the uses' outputs. */
stk_graph *make_case(const use *uses, int count, bool on_gpu);

#endif
