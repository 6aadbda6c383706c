#include "base/error.h"
#include "formats/json/document.h"
#include "loader/fingerprint.h"
#include "loader/loader.h"

#include <inttypes.h>

#define FORMAT "stoker-loader"

typedef struct {
    int64_t epoch, place, seed;
    int64_t pipeline_seed; /* -1 if it takes the loader's */
    int64_t sampler_world; /* 0 without a sampler */
    int shuffles;
    int64_t steps; /* with a batch sampler */
} saved_state;

static saved_state state_of(const stk_loader *loader)
{
    const stk_pipeline *pipeline = loader->pipeline;

    return (saved_state){loader->consumed.epoch,
                         loader->consumed.place,
                         loader->order.seed,
                         pipeline->has_seed ? pipeline->plan->options.seed : -1,
                         stk_has_sampler(&loader->options) ? loader->order.world_size : 0,
                         loader->order.shuffles,
                         loader->consumed_steps};
}

stk_status stk_loader_save(const stk_loader *loader, char **json)
{
    const saved_state state = state_of(loader);
    json_t *fields = json_pack("{sIsIsIsbsIsI}", "epoch", (json_int_t)state.epoch, "place",
                               (json_int_t)state.place, "seed", (json_int_t)state.seed, "shuffle",
                               state.shuffles, "pipeline_seed", (json_int_t)state.pipeline_seed,
                               "sampler_world_size", (json_int_t)state.sampler_world);

    if (loader->options.batch_sampler)
        fields = stk_json_with(fields, "steps", json_integer(state.steps));
    return stk_write_state(loader->pipeline, FORMAT, stk_save_order(loader, fields), json);
}

static stk_status read_fields(json_t *json, saved_state *saved)
{
    json_t *any = NULL;

    STK_TRY(stk_unpack(json, "{" STK_STATE_HEADER " so so so so so sb s?o s?o s?o s?o s?o}",
                       STK_STATE_KEYS(&any), "epoch", &any, "place", &any, "seed", &any,
                       "pipeline_seed", &any, "sampler_world_size", &any, "shuffle",
                       &saved->shuffles, "blocks", &any, "worlds", &any, "selection", &any,
                       "buckets", &any, "steps", &any));
    STK_TRY(stk_read_int64_at(json, "epoch", &saved->epoch));
    STK_TRY(stk_read_int64_at(json, "place", &saved->place));
    STK_TRY(stk_read_int64_at(json, "seed", &saved->seed));
    STK_TRY(stk_read_int64_at(json, "pipeline_seed", &saved->pipeline_seed));
    STK_TRY(stk_read_int64_at(json, "sampler_world_size", &saved->sampler_world));
    STK_TRY(stk_read_int64_at(json, "steps", &saved->steps));
    if (saved->steps < 0 || saved->epoch < 0 || saved->epoch >= STK_MAX_EPOCHS ||
        saved->place < 0 || saved->place >> STK_PLACE_BITS || saved->seed < 0)
        return stk_fail(STK_ERROR_DATA, "its counters are impossible");
    return STK_OK;
}

/* What gives a sample other draws or another result. */
static stk_status check_pipeline(const stk_loader *loader, const json_t *json,
                                 const saved_state *saved)
{
    const int64_t own_seed = state_of(loader).pipeline_seed;

    STK_TRY(stk_check_state_nodes(loader->pipeline, json));
    if (saved->pipeline_seed == own_seed)
        return STK_OK;
    return stk_fail(STK_ERROR_DATA,
                    "it is of another pipeline: its seed was %" PRId64 " and is now %" PRId64
                    " (-1 is none). Under a loader, all ranks can have one seed",
                    saved->pipeline_seed, own_seed);
}

/* What makes a position mean other samples. */
static stk_status check_order(const stk_loader *loader, const json_t *json,
                              const saved_state *saved)
{
    const int64_t own_world = state_of(loader).sampler_world;

    STK_TRY(stk_check_state_data(loader->pipeline, json));
    if (!saved->sampler_world != !own_world)
        return stk_fail(STK_ERROR_DATA, "it was saved %s a sampler",
                        saved->sampler_world ? "with" : "without");
    if (saved->sampler_world != own_world)
        return stk_fail(STK_ERROR_DATA,
                        "with a sampler, the world size must stay %" PRId64 ", and it is %" PRId64,
                        saved->sampler_world, own_world);
    return own_world ? STK_OK : stk_check_saved_order(loader, json);
}

/* Makes a warning of a difference, if the caller has said that there may be one. */
static stk_status tolerate(const stk_loader *loader, stk_status status, bool strict,
                           const char *kept)
{
    if (status != STK_ERROR_DATA)
        return status;
    if (strict)
        return stk_error_suffix(status, "; strict=False accepts that, and %s", kept);
    stk_warn_pipeline(&loader->pipeline->plan->options,
                      "the state does not match, and the loader %s: %s", kept,
                      stk_last_error_info()->cause);
    return STK_OK;
}

static stk_status go_on(stk_loader *loader, const json_t *json, const saved_state *saved,
                        bool keeps_place)
{
    const bool has_blocks = json_object_get(json, "blocks");
    stk_resumption resumption = {
        saved->seed, {saved->epoch, 0}, .shuffles = saved->shuffles || has_blocks};

    /* A sampler never shuffles, and blocks are of the data. */
    if (saved->sampler_world || stk_has_sampler(&loader->options) ||
        (!keeps_place && (has_blocks || (saved->shuffles && loader->order.blocks)))) {
        resumption.shuffles = loader->order.shuffles;
        resumption.blocks = loader->order.blocks;
    }
    if (keeps_place) {
        resumption.at.place = saved->place;
        resumption.steps = saved->steps;
    }
    if (keeps_place && !saved->sampler_world)
        STK_TRY(stk_load_order(loader, json, &resumption));
    stk_loader_resume(loader, resumption);
    return STK_OK;
}

static stk_status restore(stk_loader *loader, json_t *json, bool strict)
{
    saved_state saved = {0};

    STK_TRY(read_fields(json, &saved));
    const stk_status order = check_order(loader, json, &saved);
    const char *kept = order == STK_OK ? "goes on from its position" : "starts its epoch again";
    STK_TRY(tolerate(loader, order, strict, kept));
    STK_TRY(tolerate(loader, check_pipeline(loader, json, &saved), strict, kept));
    return go_on(loader, json, &saved, order == STK_OK);
}

static stk_status read_and_restore(stk_loader *loader, const void *text, size_t bytes, bool strict)
{
    json_t *json = NULL;
    stk_status status = stk_read_state(FORMAT, text, bytes, &json);

    if (status == STK_OK)
        status = restore(loader, json, strict);
    json_decref(json);
    return stk_error_prefix(status, "cannot resume from this state: ");
}

stk_status stk_loader_restore(stk_loader *loader, const void *json, size_t bytes)
{
    return read_and_restore(loader, json, bytes, true);
}

stk_status stk_loader_restore_leniently(stk_loader *loader, const void *json, size_t bytes)
{
    return read_and_restore(loader, json, bytes, false);
}
