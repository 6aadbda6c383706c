#include "loader/loader.h"

#include "base/error.h"
#include "base/sized.h"
#include "os/clock.h"

#include <inttypes.h>

static stk_status check_reader(stk_loader *loader, const stk_plan_node *node, bool *shuffles)
{
    stk_reader_info info;

    if (stk_node_has(node, STK_OP_FED))
        return stk_fail(STK_ERROR_ARGUMENT, "a loader cannot tell an external source which samples "
                                            "to give; use readers.indexed");
    if (!stk_describe_reader(node, &info))
        return STK_OK;
    if (info.num_shards > 1 || info.pad_last_batch)
        return stk_fail(STK_ERROR_ARGUMENT, "the loader shards and pads, so its reader must not; "
                                            "leave out num_shards, shard_id and pad_last_batch");
    if (loader->size && info.epoch_size != loader->size)
        return stk_fail(STK_ERROR_ARGUMENT,
                        "it has %" PRId64 " samples and an earlier reader has %" PRId64
                        ", so they cannot be read in step",
                        info.epoch_size, loader->size);
    loader->size = info.epoch_size;
    *shuffles |= info.shuffles;
    return STK_OK;
}

static stk_status check_options(const stk_loader_options *options)
{
    if ((unsigned)options->shuffle > STK_IN_ORDER ||
        (unsigned)options->last_batch > STK_LAST_BATCH_DROP)
        return stk_fail(STK_ERROR_ARGUMENT, "shuffle or last_batch is out of range");
    if (options->seed < 0)
        return stk_fail(STK_ERROR_ARGUMENT,
                        "a loader's seed must not be negative: all ranks need the same order");
    if (options->world_size < 0 || options->rank < 0 ||
        options->rank >= STK_MAX(options->world_size, 1))
        return stk_fail(STK_ERROR_ARGUMENT, "there is no rank %d in a world of %d", options->rank,
                        options->world_size);
    if (options->sampler && options->shuffle == STK_SHUFFLE)
        return stk_fail(STK_ERROR_ARGUMENT,
                        "a sampler sets the order, so it cannot be shuffled as well");
    return STK_OK;
}

static stk_status make_slots(stk_loader *loader)
{
    const stk_plan *plan = loader->pipeline->plan;
    /* One more than the queue takes starts as soon as there is room, and tells an epoch's end. */
    const int count = stk_plan_depth(plan) + 2;

    STK_TRY(STK_NEW(loader->slots, count));
    loader->slot_count = count;
    for (stk_slot *slot = loader->slots; slot < loader->slots + count; slot++) {
        STK_TRY(STK_NEW(slot->indices, plan->options.batch_size));
        STK_TRY(STK_NEW(slot->tickets, plan->options.batch_size));
        STK_TRY(STK_NEW(slot->valid, plan->options.batch_size));
        STK_TRY(STK_NEW(slot->was_unreadable, plan->options.batch_size));
        STK_TRY(STK_NEW(slot->outputs, plan->output_count));
    }
    return STK_OK;
}

static stk_status set_up(stk_loader *loader)
{
    const stk_plan *plan = loader->pipeline->plan;
    stk_loader_options *options = &loader->options;
    bool shuffles = false;

    for (const stk_plan_node *node = plan->nodes; node < plan->nodes + plan->node_count; node++)
        if (node->live)
            STK_TRY(
                stk_error_in_node(check_reader(loader, node, &shuffles), &node->instance, NULL));
    if (loader->size == 0)
        return stk_fail(STK_ERROR_ARGUMENT, "a loader needs a pipeline that has a reader");
    if (options->shuffle == STK_SHUFFLE_AS_READER)
        options->shuffle = shuffles && !options->sampler ? STK_SHUFFLE : STK_IN_ORDER;
    options->world_size = STK_MAX(options->world_size, 1);
    if (options->max_errors < 0)
        options->max_errors = STK_MAX(loader->size / 100, 10);
    return make_slots(loader);
}

stk_status stk_loader_create(stk_pipeline *pipeline, const stk_loader_options *given,
                             stk_loader **made)
{
    stk_loader_options options;
    stk_loader *loader = NULL;

    STK_TRY(STK_CHECK_SIZE(stk_loader_options, given));
    stk_widen(&options, sizeof options, given);
    STK_TRY(check_options(&options));
    STK_TRY(stk_pipeline_check_process(pipeline));
    STK_TRY(STK_NEW(loader, 1));
    *loader = (stk_loader){.pipeline = pipeline, .options = options, .replaying.epoch = -1};
    const stk_status status = set_up(loader);
    if (status != STK_OK) {
        stk_loader_destroy(loader);
        return status;
    }
    *made = loader;
    return STK_OK;
}

static void clear_result(const stk_loader *loader, stk_slot *slot)
{
    for (int i = 0; slot->outputs && i < loader->pipeline->plan->output_count; i++) {
        stk_batch_release(slot->outputs[i]);
        slot->outputs[i] = NULL;
    }
    stk_free(slot->message);
    slot->message = NULL;
    for (int i = 0; i < slot->count; i++)
        slot->was_unreadable[i] = false;
    slot->done = false;
    slot->request = -1;
}

static stk_slot *slot_at(const stk_loader *loader, int position)
{
    return &loader->slots[(loader->first + position) % loader->slot_count];
}

static void drop_requests(stk_loader *loader)
{
    stk_pipeline_let_go(loader->pipeline, loader);
    stk_pipeline_let_go(loader->pipeline, &loader->replaying);
}

void stk_forget_steps(stk_loader *loader)
{
    if (stk_pipeline_is_inherited(loader->pipeline))
        return; /* A thread that stayed with the parent may have been changing them. */
    drop_requests(loader);
    for (; loader->queued > 0; loader->queued--)
        clear_result(loader, slot_at(loader, loader->queued - 1));
    loader->planned = loader->consumed;
    loader->planned_all = false;
    loader->sampled = 0;
}

void stk_loader_destroy(stk_loader *loader)
{
    if (!loader || stk_pipeline_is_inherited(loader->pipeline))
        return;
    stk_forget_steps(loader);
    for (int i = 0; i < loader->slot_count; i++) {
        stk_free(loader->slots[i].indices);
        stk_free(loader->slots[i].tickets);
        stk_free(loader->slots[i].valid);
        stk_free(loader->slots[i].was_unreadable);
        stk_free(loader->slots[i].outputs);
    }
    for (size_t i = 0; i < loader->error_count; i++) {
        stk_free(loader->errors[i].source);
        stk_free(loader->errors[i].message);
    }
    stk_free(loader->errors);
    stk_free(loader->bad_indices);
    stk_free(loader->slots);
    stk_free(loader);
}

int64_t stk_loader_epoch(const stk_loader *loader)
{
    return loader->consumed.epoch;
}

int64_t stk_loader_draw_seed(const stk_loader *loader)
{
    return loader->pipeline->has_seed ? loader->pipeline->plan->options.seed : loader->options.seed;
}

static void end_epoch(stk_loader *loader)
{
    loader->consumed = (stk_cursor){loader->consumed.epoch + 1, 0};
    loader->first_place = 0;
    loader->resuming = false;
    loader->ended = true;
}

void stk_loader_begin(stk_loader *loader)
{
    if (loader->consumed.place > 0 && !loader->resuming)
        end_epoch(loader);
    loader->ended = false;

    const stk_cursor *ahead = &slot_at(loader, 0)->start;
    if (loader->options.sampler || !loader->queued || ahead->epoch != loader->consumed.epoch ||
        ahead->place != loader->consumed.place)
        stk_forget_steps(loader);
}

static stk_status request_all(stk_loader *loader)
{
    bool interrupted = false;

    STK_TRY(stk_pipeline_take_over(loader->pipeline, loader, &interrupted));
    if (interrupted)
        loader->replies = loader->requests;
    for (int i = 0; i < loader->queued; i++) {
        stk_slot *slot = slot_at(loader, i);
        if (slot->done || slot->request >= loader->replies)
            continue;
        const stk_assignment samples = {slot->count, slot->indices, slot->tickets,
                                        stk_loader_draw_seed(loader),
                                        .finds_bad_samples = loader->options.max_errors != 0};
        STK_TRY(stk_executor_schedule(loader->pipeline->executor, &samples));
        slot->request = loader->requests++;
    }
    return STK_OK;
}

static stk_status plan_ahead(stk_loader *loader)
{
    while (loader->queued < loader->slot_count - 1 && !loader->planned_all) {
        stk_slot *slot = slot_at(loader, loader->queued);
        clear_result(loader, slot);
        STK_TRY(stk_plan_step(loader, slot));
        loader->queued += slot->count > 0;
    }
    return STK_OK;
}

/* A step that is run again comes back after later ones, whose results wait in their slots. */
static stk_status take_reply(stk_loader *loader, int timeout_ms)
{
    stk_outcome outcome = {0};
    int position = 0;

    while (slot_at(loader, position)->request != loader->replies)
        position++;
    stk_slot *slot = slot_at(loader, position);
    const stk_status status =
        stk_executor_fetch(loader->pipeline->executor, timeout_ms, slot->outputs, &outcome);
    if (!outcome.fetched)
        return status;
    loader->replies++;
    slot->status = status == STK_OK ? STK_OK : stk_replace_samples(loader, slot, &outcome.failures);
    slot->done = status == STK_OK || slot->status != STK_OK;
    if (slot->status != STK_OK && !(slot->message = stk_strdup(stk_last_error())))
        slot->status = STK_ERROR_MEMORY;
    stk_free_failures(&outcome.failures);
    return STK_OK;
}

/* The timeout is for the whole step, however often it is run again with substitutes. */
static stk_status finish_first(stk_loader *loader, int timeout_ms)
{
    const int64_t start = stk_now_ns();

    STK_TRY(request_all(loader));
    for (int64_t waited_ms = 0; !slot_at(loader, 0)->done;
         waited_ms = (stk_now_ns() - start) / 1000000) {
        if (timeout_ms >= 0 && waited_ms > timeout_ms)
            return stk_fail(STK_TIMED_OUT, "the step was not ready within %d ms", timeout_ms);
        STK_TRY(take_reply(loader, timeout_ms < 0 ? -1 : timeout_ms - (int)waited_ms));
        STK_TRY(request_all(loader));
    }
    return STK_OK;
}

static bool epoch_goes_on(const stk_loader *loader)
{
    return loader->queued > 0 && slot_at(loader, 0)->start.epoch == loader->consumed.epoch;
}

static stk_status consume(stk_loader *loader, stk_batch **outputs, stk_step *step)
{
    stk_slot *slot = slot_at(loader, 0);
    const stk_status status = slot->status;

    loader->first = (loader->first + 1) % loader->slot_count;
    loader->queued--;
    loader->consumed.place = slot->end_place;
    loader->resuming = false;
    if (!epoch_goes_on(loader))
        end_epoch(loader);
    stk_narrow(step, &(stk_step){0, slot->count, slot->start.epoch, slot->indices, slot->valid});
    for (int i = 0; status == STK_OK && i < loader->pipeline->plan->output_count; i++)
        outputs[i] = stk_batch_retain(slot->outputs[i]);
    if (status != STK_OK)
        stk_fail(status, "%s", slot->message ? slot->message : "out of memory");
    clear_result(loader, slot);
    return status;
}

stk_status stk_loader_next(stk_loader *loader, int timeout_ms, stk_batch **outputs, stk_step *step)
{
    STK_TRY(STK_CHECK_SIZE(stk_step, step));
    stk_narrow(step, &(stk_step){0});
    STK_TRY(stk_pipeline_check_process(loader->pipeline));
    if (loader->ended)
        return STK_OK;
    STK_TRY(plan_ahead(loader));
    if (!epoch_goes_on(loader)) {
        end_epoch(loader);
        return STK_OK;
    }
    STK_TRY(finish_first(loader, timeout_ms));
    return consume(loader, outputs, step);
}
