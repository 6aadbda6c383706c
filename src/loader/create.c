#include "base/error.h"
#include "base/sized.h"
#include "loader/loader.h"
#include "order/buckets.h"

enum { EXCUSED_SHARDS = 10 };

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
    if (stk_has_sampler(options) && (options->select || options->buckets))
        return stk_fail(STK_ERROR_ARGUMENT,
                        "a sampler makes the batches, so it cannot go with `%s`",
                        options->select ? "select" : "buckets");
    if (options->batch_sizes && !options->buckets)
        return stk_fail(STK_ERROR_ARGUMENT, "`batch_sizes` needs `buckets`");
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

void stk_warn_of_full_shuffle(const stk_loader *loader)
{
    const stk_order *order = &loader->order;

    for (int i = 0; order->shuffles && i < order->sources->count; i++)
        if (loader->readers.sources[i].needs_blocks && !(order->blocks && order->blocks[i]))
            stk_suggest_blocks(loader->pipeline->plan, loader->readers.sources[i].needs_blocks);
}

static bool goes_by_blocks(const stk_loader *loader, int source)
{
    const stk_source_readers *readers = &loader->readers.sources[source];

    return loader->order.shuffles && readers->blocks.block_end &&
           loader->order.mixture->weights[source] > 0 &&
           (loader->options.shuffle == STK_SHUFFLE_BLOCKS || readers->only_blocks);
}

static stk_status set_up_blocks(stk_loader *loader, const stk_source *source)
{
    const stk_source_readers *readers = &loader->readers.sources[source->id];
    stk_order *order = &loader->order;
    const stk_block_shape shape =
        stk_choose_block_shape(&readers->block_info, stk_count_blocks(&readers->blocks, 0),
                               stk_share_of(order->mixture, source->id));

    if (!order->blocks)
        STK_TRY(stk_new_block_list(order->sources->count, &order->blocks));
    return stk_blocks_create(readers->blocks, shape, source->selected, source->length,
                             &order->blocks[source->id]);
}

static stk_status set_up_order(stk_loader *loader)
{
    const stk_plan_mix *mix = &loader->pipeline->plan->mix;
    const stk_loader_options *options = &loader->options;
    const bool follows_readers =
        options->shuffle == STK_SHUFFLE_AS_READER && !stk_has_sampler(options);
    stk_order *order = &loader->order;

    if (stk_has_sampler(options) && (mix->weights || mix->epoch_size))
        return stk_fail(
            STK_ERROR_ARGUMENT,
            "a sampler sets the order, so the mix cannot have weights or an epoch_size");
    *order = (stk_order){.shuffles =
                             follows_readers ? loader->readers.shuffles : asks_to_shuffle(options),
                         .seed = options->seed,
                         .rank = options->rank,
                         .world_size = STK_MAX(options->world_size, 1),
                         .batch_size = loader->pipeline->plan->options.batch_size,
                         .last_batch = options->last_batch};
    STK_TRY(stk_sources_create(mix->lengths, mix->count, options, &order->sources));
    STK_TRY(stk_order_mix(order, mix->weights, mix->epoch_size));
    for (int i = 0; i < mix->count; i++) {
        order->sources->at[i].seeks_slowly = loader->readers.sources[i].only_blocks;
        if (goes_by_blocks(loader, i))
            STK_TRY(set_up_blocks(loader, &order->sources->at[i]));
    }
    if (!options->buckets)
        return STK_OK;
    return stk_buckets_create(order, options->bucket_count, options->batch_sizes, &order->buckets);
}

static stk_status set_up(stk_loader *loader)
{
    const stk_plan *plan = loader->pipeline->plan;
    stk_loader_options *options = &loader->options;

    STK_TRY(stk_describe_readers(plan, &loader->readers));
    STK_TRY(set_up_order(loader));
    STK_TRY(STK_NEW(loader->advice, plan->mix.count));
    if (options->max_errors < 0) {
        options->max_errors = STK_MAX(loader->order.sources->length / 100, 10);
        loader->bad_samples.excused_shards = EXCUSED_SHARDS;
    }
    loader->sampler.options = options;
    STK_TRY(STK_NEW(loader->sampler.indices, plan->options.batch_size));
    STK_TRY(STK_NEW(loader->indices, plan->options.batch_size));
    STK_TRY(STK_NEW(loader->valid, plan->options.batch_size));
    STK_TRY(STK_NEW(loader->source_ids, plan->options.batch_size));
    warn_of_unused_seed(loader);
    stk_warn_of_full_shuffle(loader);
    return STK_OK;
}

int64_t stk_pipeline_source_length(const stk_pipeline *pipeline, int source)
{
    const stk_plan_mix *mix = &pipeline->plan->mix;

    return source >= 0 && source < mix->count ? mix->lengths[source] : 0;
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
    stk_order_destroy(&loader->order);
    stk_free(loader->readers.sources);
    stk_free(loader->advice);
    stk_free_bad_samples(&loader->bad_samples);
    stk_free(loader->sampler.indices);
    stk_free(loader->indices);
    stk_free(loader->valid);
    stk_free(loader->source_ids);
    stk_free(loader);
}
