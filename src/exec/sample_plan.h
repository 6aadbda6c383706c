/* A plan that takes one sample at a time through its nodes, on the calling thread. */
#ifndef STK_EXEC_SAMPLE_PLAN_H
#define STK_EXEC_SAMPLE_PLAN_H

#include "plan/plan.h"

#include <stoker/runner.h>

typedef struct stk_sample_plan stk_sample_plan;

/* Takes the plan over, even if it fails. The context outlives the result. */
stk_status stk_sample_plan_create(stk_plan *plan, stk_thread_context *context,
                                  stk_sample_plan **made);
void stk_sample_plan_destroy(stk_sample_plan *self);

stk_status stk_sample_plan_run(stk_sample_plan *self, const stk_sample_call *call);

#endif
