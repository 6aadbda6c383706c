#include "ops/readers/sharded.h"

#include "base/alloc.h"
#include "base/arith.h"
#include "base/limit.h"
#include "storage/stack.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    stk_workspace *ws;
    char task[64];
} progress;

int stk_sharded_count_outputs(stk_strings wanted)
{
    return (int)STK_CLAMP(wanted.count, 1, INT32_MAX);
}

static stk_status report(void *context, double done)
{
    progress *p = context;

    return stk_report_progress(p->ws, p->task, done);
}

/* Ten thousand shards with one flaw earn one warning. */
static void pass_on_warnings(stk_workspace *ws, const stk_shard_table *table)
{
    const stk_shard *first = NULL;
    size_t count = 0;

    for (const stk_shard *shard = table->shards; shard < table->shards + table->count; shard++) {
        if (!shard->warning && shard->count > 0)
            continue;
        if (!first)
            first = shard;
        count++;
    }
    if (!first)
        return;

    char others[64] = "";
    if (count > 1)
        snprintf(others, sizeof others, " (%zu shards have warnings)", count);
    if (first->warning)
        stk_warn(ws, "%s%s", first->warning, others);
    else
        stk_warn(ws, "\"%s\" gives no samples%s", first->path, others);
}

static stk_status explain_no_samples(const stk_shard_table *table, const char *advice)
{
    const char *warning = table->shards[0].warning;
    const char *reason = warning ? warning : advice;

    return stk_fail(STK_ERROR_DATA, "there are no samples in \"%s\"%s%s%s", table->shards[0].path,
                    table->count > 1 ? " or the other shards" : "", reason ? "; " : "",
                    reason ? reason : "");
}

stk_status stk_sharded_open(stk_workspace *ws, const stk_sharded_source *source, void **state)
{
    stk_sharded_reader *reader;
    progress p = {.ws = ws};

    STK_TRY(STK_NEW(reader, 1));
    *state = reader;
    stk_shard_table *table = &reader->table;
    STK_TRY(stk_shard_table_init(table, stk_node_storage(ws), source->paths, source->index_paths));
    snprintf(p.task, sizeof p.task, "Scanning %zu shard%s", table->count,
             table->count == 1 ? "" : "s");
    STK_TRY(stk_shard_table_scan(table, source->scanner, source->settings, report, &p));
    if (table->samples == 0)
        return explain_no_samples(table, source->advice);
    pass_on_warnings(ws, table);
    stk_expect_data_file(stk_node_storage(ws), table->shards[0].path);
    stk_expect_data_file(stk_node_storage(ws), table->shards[table->count - 1].path);
    return STK_OK;
}

void stk_sharded_close(void *state)
{
    stk_sharded_reader *reader = state;

    if (reader)
        stk_shard_table_free(&reader->table);
    stk_free(reader);
}

void stk_sharded_describe(const void *state, stk_reader_info *info)
{
    const stk_sharded_reader *reader = state;

    info->epoch_size = reader->table.samples;
    info->fingerprint = reader->table.fingerprint;
}

int64_t stk_sharded_block_end(const void *state, int64_t index)
{
    const stk_sharded_reader *reader = state;
    const stk_shard *shard = stk_shard_holding(&reader->table, index);

    return shard->first + (int64_t)shard->count;
}

const stk_shard *stk_sharded_locate(const stk_workspace *ws, int64_t index, size_t *place)
{
    const stk_sharded_reader *reader = stk_state(ws);
    const stk_shard *shard = stk_shard_holding(&reader->table, index);

    *place = (size_t)(index - shard->first);
    return shard;
}

stk_status stk_sharded_read(stk_workspace *ws, const stk_shard *shard, int64_t offset,
                            int64_t bytes, const uint8_t **data)
{
    STK_TRY(stk_check_limit(STK_LIMIT_SAMPLE_BYTES, bytes));
    uint8_t *memory = stk_scratch(ws, (size_t)bytes);
    *data = memory;
    return memory ? stk_read_range(ws, shard->path, shard->size, offset, memory, bytes)
                  : STK_ERROR_MEMORY;
}

stk_status stk_sharded_fill(stk_workspace *ws, int output, const void *data)
{
    STK_TRY(stk_allocate_output(ws, output));
    const stk_tensor *tensor = stk_output(ws, output);
    if (stk_tensor_bytes(tensor) > 0)
        memcpy(tensor->data, data, stk_tensor_bytes(tensor));
    return STK_OK;
}
