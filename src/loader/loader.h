/* What the loader's files share. Which samples a step has is up to src/order.
 *
 * loader.c       creating it, and its position
 * steps.c        the queue of steps
 * readers.c      what it needs of a pipeline's readers
 * bad_samples.c  keeping count of the samples that fail to load
 * state.c        saving and restoring
 * replay.c       running one sample again */
#ifndef STK_LOADER_LOADER_H
#define STK_LOADER_LOADER_H

#include "exec/pipeline.h"
#include "order/sampler.h"

/* A step that has been planned, and not yet consumed. */
typedef struct stk_planned_step {
    struct stk_planned_step *next;
    stk_position start;
    int64_t end_place;
    int count;
    stk_pick *picks;
    /* Reads that storage has given up on. They count as bad samples only if the step succeeds. */
    stk_failure_list unreachable;

    int64_t request; /* among the loader's, or -1; under way until that has a reply */
    bool done;
    const stk_error *error;
    stk_batch **outputs;
} stk_planned_step;

typedef struct stk_bad_sample {
    stk_load_error error;
    bool is_forgiven; /* It has loaded since. */
} stk_bad_sample;

typedef struct stk_bad_samples {
    stk_bad_sample *all;     /* by index */
    stk_load_error *present; /* those that are not forgiven, in the order in which they failed */
    size_t count, capacity, present_count, present_capacity;
} stk_bad_samples;

struct stk_loader {
    stk_pipeline *pipeline;
    stk_loader_options options; /* with its defaults filled in; `order` has the present seed */
    int64_t length;             /* of its one source */
    stk_order order;
    stk_sampler sampler;

    stk_position consumed;
    int64_t first_place; /* of this epoch: not 0 if it was resumed */
    bool resuming;       /* Nothing has been consumed since. */
    bool ended;          /* until the next epoch is begun */

    stk_position planned;
    stk_planned_step *first, *last, *spare;
    int queued;
    int64_t requests, replies;
    int64_t *indices; /* these two are what an stk_step points to */
    bool *valid;

    stk_position replaying; /* its epoch is -1 if none is under way */
    stk_bad_samples bad_samples;
};

/* loader.c */
void stk_end_epoch(stk_loader *loader);
int64_t stk_loader_draw_seed(const stk_loader *loader);

/* steps.c */
void stk_forget_steps(stk_loader *loader); /* planning starts again from what was consumed */
void stk_free_steps(stk_loader *loader);

/* bad_samples.c. Takes what a run of the step reported, and may take its errors over. Gives STK_OK
 * if the step is whole, or is to be run again with the substitutes that it now has. */
stk_status stk_review_failures(stk_loader *loader, stk_planned_step *step, stk_failures *failures);
void stk_free_bad_samples(const stk_bad_samples *bad);

#endif
