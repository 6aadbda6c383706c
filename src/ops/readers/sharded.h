/* What the readers of tar and TFRecord shards share. */
#ifndef STK_OPS_READERS_SHARDED_H
#define STK_OPS_READERS_SHARDED_H

#include "formats/shards/runs.h"

#include <stoker/reader.h>

/* A reader's state starts with this. */
typedef struct stk_sharded_reader {
    stk_shard_table table;
    uint64_t fingerprint;
    atomic_uint_least64_t warned_of; /* a bit for each flaw that many samples may share */
    atomic_bool has_warned_of_shard;
} stk_sharded_reader;

#define STK_MANIFEST_PARAM(args)                                                                   \
    STK_PARAM(STRING, args, manifest, .optional = true,                                            \
              .doc = "A file with the shards' counts, such as `stoker index` writes. By default "  \
                     "one is looked for beside the shards; with \"\", none is used.")

#define STK_SHARDED_CALLBACKS                                                                      \
    .close = stk_sharded_close, .describe_reader = stk_sharded_describe,                           \
    .block_end = stk_sharded_block_end, .advise = stk_sharded_advise,                              \
    .check_fingerprint = stk_sharded_check_fingerprint

/* One for each of `wanted`. An empty list gets one too, so that `infer` is asked and refuses it. */
int stk_sharded_count_outputs(stk_strings wanted);

/* `reader` starts out as zeros. `advice` is added to the error if there are no samples. */
stk_status stk_sharded_open(stk_workspace *ws, stk_sharded_reader *reader,
                            const stk_shard_source *source, const char *advice);
void stk_sharded_close(void *state);
void stk_sharded_describe(const void *state, stk_reader_info *info);
int64_t stk_sharded_block_end(const void *state, int64_t index); /* Each shard is a block. */
void stk_sharded_advise(void *state, stk_advice advice, int64_t begin, int64_t end);
stk_status stk_sharded_check_fingerprint(void *state, uint64_t fingerprint, bool *matches);

/* For `read`: has the sample open while `consume` makes the outputs of it. */
typedef stk_status stk_sample_consumer(stk_workspace *ws, const stk_shard_sample *sample);
stk_status stk_sharded_take(stk_workspace *ws, int64_t index, stk_sample_consumer *consume);

/* Reads into scratch memory. */
stk_status stk_sharded_read(stk_workspace *ws, const stk_shard_sample *sample, int64_t offset,
                            int64_t bytes, const uint8_t **data);

/* Gives an output memory for its shape, and fills it from `data`. */
stk_status stk_sharded_fill(stk_workspace *ws, int output, const void *data);

#endif
