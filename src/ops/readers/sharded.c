#include "ops/readers/sharded.h"

#include "base/alloc.h"
#include "base/arith.h"
#include "base/error.h"
#include "base/limit.h"
#include "storage/stack.h"

#include <stdio.h>
#include <string.h>

enum { MOST_DAMAGE_WARNINGS = 10 };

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

static bool has_warning(const stk_shard *shard)
{
    return shard->warning;
}

static bool is_just_empty(const stk_shard *shard)
{
    return !shard->warning && shard->count == 0;
}

/* Ten thousand shards with one flaw earn only a few warnings, of which the last has their number.
 */
static void warn_of_shards(stk_workspace *ws, const stk_shard_table *table,
                           bool (*is_flawed)(const stk_shard *), size_t most)
{
    size_t count = 0, warned = 0;
    char others[64] = "";

    for (size_t i = 0; i < table->count; i++)
        count += is_flawed(&table->shards[i]);
    for (const stk_shard *shard = table->shards; warned < STK_MIN(count, most); shard++) {
        if (!is_flawed(shard))
            continue;
        if (++warned == most && count > most)
            snprintf(others, sizeof others, " (%zu shards have warnings)", count);
        if (shard->warning)
            stk_warn(ws, "%s%s", shard->warning, others);
        else
            stk_warn(ws, "\"%s\" gives no samples%s", shard->file.path, others);
    }
}

static stk_status explain_no_samples(const stk_shard_table *table, const char *advice)
{
    const char *warning = table->shards[0].warning;
    const char *reason = warning ? warning : advice;

    return stk_fail(STK_ERROR_DATA, "there are no samples in \"%s\"%s%s%s",
                    table->shards[0].file.path, table->count > 1 ? " or the other shards" : "",
                    reason ? "; " : "", reason ? reason : "");
}

static stk_status explain_wildcard(const stk_shard_table *table, stk_status status)
{
    if (status != STK_ERROR_IO || table->count > 1 || !strchr(table->paths.at[0], '*') ||
        (stk_last_error_info()->flags & STK_RETRYABLE))
        return status;
    return stk_error_suffix(status, "; a * is not expanded here, so give a list, or a range such "
                                    "as train-{000..146}.tar");
}

stk_status stk_sharded_open(stk_workspace *ws, stk_sharded_reader *reader,
                            const stk_shard_source *source, const char *advice)
{
    stk_shard_table *table = &reader->table;
    progress p = {.ws = ws};

    STK_TRY(stk_shard_table_init(table, stk_node_storage(ws), source));
    snprintf(p.task, sizeof p.task, "Scanning %zu shard%s", table->count,
             table->count == 1 ? "" : "s");
    STK_TRY(report(&p, 0));
    STK_TRY(explain_wildcard(
        table, stk_count_samples(table, !source->manifest, (stk_scan_listener){report, &p})));
    STK_TRY(report(&p, 1));
    if (table->samples == 0)
        return explain_no_samples(table, advice);
    reader->fingerprint = stk_shard_table_fingerprint(table);
    warn_of_shards(ws, table, has_warning,
                   stk_workspace_options(ws)->keep_damaged_shards ? MOST_DAMAGE_WARNINGS : 1);
    warn_of_shards(ws, table, is_just_empty, 1);
    stk_expect_data_file(stk_node_storage(ws), table->paths.at[0]);
    stk_expect_data_file(stk_node_storage(ws), table->paths.at[table->count - 1]);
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
    info->fingerprint = reader->fingerprint;
    info->sample_bytes = reader->table.sample_bytes;
    info->run_length = reader->table.run_length;
    info->seek_interval = reader->table.seek_interval;
    info->needs_blocks = reader->table.needs_blocks;
}

int64_t stk_sharded_block_end(const void *state, int64_t index)
{
    const stk_sharded_reader *reader = state;
    const stk_shard *shard = stk_shard_holding(&reader->table, index);

    return shard->first + shard->count;
}

void stk_sharded_advise(void *state, stk_advice advice, int64_t begin, int64_t end)
{
    stk_advise_shard(&((stk_sharded_reader *)state)->table, advice, begin, end);
}

stk_status stk_sharded_check_fingerprint(void *state, uint64_t fingerprint, bool *matches)
{
    return stk_check_shard_fingerprint(&((stk_sharded_reader *)state)->table, fingerprint, matches);
}

static stk_status blame_shard(stk_workspace *ws, const stk_shard *shard, stk_status status)
{
    stk_keep_error(true);
    stk_set_source(ws, shard->file.path, 0);
    stk_keep_error(false);
    return status;
}

stk_status stk_sharded_take(stk_workspace *ws, int64_t index, stk_sample_consumer *consume)
{
    stk_sharded_reader *reader = stk_state(ws);
    stk_shard_sample sample;
    stk_status status = stk_open_sample(&reader->table, index, &sample);

    if (status != STK_OK)
        return blame_shard(ws, sample.shard, status);
    if (sample.members->warning && sample.shard->counted != STK_BY_SCAN &&
        !atomic_exchange(&reader->has_warned_of_shard, true))
        stk_warn(ws, "%s", sample.members->warning);
    status = consume(ws, &sample);
    stk_close_sample(&sample);
    return status;
}

stk_status stk_sharded_read(stk_workspace *ws, const stk_shard_sample *sample, int64_t offset,
                            int64_t bytes, const uint8_t **data)
{
    STK_TRY(stk_check_limit(STK_LIMIT_SAMPLE_BYTES, bytes));
    uint8_t *memory = stk_scratch(ws, (size_t)bytes);
    *data = memory;
    return memory ? stk_read_in_sample(sample, offset, memory, bytes) : STK_ERROR_MEMORY;
}

stk_status stk_sharded_fill(stk_workspace *ws, int output, const void *data)
{
    STK_TRY(stk_allocate_output(ws, output));
    const stk_tensor *tensor = stk_output(ws, output);
    if (stk_tensor_bytes(tensor) > 0)
        memcpy(tensor->data, data, stk_tensor_bytes(tensor));
    return STK_OK;
}
