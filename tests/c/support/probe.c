#include "probe.h"

#include <unistd.h>

typedef struct {
    void *probe;
} probe_args;

static const stk_param params[] = {
    STK_PARAM(POINTER, probe_args, probe, .required = true),
    {0},
};

static void watch(probe *state, uint64_t ticket)
{
    const int inside = ++state->inside;

    if (inside > state->most_inside)
        state->most_inside = inside;
    if ((uint64_t)state->samples++ != ticket)
        state->out_of_order = true;
    for (int waited_ms = 0; state->hold && !state->hold() && !state->gave_up; waited_ms++) {
        usleep(1000);
        if (waited_ms == 5000)
            state->gave_up = true;
    }
    state->inside--;
}

static stk_status run(stk_workspace *ws)
{
    probe *state = ((const probe_args *)stk_args(ws))->probe;
    const uint64_t ticket = stk_ticket(ws);
    const int64_t length = state->ragged ? (int64_t)(ticket % 5) + 1 : 1;
    const int64_t before = stk_input_count(ws) ? *(const int64_t *)stk_input(ws, 0)->data : 0;

    watch(state, ticket);
    if (state->fail_every && ticket % state->fail_every == 0)
        return stk_fail(STK_ERROR_DATA, "ticket %d is bad", (int)ticket);
    const stk_tensor *out = stk_shape_output(ws, 0, STK_INT64, 1, &length);
    STK_TRY(stk_allocate_output(ws, 0));
    for (int64_t i = 0; i < length; i++)
        ((int64_t *)out->data)[i] = before + (int64_t)ticket;
    return STK_OK;
}

static stk_status run_batch(stk_workspace *ws)
{
    for (int i = 0; i < stk_sample_count(ws); i++) {
        STK_TRY(stk_select_sample(ws, i));
        STK_TRY(run(ws));
    }
    return STK_OK;
}

#define PROBE(...)                                                                                 \
    {                                                                                              \
        .size = sizeof(stk_op), .name = "probe", .max_inputs = 1, .outputs = 1, .params = params,  \
        .args_size = sizeof(probe_args), __VA_ARGS__                                               \
    }

static const stk_op kinds[] = {
    [PER_SAMPLE] = PROBE(.traits = STK_OP_IMPURE, .run = run),
    [SERIAL] = PROBE(.traits = STK_OP_IMPURE | STK_OP_SERIAL, .run = run),
    [READER] = PROBE(.traits = STK_OP_IMPURE | STK_OP_LOADS | STK_OP_WAITS, .run = run),
    [JOIN] = PROBE(.traits = STK_OP_IMPURE, .run_batch = run_batch),
};

stk_port add_probe(stk_graph *graph, probe_kind kind, stk_port input, probe *state)
{
    return add_custom(graph, &kinds[kind], input,
                      STK_ARGS({.name = "probe", .kind = STK_ARG_POINTER, .pointer = state}));
}
