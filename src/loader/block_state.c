/* The block order's part of a saved state. It has the order's shape, so that a run can go on with
 * another copy of the data, whose manifest would suggest another. */
#include "formats/json/document.h"
#include "loader/loader.h"

#include <inttypes.h>

json_t *stk_save_blocks(const stk_loader *loader)
{
    const stk_blocks *blocks = loader->order.blocks;
    json_t *worlds = json_array();
    stk_cut only;
    int count = 0;
    const stk_cut *cuts = stk_cuts_of(&loader->order, loader->consumed.epoch, &only, &count);

    for (int i = 0; i < count; i++)
        worlds = stk_json_appended(worlds, json_pack("{sIsI}", "place", (json_int_t)cuts[i].place,
                                                     "world_size", (json_int_t)cuts[i].world_size));
    return json_pack("{sIsIsIsIso}", "count", (json_int_t)blocks->count, "seek_interval",
                     (json_int_t)blocks->shape.seek_interval, "run_length",
                     (json_int_t)blocks->shape.run_length, "width", (json_int_t)blocks->shape.width,
                     "worlds", worlds);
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

stk_status stk_check_saved_blocks(const stk_loader *loader, const json_t *json)
{
    const stk_block_source *source = &loader->readers.blocks;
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

static stk_status read_cuts(const json_t *worlds, stk_cut *cuts)
{
    if (json_array_size(worlds) == 0)
        return stk_fail(STK_ERROR_DATA, "its blocks have no list of world sizes");
    for (size_t i = 0; i < json_array_size(worlds); i++) {
        STK_TRY(stk_read_int64_at(json_array_get(worlds, i), "place", &cuts[i].place));
        STK_TRY(stk_read_int64_at(json_array_get(worlds, i), "world_size", &cuts[i].world_size));
    }
    return STK_OK;
}

static stk_status resume(const stk_loader *loader, const json_t *worlds, stk_position at,
                         stk_blocks *blocks)
{
    const int count = (int)json_array_size(worlds);
    stk_cut *cuts = NULL;

    STK_TRY(STK_NEW(cuts, count + 1));
    stk_status status = read_cuts(worlds, cuts);
    if (status == STK_OK)
        status = stk_blocks_resume(blocks, cuts, count, at, loader->order.world_size);
    stk_free(cuts);
    return status;
}

stk_status stk_load_blocks(const stk_loader *loader, const json_t *json, stk_position at,
                           stk_blocks **blocks)
{
    stk_block_shape shape;

    STK_TRY(read_shape(json, &shape));
    STK_TRY(stk_blocks_create(loader->readers.blocks, shape, blocks));
    const stk_status status = resume(loader, json_object_get(json, "worlds"), at, *blocks);
    if (status != STK_OK)
        stk_blocks_destroy(*blocks);
    return status;
}
