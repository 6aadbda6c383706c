#include "formats/shards/table.h"

#include "base/alloc.h"

#include <stoker/op.h>

stk_status stk_shard_table_init(stk_shard_table *table, const stk_storage *storage,
                                stk_strings paths, stk_strings index_paths)
{
    STK_TRY(stk_expand_braces(&table->paths, storage, paths));
    STK_TRY(stk_expand_braces(&table->index_paths, storage, index_paths));
    const size_t count = table->paths.count, indexes = table->index_paths.count;
    if (indexes > 0 && indexes != count)
        return stk_fail(STK_ERROR_ARGUMENT,
                        "there must be an index file for each shard or for none, but there are "
                        "%zu for %zu",
                        indexes, count);
    STK_TRY(STK_NEW(table->shards, count));
    table->count = count;
    for (size_t i = 0; i < count; i++) {
        table->shards[i].path = table->paths.at[i];
        table->shards[i].index_path = indexes > 0 ? table->index_paths.at[i] : NULL;
    }
    table->storage = storage;
    return STK_OK;
}

void stk_shard_table_free(stk_shard_table *table)
{
    for (size_t i = 0; i < table->count; i++)
        stk_shard_free(&table->shards[i]);
    stk_free(table->shards);
    stk_paths_free(&table->paths);
    stk_paths_free(&table->index_paths);
}

/* The last that starts at or before the sample, which passes over empty ones. */
const stk_shard *stk_shard_holding(const stk_shard_table *table, int64_t sample)
{
    const stk_shard *shard = table->shards;

    for (size_t left = table->count; left > 1; left -= left / 2)
        if (shard[left / 2].first <= sample)
            shard += left / 2;
    return shard;
}
