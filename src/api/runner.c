#include "api/plugins.h"
#include "api/storages.h"
#include "base/sized.h"
#include "exec/sample_plan.h"
#include "plan/options.h"

/* Enough for the largest photos. Giving back more would cost page faults in every sample. */
enum { MAX_IDLE_BYTES = 1 << 26 };

struct stk_runner {
    stk_options options;
    stk_option_texts option_texts;
    stk_thread_context context;
    stk_sample_plan **plans;
    int plan_count;
    size_t plan_capacity;
};

static stk_status set_up(stk_runner *runner, const stk_options *given)
{
    stk_options options = {.size = sizeof options};

    if (given) {
        STK_TRY(STK_CHECK_SIZE(stk_options, given));
        stk_widen(&options, sizeof options, given);
    }
    options.batch_size = options.num_threads = 1;
    options.stream_pass_count = 0;
    options.profile = NULL;
    options.set_affinity = false;
    STK_TRY(stk_load_plugin_path());
    STK_TRY(stk_resolve_options(&options, &runner->options));
    STK_TRY(stk_copy_option_texts(&runner->options, &runner->option_texts));
    return stk_context_init(&runner->context, &runner->options);
}

stk_status stk_runner_create(const stk_options *options, stk_runner **made)
{
    stk_runner *runner = NULL;

    STK_TRY(STK_NEW(runner, 1));
    const stk_status status = set_up(runner, options);
    if (status == STK_OK)
        *made = runner;
    else
        stk_runner_destroy(runner);
    return status;
}

void stk_runner_destroy(stk_runner *runner)
{
    if (!runner)
        return;
    for (int i = 0; i < runner->plan_count; i++)
        stk_sample_plan_destroy(runner->plans[i]);
    stk_context_destroy(&runner->context);
    stk_free_option_texts(&runner->option_texts);
    stk_free(runner->plans);
    stk_free(runner);
}

stk_status stk_runner_add(stk_runner *runner, const stk_graph *graph, int *number)
{
    stk_plan *plan = NULL;

    STK_TRY(stk_reserve(&runner->plans, &runner->plan_capacity, (size_t)runner->plan_count + 1,
                        sizeof(void *)));
    const stk_limits outer = stk_swap_thread_limits(stk_limits_of(&runner->options));
    const stk_status status =
        stk_plan_create(graph, &runner->options, stk_should_optimize(), stk_find_storage, &plan);
    stk_swap_thread_limits(outer);
    STK_TRY(status);
    STK_TRY(stk_sample_plan_create(plan, &runner->context, &runner->plans[runner->plan_count]));
    *number = runner->plan_count++;
    return STK_OK;
}

stk_status stk_runner_run(stk_runner *runner, const stk_sample_call *given)
{
    stk_sample_call call;

    STK_TRY(STK_CHECK_SIZE(stk_sample_call, given));
    stk_widen(&call, sizeof call, given);
    if (call.plan < 0 || call.plan >= runner->plan_count)
        return stk_fail(STK_ERROR_INDEX, "there is no plan %d", call.plan);
    const stk_limits outer = stk_swap_thread_limits(stk_limits_of(&runner->options));
    const stk_status status = stk_sample_plan_run(runner->plans[call.plan], &call);
    stk_swap_thread_limits(outer);
    stk_pool_trim(runner->context.pool, MAX_IDLE_BYTES);
    return status;
}
