#include "loader/loader.h"

#include "base/error.h"
#include "base/sized.h"

#include <inttypes.h>

enum { EXCUSED_SHARDS = 10, LONG_EPOCH = 20 /* times what is read ahead */ };

static bool asks_to_shuffle(const stk_loader_options *options)
{
    return options->shuffle == STK_SHUFFLE || options->shuffle == STK_SHUFFLE_BLOCKS;
}

static stk_status check_options(const stk_loader_options *options)
{
    if ((unsigned)options->shuffle > STK_SHUFFLE_BLOCKS ||
        (unsigned)options->last_batch > STK_LAST_BATCH_DROP)
        return stk_fail(STK_ERROR_ARGUMENT, "shuffle or last_batch is out of range");
    if (options->seed < 0)
        return stk_fail(STK_ERROR_ARGUMENT,
                        "a loader's seed must not be negative: all ranks need the same order");
    if (options->world_size < 0 || options->rank < 0 ||
        options->rank >= STK_MAX(options->world_size, 1))
        return stk_fail(STK_ERROR_ARGUMENT, "there is no rank %d in a world of %d", options->rank,
                        options->world_size);
    if (options->sampler && options->batch_sampler)
        return stk_fail(STK_ERROR_ARGUMENT, "give a sampler or a batch sampler, not both");
    if (stk_has_sampler(options) && asks_to_shuffle(options))
        return stk_fail(STK_ERROR_ARGUMENT,
                        "a sampler sets the order, so it cannot be shuffled as well");
    return STK_OK;
}

static void warn_of_unused_seed(const stk_loader *loader)
{
    const stk_readers *readers = &loader->readers;
    const stk_pipeline *pipeline = loader->pipeline;
    const char *advice = "does not set a Loader's order, which is the same in every run unless you "
                         "pass Loader(seed=...)";

    if (!loader->order.shuffles || !loader->options.seed_is_default)
        return;
    if (readers->seeded)
        stk_warn_pipeline(&pipeline->plan->options, "the seed of the reader '%s' %s",
                          readers->seeded->name, advice);
    else if (pipeline->has_seed)
        stk_warn_pipeline(&pipeline->plan->options, "the pipeline's seed %s", advice);
}

static void warn_of_full_shuffle(const stk_loader *loader)
{
    if (loader->order.shuffles && !loader->order.blocks && loader->readers.needs_blocks)
        stk_suggest_blocks(loader->pipeline->plan, loader->readers.needs_blocks);
}

static stk_status set_up_blocks(stk_loader *loader)
{
    const stk_readers *readers = &loader->readers;

    if (loader->options.shuffle != STK_SHUFFLE_BLOCKS || !readers->blocks.block_end)
        return STK_OK;
    const stk_block_shape shape =
        stk_choose_block_shape(&readers->block_info, stk_count_blocks(&readers->blocks, 0));
    return stk_blocks_create(readers->blocks, shape, &loader->order.blocks);
}

static stk_status set_up(stk_loader *loader)
{
    const stk_plan *plan = loader->pipeline->plan;
    stk_loader_options *options = &loader->options;

    STK_TRY(stk_describe_readers(plan, &loader->readers));
    const bool follows_readers =
        options->shuffle == STK_SHUFFLE_AS_READER && !stk_has_sampler(options);
    loader->order = (stk_order){.lengths = &loader->readers.length,
                                .source_count = 1,
                                .shuffles = follows_readers ? loader->readers.shuffles
                                                            : asks_to_shuffle(options),
                                .seed = options->seed,
                                .rank = options->rank,
                                .world_size = STK_MAX(options->world_size, 1),
                                .batch_size = plan->options.batch_size,
                                .last_batch = options->last_batch};
    STK_TRY(set_up_blocks(loader));
    if (options->max_errors < 0) {
        options->max_errors = STK_MAX(loader->readers.length / 100, 10);
        loader->bad_samples.excused_shards = EXCUSED_SHARDS;
    }
    loader->sampler.options = options;
    STK_TRY(STK_NEW(loader->sampler.indices, plan->options.batch_size));
    STK_TRY(STK_NEW(loader->indices, plan->options.batch_size));
    STK_TRY(STK_NEW(loader->valid, plan->options.batch_size));
    warn_of_unused_seed(loader);
    warn_of_full_shuffle(loader);
    return STK_OK;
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

void stk_loader_destroy(stk_loader *loader)
{
    if (!loader || stk_pipeline_is_inherited(loader->pipeline))
        return;
    stk_free_steps(loader);
    stk_blocks_destroy(loader->order.blocks);
    stk_free_bad_samples(&loader->bad_samples);
    stk_free(loader->sampler.indices);
    stk_free(loader->indices);
    stk_free(loader->valid);
    stk_free(loader);
}

int64_t stk_loader_draw_seed(const stk_loader *loader)
{
    return loader->pipeline->has_seed ? loader->pipeline->plan->options.seed : loader->order.seed;
}

/* After the last epoch that is wasted, which matters if it is fetched and the epochs are short. */
bool stk_reads_across_epochs(const stk_loader *loader)
{
    const stk_readers *readers = &loader->readers;
    const double own_bytes =
        (double)readers->length * (double)readers->sample_bytes / loader->order.world_size;

    return !readers->needs_blocks ||
           own_bytes > LONG_EPOCH * (double)loader->pipeline->plan->options.read_ahead_bytes;
}

/* The position. */

int64_t stk_loader_epoch(const stk_loader *loader)
{
    return loader->consumed.epoch;
}

int64_t stk_loader_steps(const stk_loader *loader, int64_t sampler_length)
{
    if (stk_has_sampler(&loader->options))
        return stk_count_sampled_steps(&loader->order, sampler_length - loader->first_place);
    return stk_count_steps(&loader->order, loader->readers.length - loader->first_place);
}

void stk_end_epoch(stk_loader *loader)
{
    loader->consumed = (stk_position){loader->consumed.epoch + 1, 0};
    loader->first_place = 0;
    loader->resuming = false;
    loader->ended = true;
}

/* Keeps what was prefetched, if it is what comes next. */
static void keep_steps_that_follow(stk_loader *loader)
{
    const stk_planned_step *ahead = loader->first;

    if (stk_has_sampler(&loader->options) || !ahead ||
        ahead->start.epoch != loader->consumed.epoch ||
        ahead->start.place != loader->consumed.place)
        stk_forget_steps(loader);
}

void stk_loader_begin(stk_loader *loader)
{
    if (loader->consumed.place > 0 && !loader->resuming)
        stk_end_epoch(loader);
    loader->ended = false;
    keep_steps_that_follow(loader);
}

static stk_status check_epoch(int64_t epoch)
{
    if (epoch >= 0 && epoch < STK_MAX_EPOCHS)
        return STK_OK;
    return stk_fail(STK_ERROR_ARGUMENT, "an epoch must be from 0 to %d, not %" PRId64,
                    STK_MAX_EPOCHS - 1, epoch);
}

static void move_to(stk_loader *loader, stk_position at)
{
    loader->consumed = at;
    loader->first_place = at.place;
    loader->resuming = loader->ended = true;
}

stk_status stk_loader_set_epoch(stk_loader *loader, int64_t epoch)
{
    if (loader->resuming && epoch == loader->consumed.epoch)
        return STK_OK;
    STK_TRY(check_epoch(epoch));
    move_to(loader, (stk_position){epoch, 0});
    if (loader->order.blocks)
        loader->order.blocks->cut_count = 0;
    keep_steps_that_follow(loader);
    return STK_OK;
}

void stk_loader_reorder(stk_loader *loader, int64_t seed, stk_position at, bool shuffles,
                        stk_blocks *blocks)
{
    const bool changes = shuffles != loader->order.shuffles || !blocks != !loader->order.blocks;

    move_to(loader, at);
    stk_forget_steps(loader);
    if (blocks != loader->order.blocks)
        stk_blocks_destroy(loader->order.blocks);
    loader->order.blocks = blocks;
    loader->order.shuffles = shuffles;
    loader->order.seed = seed;
    if (changes)
        warn_of_full_shuffle(loader);
}

stk_status stk_loader_seek(stk_loader *loader, int64_t seed, int64_t epoch, int64_t place)
{
    const stk_order *order = &loader->order;
    const stk_position at = {epoch, place};

    if (seed < 0 || place < 0 || place >> STK_PLACE_BITS)
        return stk_fail(STK_ERROR_ARGUMENT, "the seed or the place is out of range");
    STK_TRY(check_epoch(epoch));
    if (order->blocks)
        STK_TRY(stk_blocks_resume(order->blocks, &(stk_cut){0, order->world_size}, 1, at,
                                  order->world_size));
    stk_loader_reorder(loader, seed, at, order->shuffles, order->blocks);
    return STK_OK;
}
