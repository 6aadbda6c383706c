/* From the options that a program gives to those in force. */
#ifndef STK_PLAN_OPTIONS_H
#define STK_PLAN_OPTIONS_H

#include "base/limit.h"
#include "plan/plan.h"

#include <stoker/stoker.h>

/* Checks them, fills in defaults, and lets environment variables override. */
stk_status stk_resolve_options(const stk_options *given, stk_options *options);

/* Checks a pass, and copies it at the present size. */
stk_status stk_read_pass(const struct stk_stream_pass *given, struct stk_stream_pass *pass);

/* False under STOKER_OPTIMIZE=0. */
bool stk_should_optimize(void);

/* For stk_swap_thread_limits(), while a thread of the program's works for a pipeline. */
stk_limits stk_limits_of(const stk_options *options);

/* Makes the calling thread one of a pipeline's. `worker` counts from 0, and is negative for a
 * thread that mostly sleeps. */
void stk_configure_thread(const stk_plan *plan, int worker);

#endif
