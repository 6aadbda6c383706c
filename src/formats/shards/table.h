/* A data set that is kept in shards: large files of many samples each. */
#ifndef STK_FORMATS_SHARDS_TABLE_H
#define STK_FORMATS_SHARDS_TABLE_H

#include "formats/shards/braces.h"
#include "formats/shards/scan.h"

typedef struct stk_shard_table {
    const stk_storage *storage;
    stk_paths paths, index_paths;
    stk_shard *shards;
    size_t count;
    int64_t samples;
    uint64_t fingerprint;
} stk_shard_table;

/* Lists the shards in a table of zeros. There is an index file for each, or for none. */
stk_status stk_shard_table_init(stk_shard_table *table, const stk_storage *storage,
                                stk_strings paths, stk_strings index_paths);
void stk_shard_table_free(stk_shard_table *table);

/* Hears, on the calling thread, what fraction is done. If it fails, so does the scan. */
typedef stk_status stk_scan_listener(void *context, double done);

/* Finds the samples, in many shards at once. Of several bad shards, the error names the first. */
stk_status stk_shard_table_scan(stk_shard_table *table, stk_scanner *scanner, const void *settings,
                                stk_scan_listener *listener, void *context);

const stk_shard *stk_shard_holding(const stk_shard_table *table, int64_t sample);

#endif
