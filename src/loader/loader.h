/* What the loader's files share. Which samples a step has is up to src/order.
 *
 * create.c       creating it
 * position.c     its epoch and place
 * steps.c        the queue of steps
 * readers.c      what it needs of a pipeline's readers
 * advice.c       telling them what is about to be read
 * bad_samples.c  keeping count of the samples that fail to load
 * state.c        saving and restoring
 * order_state.c  the part of that for selections, blocks and buckets
 * replay.c       running one sample again */
#ifndef STK_LOADER_LOADER_H
#define STK_LOADER_LOADER_H

#include "loader/readers.h"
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
    int64_t index;    /* among all sources */
    bool is_forgiven; /* It has loaded since. */
    bool is_excused;  /* It does not count against `max_errors`. */
} stk_bad_sample;

typedef struct stk_bad_samples {
    stk_bad_sample *all;     /* by index */
    stk_load_error *present; /* those that are not forgiven, in the order in which they failed */
    size_t count, capacity, present_count, present_capacity;
    size_t excused_count; /* of those that are present */
    const char **shards;  /* the sources of those that have STK_BAD_SHARD, each once */
    size_t shard_count, shard_capacity;
    size_t excused_shards; /* how many of the first ones are excused */
} stk_bad_samples;

typedef struct stk_source_advice {
    struct stk_announced_window *windows; /* a list, from that of what is consumed next */
} stk_source_advice;

struct stk_loader {
    stk_pipeline *pipeline;
    stk_loader_options options; /* with its defaults filled in; `order` has the present seed */
    stk_readers readers;
    stk_order order;
    stk_sampler sampler;

    stk_position consumed;
    int64_t consumed_steps;          /* of this epoch, to count those of a batch sampler */
    int64_t first_place, first_step; /* of this epoch: not 0 if it was resumed */
    bool resuming;                   /* Nothing has been consumed since. */
    bool ended;                      /* until the next epoch is begun */

    stk_position planned;
    stk_planned_step *first, *last, *spare;
    int queued;
    int64_t requests, replies;
    stk_source_advice *advice; /* for each source */
    int64_t *indices;          /* these three are what an stk_step points to */
    bool *valid;
    int32_t *source_ids;

    stk_position replaying; /* an epoch and an index; the former is -1 if none is under way */
    stk_bad_samples bad_samples;
};

/* create.c */
void stk_warn_of_full_shuffle(const stk_loader *loader);

/* position.c */
void stk_end_epoch(stk_loader *loader);
int64_t stk_loader_draw_seed(const stk_loader *loader);
/* Whether the next epoch's first samples are read ahead at the end of this one. */
bool stk_reads_across_epochs(const stk_loader *loader);

/* What a saved state sets. */
typedef struct stk_resumption {
    int64_t seed;
    stk_position at;
    bool shuffles;
    stk_blocks **blocks; /* These two are taken over, and may be NULL. */
    stk_history *history;
    int64_t steps; /* before `at` */
} stk_resumption;

void stk_loader_resume(stk_loader *loader, stk_resumption resumption);

/* advice.c */
stk_status stk_advise_readers(stk_loader *loader); /* once steps were planned or consumed */
void stk_drop_kept_samples(const stk_loader *loader, const stk_planned_step *consumed);
void stk_withdraw_advice(stk_loader *loader);

/* order_state.c. `state` is the whole state. */
json_t *stk_save_order(const stk_loader *loader, json_t *state); /* as stk_json_with() */
stk_status stk_check_saved_order(const stk_loader *loader, const json_t *state);
/* Fills in the blocks and the history. After a failure there is nothing to free. */
stk_status stk_load_order(const stk_loader *loader, const json_t *state,
                          stk_resumption *resumption);

/* steps.c */
void stk_forget_steps(stk_loader *loader); /* planning starts again from what was consumed */
void stk_free_steps(stk_loader *loader);

/* bad_samples.c. Takes what a run of the step reported, and may take its errors over. Gives STK_OK
 * if the step is whole, or is to be run again with the substitutes that it now has. */
stk_status stk_review_failures(stk_loader *loader, stk_planned_step *step, stk_failures *failures);
void stk_free_bad_samples(const stk_bad_samples *bad);

#endif
