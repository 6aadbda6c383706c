/* Runs a scenario with no fault, and then once for each call in it that can fail. Each run must
 * give an error that fits the fault or the first run's results, and leave nothing behind. */
#ifndef STK_TESTS_SWEEP_H
#define STK_TESTS_SWEEP_H

#include "inject.h"
#include "testing.h"

#include <stoker/stoker.h>

typedef void scenario(const void *context);

/* Of calls that have the same stack, a test fails only the first few, unless
 * STOKER_TEST_ALL_FAULTS is set. STOKER_TEST_FAULTS=WORD takes only the scenarios that have that
 * word in their names. */
void sweep(const char *name, scenario *run, const void *context);

int64_t calls_without_faults(fault_kind kind); /* in the last sweep */

/* Ends a test: it fails if a run went wrong, or if a kind of fault in `kinds` never struck. */
#define KIND(kind) (1U << (kind))
#define ALL_KINDS (KIND(FAULT_KINDS) - 1)
void conclude(unsigned kinds);

/* For scenarios. They take no memory themselves, and never leave by an assertion. */

/* Whether the call succeeded. If not, the fault must account for its status and its message. */
#define SUCCEEDS(call) (forget_message(), judge((call), #call))

/* The same, but after a failure the faults end and the call is made again, when it must succeed:
 * so a failure that has changed something shows in the later results. */
#define INSIST(call) as_result(SUCCEEDS(call) || (stop_faults(), judge_retry((call), #call)))

/* Whether this run's faults are of that kind and last. If so, the scenario is to return. */
bool is_excused_from_lasting(fault_kind kind);

/* Ends the faults. No call may fail from here on. */
void recover(void);
void require(bool condition, const char *format, ...) STK_PRINTF(2, 3);

/* Results are numbered in turn, and compared with those of the run with no fault. */
void expect_number(uint64_t result);
void expect_text(char *text);                        /* and frees it */
void expect_batches(stk_batch **batches, int count); /* and releases them */
void skip_result(void);

void forget_message(void);
bool judge(stk_status status, const char *call);
bool judge_retry(stk_status status, const char *call);

/* So that compilers do not mind if the result is not used. */
static inline bool as_result(bool value)
{
    return value;
}

#endif
