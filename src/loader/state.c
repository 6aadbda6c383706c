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
} saved_state;

static saved_state state_of(const stk_loader *loader)
{
    const stk_pipeline *pipeline = loader->pipeline;

    return (saved_state){loader->consumed.epoch, loader->consumed.place, loader->options.seed,
                         pipeline->has_seed ? pipeline->plan->options.seed : -1,
                         loader->options.sampler ? loader->options.world_size : 0};
}

stk_status stk_loader_save(const stk_loader *loader, char **json)
{
    const saved_state state = state_of(loader);

    return stk_write_state(loader->pipeline, FORMAT,
                           json_pack("{sIsIsIsbsIsI}", "epoch", (json_int_t)state.epoch, "place",
                                     (json_int_t)state.place, "seed", (json_int_t)state.seed,
                                     "shuffle", loader->options.shuffle == STK_SHUFFLE,
                                     "pipeline_seed", (json_int_t)state.pipeline_seed,
                                     "sampler_world_size", (json_int_t)state.sampler_world),
                           json);
}

static stk_status check(const saved_state *saved, const saved_state *own)
{
    if (saved->epoch < 0 || saved->epoch >= STK_MOST_EPOCHS || saved->place < 0 ||
        saved->place >> STK_PLACE_BITS || saved->seed < 0)
        return stk_fail(STK_ERROR_DATA, "its counters are impossible");
    if (saved->pipeline_seed != own->pipeline_seed)
        return stk_fail(STK_ERROR_DATA,
                        "it is of another pipeline: its seed was %" PRId64 " and is now %" PRId64
                        " (-1 is none). Under a loader, all ranks can have one seed",
                        saved->pipeline_seed, own->pipeline_seed);
    if (!saved->sampler_world != !own->sampler_world)
        return stk_fail(STK_ERROR_DATA, "it was saved %s a sampler",
                        saved->sampler_world ? "with" : "without");
    if (saved->sampler_world != own->sampler_world)
        return stk_fail(STK_ERROR_DATA,
                        "with a sampler, the world size must stay %" PRId64 ", and it is %" PRId64,
                        saved->sampler_world, own->sampler_world);
    return STK_OK;
}

static stk_status restore(stk_loader *loader, json_t *json)
{
    const saved_state own = state_of(loader);
    saved_state saved = {-1, -1, -1, -1, 0};
    json_t *any = NULL;
    int shuffle = false;

    STK_TRY(stk_unpack(json, "{so so so so so sb}", "epoch", &any, "place", &any, "seed", &any,
                       "pipeline_seed", &any, "sampler_world_size", &any, "shuffle", &shuffle));
    STK_TRY(stk_read_int64_at(json, "epoch", &saved.epoch));
    STK_TRY(stk_read_int64_at(json, "place", &saved.place));
    STK_TRY(stk_read_int64_at(json, "seed", &saved.seed));
    STK_TRY(stk_read_int64_at(json, "pipeline_seed", &saved.pipeline_seed));
    STK_TRY(stk_read_int64_at(json, "sampler_world_size", &saved.sampler_world));
    STK_TRY(check(&saved, &own));
    loader->options.seed = saved.seed;
    loader->options.shuffle = shuffle ? STK_SHUFFLE : STK_IN_ORDER;
    loader->consumed = (stk_cursor){saved.epoch, saved.place};
    loader->first_place = saved.place;
    loader->resuming = loader->ended = true;
    stk_forget_steps(loader);
    return STK_OK;
}

stk_status stk_loader_restore(stk_loader *loader, const void *json, size_t bytes)
{
    json_t *state = NULL;
    stk_status status = stk_read_state(loader->pipeline, FORMAT, json, bytes, &state);

    if (status == STK_OK)
        status = restore(loader, state);
    json_decref(state);
    return stk_error_prefix(status, "cannot resume from this state: ");
}
