/* What the loader's files share.
 *
 * loader.c       its state, and the queue of steps
 * order.c        which samples a step has
 * bad_samples.c  replacing those that fail to load
 * state.c        saving and restoring
 * replay.c       running one sample again */
#ifndef STK_LOADER_LOADER_H
#define STK_LOADER_LOADER_H

#include "exec/pipeline.h"

#include <stoker/loader.h>

/* With a sampler, `place` counts this rank's indices only. */
typedef struct stk_cursor {
    int64_t epoch, place;
} stk_cursor;

/* A step that has been planned, and not yet consumed. */
typedef struct stk_slot {
    stk_cursor start;
    int64_t end_place;
    int count;
    int64_t *indices;
    uint64_t *tickets;
    bool *valid;
    bool *was_unreadable; /* once, which may pass */

    int64_t request; /* among the loader's, or -1; under way until that has a reply */
    bool done;
    stk_status status;
    char *message;
    stk_batch **outputs;
} stk_slot;

struct stk_loader {
    stk_pipeline *pipeline;
    stk_loader_options options; /* with its defaults filled in */
    int64_t size;               /* of the data set */

    stk_cursor consumed;
    int64_t first_place; /* of this epoch: not 0 if it was resumed */
    bool resuming;       /* Nothing has been consumed since. */
    bool ended;          /* until the next epoch is begun */

    stk_cursor planned;
    bool planned_all; /* that can be, for now */
    int64_t sampled;  /* indices taken from the sampler in this epoch */
    stk_slot *slots;  /* a ring. The one before `first` was consumed last. */
    int slot_count, first, queued;
    int64_t requests, replies;

    stk_cursor replaying; /* its epoch is -1 if none is under way */

    stk_load_error *errors;
    int64_t *bad_indices; /* theirs, in rising order */
    size_t error_count, error_capacity, index_capacity;
};

/* loader.c */
void stk_forget_steps(stk_loader *loader); /* planning starts again from what was consumed */
int64_t stk_loader_draw_seed(const stk_loader *loader);

/* bad_samples.c. Gives STK_OK if the step is to be run again, with substitutes. */
stk_status stk_replace_samples(stk_loader *loader, stk_slot *slot, const stk_failures *failures);

/* order.c */
stk_status stk_plan_step(stk_loader *loader,
                         stk_slot *slot); /* leaves `count` 0 if there is none */
int64_t stk_place_of(const stk_loader *loader, int64_t epoch, int64_t index);
uint64_t stk_ticket_at(int64_t epoch, int64_t place);
int64_t stk_substitute_for(const stk_loader *loader, uint64_t ticket, int64_t index);

enum { STK_PLACE_BITS = 40, STK_MOST_EPOCHS = 1 << (64 - STK_PLACE_BITS) };

#endif
