/* A saved state's keys for selections, blocks and buckets. It has the shape of the blocks, so that
 * a run can go on with another copy of the data, whose manifest would suggest another. */
#include "formats/json/document.h"
#include "loader/loader.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    char text[17];
} hash_text;

static hash_text text_of(uint64_t hash)
{
    hash_text hex;

    snprintf(hex.text, sizeof hex.text, "%016" PRIx64, hash);
    return hex;
}

/* Saving. */

static json_t *save_blocks(const stk_blocks *blocks)
{
    if (!blocks)
        return json_null();
    return json_pack("{sIsIsIsI}", "count", (json_int_t)blocks->stored_count, "seek_interval",
                     (json_int_t)blocks->shape.seek_interval, "run_length",
                     (json_int_t)blocks->shape.run_length, "width",
                     (json_int_t)blocks->shape.width);
}

static json_t *save_cut(stk_cut cut, int bucket_count)
{
    json_t *json = json_pack("{sIsI}", "place", (json_int_t)cut.place, "world_size",
                             (json_int_t)cut.world_size);

    if (bucket_count == 0)
        return json;
    json_t *sizes = json_array();
    for (int i = 0; i < bucket_count; i++)
        sizes = stk_json_appended(sizes, json_integer(cut.batch_sizes[i]));
    return stk_json_with(stk_json_with(json, "drop", json_boolean(cut.drops)), "batch_sizes",
                         sizes);
}

static json_t *save_history(const stk_order *order, int64_t epoch)
{
    json_t *worlds = json_array();
    stk_cut only;
    int count = 0;
    const stk_cut *cuts = stk_cuts_of(order, epoch, &only, &count);

    for (int i = 0; i < count; i++)
        worlds = stk_json_appended(worlds, save_cut(cuts[i], stk_bucket_count(order)));
    return worlds;
}

json_t *stk_save_order(const stk_loader *loader, json_t *state)
{
    const stk_order *order = &loader->order;
    const stk_sources *sources = order->sources;

    if (sources->selected)
        state =
            stk_json_with(state, "selection", json_string(text_of(sources->selection_hash).text));
    if (order->buckets)
        state = stk_json_with(state, "buckets", json_string(text_of(sources->bucket_hash).text));
    if (order->blocks) {
        json_t *shapes = json_array();
        for (int i = 0; i < sources->count; i++)
            shapes = stk_json_appended(shapes, save_blocks(order->blocks[i]));
        state = stk_json_with(state, "blocks", shapes);
    }
    if (order->blocks || order->buckets)
        state = stk_json_with(state, "worlds", save_history(order, loader->consumed.epoch));
    return state;
}

/* Checking. */

static stk_status check_hash(const json_t *saved, uint64_t own, const char *argument)
{
    if (!saved != !own)
        return stk_fail(STK_ERROR_DATA, "it was saved %s `%s`", saved ? "with" : "without",
                        argument);
    if (saved && !(json_is_string(saved) && !strcmp(json_string_value(saved), text_of(own).text)))
        return stk_fail(STK_ERROR_DATA, "it was saved with another `%s`", argument);
    return STK_OK;
}

static stk_status read_shape(const json_t *json, stk_block_shape *shape)
{
    *shape = (stk_block_shape){-1, -1, -1};
    STK_TRY(stk_read_int64_at(json, "seek_interval", &shape->seek_interval));
    STK_TRY(stk_read_int64_at(json, "run_length", &shape->run_length));
    STK_TRY(stk_read_int64_at(json, "width", &shape->width));
    if (shape->seek_interval < 0 || shape->run_length < 1 || shape->width < 1 ||
        shape->width > STK_MAX_WIDTH)
        return stk_fail(STK_ERROR_DATA, "the shape of its blocks is impossible");
    return STK_OK;
}

static stk_status check_blocks(const stk_block_source *source, const json_t *json)
{
    stk_block_shape shape;
    int64_t saved = 0;

    STK_TRY(read_shape(json, &shape));
    STK_TRY(stk_read_int64_at(json, "count", &saved));
    const int64_t own = source->block_end ? stk_count_blocks(source, shape.seek_interval) : 0;
    if (own == saved && own > 0)
        return STK_OK;
    return stk_fail(STK_ERROR_DATA,
                    "its data was stored in %" PRId64 " blocks, and is now in %" PRId64, saved,
                    own);
}

stk_status stk_check_saved_order(const stk_loader *loader, const json_t *state)
{
    const stk_sources *sources = loader->order.sources;
    const json_t *shapes = json_object_get(state, "blocks");

    STK_TRY(check_hash(json_object_get(state, "selection"), sources->selection_hash, "select"));
    STK_TRY(check_hash(json_object_get(state, "buckets"), sources->bucket_hash, "buckets"));
    if (shapes && json_array_size(shapes) != (size_t)sources->count)
        return stk_fail(STK_ERROR_DATA, "its blocks are of other sources");
    for (int i = 0; shapes && i < sources->count; i++)
        if (!json_is_null(json_array_get(shapes, (size_t)i)))
            STK_TRY(check_blocks(&loader->readers.sources[i].blocks,
                                 json_array_get(shapes, (size_t)i)));
    return STK_OK;
}

/* Loading. */

static stk_status read_cut(const json_t *json, int bucket_count, int32_t *sizes, stk_cut *cut)
{
    STK_TRY(stk_read_int64_at(json, "place", &cut->place));
    STK_TRY(stk_read_int64_at(json, "world_size", &cut->world_size));
    cut->drops = json_is_true(json_object_get(json, "drop"));
    cut->batch_sizes = sizes;
    for (int i = 0; i < bucket_count; i++) {
        STK_TRY(stk_read_int(json_array_get(json_object_get(json, "batch_sizes"), (size_t)i),
                             &sizes[i]));
        if (sizes[i] < 1)
            return stk_fail(STK_ERROR_DATA, "its batch sizes are impossible");
    }
    return STK_OK;
}

static stk_status load_history(const stk_order *order, const json_t *worlds,
                               stk_resumption *resumption)
{
    const size_t count = json_array_size(worlds), buckets = (size_t)stk_bucket_count(order);
    stk_status status = STK_OK;

    if (count == 0)
        return stk_fail(STK_ERROR_DATA, "it has no list of world sizes");
    stk_cut *cuts = stk_calloc(count, sizeof *cuts + buckets * sizeof(int32_t));
    if (!cuts)
        return STK_ERROR_MEMORY;
    int32_t *sizes = (int32_t *)(cuts + count);
    for (size_t i = 0; i < count && status == STK_OK; i++)
        status = read_cut(json_array_get(worlds, i), (int)buckets, sizes + i * buckets, &cuts[i]);
    if (status == STK_OK)
        status = stk_history_create(resumption->at.epoch, cuts, (int)count,
                                    stk_present_cut(order, resumption->at.place), (int)buckets,
                                    &resumption->history);
    stk_free(cuts);
    return status;
}

static stk_status load_blocks(const stk_loader *loader, const json_t *shapes, stk_blocks ***blocks)
{
    const stk_sources *sources = loader->order.sources;
    stk_block_shape shape;

    STK_TRY(stk_new_block_list(sources->count, blocks));
    for (const stk_source *source = sources->at; source < sources->at + sources->count; source++) {
        const json_t *json = json_array_get(shapes, (size_t)source->id);
        if (json_is_null(json) || source->length == 0)
            continue;
        STK_TRY(read_shape(json, &shape));
        STK_TRY(stk_blocks_create(loader->readers.sources[source->id].blocks, shape,
                                  source->selected, source->length, &(*blocks)[source->id]));
    }
    return STK_OK;
}

stk_status stk_load_order(const stk_loader *loader, const json_t *state, stk_resumption *resumption)
{
    const json_t *shapes = json_object_get(state, "blocks");
    stk_status status = shapes ? load_blocks(loader, shapes, &resumption->blocks) : STK_OK;

    if (status == STK_OK && (shapes || loader->order.buckets))
        status = load_history(&loader->order, json_object_get(state, "worlds"), resumption);
    if (status != STK_OK)
        stk_free_block_list(resumption->blocks, loader->order.sources->count);
    return status;
}
