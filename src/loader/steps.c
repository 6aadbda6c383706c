/* A loader's queue of steps: planned, sent to the executor, answered, and consumed. */
#include "base/error.h"
#include "base/sized.h"
#include "loader/loader.h"
#include "os/clock.h"

/* The queue. */

static void free_step(stk_planned_step *step)
{
    if (step) {
        stk_free(step->picks);
        stk_free(step->outputs);
    }
    stk_free(step);
}

/* Makes sure that `loader->spare` has one. */
static stk_status reserve_step(stk_loader *loader)
{
    const stk_plan *plan = loader->pipeline->plan;
    stk_planned_step *step = NULL;

    if (loader->spare)
        return STK_OK;
    if (STK_NEW(step, 1) != STK_OK || STK_NEW(step->picks, plan->options.batch_size) != STK_OK ||
        STK_NEW(step->outputs, plan->output_count) != STK_OK) {
        free_step(step);
        return STK_ERROR_MEMORY;
    }
    loader->spare = step;
    return STK_OK;
}

static void push_spare(stk_loader *loader)
{
    stk_planned_step *step = loader->spare;

    loader->spare = step->next;
    step->next = NULL;
    step->request = -1;
    *(loader->first ? &loader->last->next : &loader->first) = step;
    loader->last = step;
    loader->queued++;
}

static void pop_first(stk_loader *loader)
{
    stk_planned_step *step = loader->first;

    loader->first = step->next;
    loader->queued--;
    for (int i = 0; i < loader->pipeline->plan->output_count; i++) {
        stk_batch_release(step->outputs[i]);
        step->outputs[i] = NULL;
    }
    stk_error_free(step->error);
    stk_free_failure_list(&step->unreachable);
    *step =
        (stk_planned_step){.next = loader->spare, .picks = step->picks, .outputs = step->outputs};
    loader->spare = step;
}

void stk_forget_steps(stk_loader *loader)
{
    if (stk_pipeline_is_inherited(loader->pipeline))
        return; /* A thread that stayed with the parent may have been changing them. */
    stk_pipeline_let_go(loader->pipeline, loader);
    stk_pipeline_let_go(loader->pipeline, &loader->replaying);
    while (loader->first)
        pop_first(loader);
    stk_withdraw_advice(loader);
    loader->planned = loader->consumed;
    loader->sampler.taken = 0;
    loader->sampler.is_exhausted = false;
}

void stk_free_steps(stk_loader *loader)
{
    stk_forget_steps(loader);
    for (stk_planned_step *next = NULL; loader->spare; loader->spare = next) {
        next = loader->spare->next;
        free_step(loader->spare);
    }
}

/* Planning. The loader's own order may go on into the next epoch, and a sampler's ends with it. */

static stk_status plan_step(stk_loader *loader, stk_planned_step *step)
{
    stk_position *at = &loader->planned;

    if (stk_has_sampler(&loader->options)) {
        step->start = *at;
        step->count = 0;
        STK_TRY(stk_sampler_step(&loader->sampler, &loader->order, at, step->picks, &step->count));
    } else {
        if (at->place > 0 && stk_steps_left(&loader->order, *at) == 0 &&
            stk_reads_across_epochs(loader))
            *at = (stk_position){at->epoch + 1, 0};
        step->start = *at;
        step->count = stk_order_step(&loader->order, at, step->picks);
    }
    step->end_place = at->place;
    return STK_OK;
}

/* One more than the queue takes starts as soon as there is room, and tells an epoch's end. A
 * sampler is the program's, which can see how far ahead it is asked, so that stays as it is. */
static stk_status plan_ahead(stk_loader *loader, int held)
{
    const int wanted = held + (stk_has_sampler(&loader->options)
                                   ? stk_plan_depth(loader->pipeline->plan)
                                   : stk_executor_lookahead(loader->pipeline->executor));

    while (loader->queued < wanted) {
        STK_TRY(reserve_step(loader));
        STK_TRY(plan_step(loader, loader->spare));
        if (loader->spare->count == 0)
            break;
        push_spare(loader);
    }
    return stk_advise_readers(loader);
}

/* Running. */

static stk_status request_all(stk_loader *loader)
{
    bool interrupted = false;

    STK_TRY(stk_pipeline_take_over(loader->pipeline, loader, &interrupted));
    if (interrupted)
        loader->replies = loader->requests;
    for (stk_planned_step *step = loader->first; step; step = step->next) {
        if (step->done || step->request >= loader->replies)
            continue;
        const stk_assignment samples = {step->count,
                                        step->picks,
                                        loader->order.sources,
                                        stk_loader_draw_seed(loader),
                                        .replaces = loader->options.max_errors != 0,
                                        .order_seed = loader->order.seed};
        STK_TRY(stk_executor_schedule(loader->pipeline->executor, &samples));
        step->request = loader->requests++;
    }
    return STK_OK;
}

/* A step that is run again comes back after later ones, whose results wait in the queue. */
static stk_status take_reply(stk_loader *loader, int timeout_ms)
{
    stk_planned_step *step = loader->first;
    stk_outcome outcome = {0};

    while (step->request != loader->replies)
        step = step->next;
    const stk_status status =
        stk_executor_fetch(loader->pipeline->executor, timeout_ms, step->outputs, &outcome);
    if (!outcome.fetched)
        return status;
    loader->replies++;
    const stk_status verdict = stk_review_failures(loader, step, &outcome.failures);
    step->done = status == STK_OK || verdict != STK_OK;
    if (verdict != STK_OK)
        step->error = stk_error_save(verdict);
    else if (status != STK_OK)
        stk_clear_error();
    stk_free_failures(&outcome.failures);
    return STK_OK;
}

/* The timeout is for the whole step, however often it is run again with substitutes. */
static stk_status finish_step(stk_loader *loader, const stk_planned_step *step, int timeout_ms)
{
    const int64_t start = stk_now_ns();

    STK_TRY(request_all(loader));
    for (int64_t waited_ms = 0; !step->done; waited_ms = (stk_now_ns() - start) / 1000000) {
        if (timeout_ms >= 0 && waited_ms > timeout_ms)
            return stk_fail(STK_TIMED_OUT, "the step was not ready within %d ms", timeout_ms);
        STK_TRY(take_reply(loader, timeout_ms < 0 ? -1 : timeout_ms - (int)waited_ms));
        STK_TRY(request_all(loader));
    }
    return STK_OK;
}

/* Handing over. */

static bool epoch_goes_on(const stk_loader *loader)
{
    return loader->first && loader->first->start.epoch == loader->consumed.epoch;
}

static stk_status show_step(stk_loader *loader, const stk_planned_step *step, stk_batch **outputs,
                            stk_step *shown)
{
    for (int i = 0; i < step->count; i++) {
        loader->indices[i] = step->picks[i].index;
        loader->valid[i] = step->picks[i].valid;
        loader->source_ids[i] = step->picks[i].source->id;
    }
    stk_narrow(shown, &(stk_step){0, step->count, step->start.epoch, loader->indices, loader->valid,
                                  loader->source_ids, step->picks[0].bucket});
    if (step->error)
        return stk_error_raise(step->error);
    for (int i = 0; i < loader->pipeline->plan->output_count; i++)
        outputs[i] = stk_batch_retain(step->outputs[i]);
    return STK_OK;
}

stk_status stk_loader_peek(stk_loader *loader, int timeout_ms, stk_batch **outputs, stk_step *step)
{
    STK_TRY(STK_CHECK_SIZE(stk_step, step));
    stk_narrow(step, &(stk_step){0});
    STK_TRY(stk_pipeline_check_process(loader->pipeline));
    if (loader->ended)
        return STK_OK;
    STK_TRY(plan_ahead(loader, 1));
    if (!epoch_goes_on(loader)) {
        stk_end_epoch(loader);
        return STK_OK;
    }
    STK_TRY(finish_step(loader, loader->first, timeout_ms));
    return show_step(loader, loader->first, outputs, step);
}

stk_status stk_loader_peek_ahead(stk_loader *loader, int timeout_ms, stk_batch **outputs,
                                 stk_step *step)
{
    STK_TRY(STK_CHECK_SIZE(stk_step, step));
    stk_narrow(step, &(stk_step){0});
    STK_TRY(stk_pipeline_check_process(loader->pipeline));
    if (loader->ended || !epoch_goes_on(loader))
        return STK_OK;
    STK_TRY(plan_ahead(loader, 2));
    const stk_planned_step *second = loader->first->next;
    if (!second || second->start.epoch != loader->consumed.epoch)
        return STK_OK;
    STK_TRY(finish_step(loader, second, timeout_ms));
    return second->error ? STK_OK : show_step(loader, second, outputs, step);
}

stk_status stk_loader_consume(stk_loader *loader)
{
    STK_TRY(stk_pipeline_check_process(loader->pipeline));
    if (loader->ended || !epoch_goes_on(loader) || !loader->first->done)
        return stk_fail(STK_ERROR_STATE, "there is no step to consume: none has been peeked at");
    loader->consumed.place = loader->first->end_place;
    loader->consumed_steps++;
    loader->resuming = false;
    /* Storage may be back by the next step, so what was prefetched meanwhile is run again. */
    if (loader->first->error && (loader->first->error->flags & STK_RETRYABLE))
        stk_pipeline_let_go(loader->pipeline, loader);
    stk_drop_kept_samples(loader, loader->first);
    pop_first(loader);
    if (!epoch_goes_on(loader))
        stk_end_epoch(loader);
    if (!loader->first)
        stk_withdraw_advice(loader);
    return STK_OK;
}

stk_status stk_loader_next(stk_loader *loader, int timeout_ms, stk_batch **outputs, stk_step *step)
{
    STK_TRY(STK_CHECK_SIZE(stk_step, step));
    stk_step full = {.size = sizeof full};
    const stk_status status = stk_loader_peek(loader, timeout_ms, outputs, &full);

    stk_narrow(step, &full);
    if (full.count > 0)
        STK_TRY(stk_loader_consume(loader));
    return status;
}
