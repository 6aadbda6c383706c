/* What the readers of tar and TFRecord shards share. */
#ifndef STK_OPS_READERS_SHARDED_H
#define STK_OPS_READERS_SHARDED_H

#include "formats/shards/table.h"

#include <stoker/reader.h>

typedef struct stk_sharded_reader {
    stk_shard_table table;
    atomic_uint_least64_t warned_of; /* a bit for each flaw that many samples may share */
} stk_sharded_reader;

typedef struct stk_sharded_source {
    stk_strings paths, index_paths;
    stk_scanner *scanner;
    const void *settings;
    const char *advice; /* to add if there are no samples, or NULL */
} stk_sharded_source;

/* One for each of `wanted`. An empty list gets one too, so that `infer` is asked and refuses it. */
int stk_sharded_count_outputs(stk_strings wanted);

stk_status stk_sharded_open(stk_workspace *ws, const stk_sharded_source *source, void **state);
void stk_sharded_close(void *state);
void stk_sharded_describe(const void *state, stk_reader_info *info);
int64_t stk_sharded_block_end(const void *state, int64_t index); /* Each shard is a block. */

/* The shard of a sample, and the sample's place in it. */
const stk_shard *stk_sharded_locate(const stk_workspace *ws, int64_t index, size_t *place);

/* Reads into scratch memory. */
stk_status stk_sharded_read(stk_workspace *ws, const stk_shard *shard, int64_t offset,
                            int64_t bytes, const uint8_t **data);

/* Gives an output memory for its shape, and fills it from `data`. */
stk_status stk_sharded_fill(stk_workspace *ws, int output, const void *data);

#endif
