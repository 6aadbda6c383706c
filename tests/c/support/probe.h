/* An operator that tells what the executor does. Each sample is `length` copies of its ticket, plus
 * the first element of the input if there is one. */
#ifndef STK_TESTS_PROBE_H
#define STK_TESTS_PROBE_H

#include "pipelines.h"

#include <stdatomic.h>

typedef struct probe {
    bool ragged;         /* the length is the ticket modulo 5, plus 1; otherwise it is 1 */
    uint64_t fail_every; /* unless 0, fails on the tickets that are multiples of it */
    bool (*hold)(void);  /* a sample waits until this is true, or five seconds have passed */

    atomic_int samples;
    atomic_int inside, most_inside;
    atomic_bool out_of_order, gave_up;
} probe;

typedef enum probe_kind { PER_SAMPLE, SERIAL, JOIN, READER } probe_kind;

stk_port add_probe(stk_graph *graph, probe_kind kind, stk_port input, probe *state);

#endif
