/* A trial: a small graph, and a batch for each of its sources, drawn from the fuzzer's bytes. */
#ifndef STK_TESTS_FUZZ_TRIAL_H
#define STK_TESTS_FUZZ_TRIAL_H

#include "dice.h"
#include "recipes.h"

#include <stoker/stoker.h>

enum { MAX_BATCH = 3, MAX_FEEDS = 64, MAX_BLOCKS = 4096, LETTERS = 'Z' + 1 };

typedef struct trial {
    dice dice;
    int batch_size;
    bool on_gpu, has_cut_file, has_constant;
    int64_t extents[MAX_BATCH][LETTERS]; /* of each sample, by the letters of a recipe's forms */

    stk_graph *graph;
    const stk_op *subject;
    int node_count; /* without the sources */
    stk_feed feeds[MAX_FEEDS];
    int feed_count;

    void *blocks[MAX_BLOCKS]; /* the memory behind all of it */
    int block_count;
} trial;

/* trial.c. It is to be cleared even if the graph refuses a node. */
stk_status draw_trial(trial *t, const uint8_t *bytes, size_t size);
void clear_trial(trial *t);
void *take(trial *t, size_t bytes); /* cleared */

/* A trial's first four bytes choose its subject. These choose `op`, whatever others there are. */
uint32_t key_of(const stk_op *op);

/* values.c. `param` is NULL for an input. */
void draw_extents(trial *t);
char *draw_form(trial *t, const char *forms); /* one of the alternatives between bars */
/* A tensor for each sample, all of one type, rank and layout. */
stk_tensor *draw_batch(trial *t, const recipe *r, const stk_param *param, const stk_tensor *first);
stk_strings draw_strings(trial *t, const recipe *r);

#endif
