/* Reading the samples of a table of shards. Any thread may call these.
 *
 * A shard is divided into *runs* of `run_length` samples. A run's table of members is made when it
 * is first needed, by a scan from the nearest offset that is known. A run that a loader has
 * announced is *held*: its bytes come in one read, and go with its table when the loader is done.
 */
#ifndef STK_FORMATS_SHARDS_RUNS_H
#define STK_FORMATS_SHARDS_RUNS_H

#include "formats/shards/table.h"

#include <stoker/op.h>

typedef struct stk_shard_sample {
    stk_shard_table *table;
    stk_shard *shard;
    stk_members *members;
    size_t place; /* among those */
    bool is_held, is_buffered, is_last;
    int64_t ahead; /* how far to read beyond it, if at all */
} stk_shard_sample;

/* After a failure there is nothing to close. An error that many samples share has STK_BAD_SHARD. */
stk_status stk_open_sample(stk_shard_table *table, int64_t index, stk_shard_sample *sample);
stk_status stk_read_in_sample(const stk_shard_sample *sample, int64_t offset, void *to,
                              int64_t bytes);
void stk_close_sample(const stk_shard_sample *sample);

void stk_advise_shard(stk_shard_table *table, stk_advice advice, int64_t begin, int64_t end);

void stk_free_runs(const stk_shard_table *table, stk_shard *shard);

#endif
