/* Adding calls to the plan, each on its device, and with the transfers that it needs. */
#ifndef STK_PLAN_PLACING_H
#define STK_PLAN_PLACING_H

#include "plan/plan.h"

typedef struct stk_placed_port {
    int value;
    bool on_gpu; /* as the user sees it; the value may have yet to be taken there */
} stk_placed_port;

typedef struct stk_placement {
    stk_call *call;
    stk_backend device;
    int *inputs; /* values, which are changed to those on the device that reads them */
    const char *name, *suffix;
    int graph_id;
    uint64_t random_place;
} stk_placement;

/* Gives a port for each output. */
stk_status stk_place_call(stk_plan *plan, const stk_placement *placement, stk_placed_port *ports);
/* Changes the value to its twin on the other device, if need be. */
stk_status stk_value_on(stk_plan *plan, bool gpu, int *value);

/* From stages.c; see media/stages.h. `head` has been placed on the CPU, and `clip` is its output 0.
 * With a `picker`, which has yet to be placed, the ports are its outputs, and otherwise the head's
 * first. */
stk_status stk_place_stages(stk_plan *plan, const stk_placement *head, int clip,
                            stk_placement *picker, stk_placed_port *ports);
/* From there too: adds the node of the operator's `outline`. */
stk_status stk_place_outline(stk_plan *plan, const stk_placement *head, stk_placed_port *ports);

#endif
