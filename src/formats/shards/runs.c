#include "formats/shards/runs.h"

#include "base/alloc.h"
#include "base/arith.h"
#include "base/error.h"
#include "formats/shards/run_scan.h"
#include "storage/local.h"
#include "storage/stack.h"

#include <stdlib.h>

enum {
    /* For a reader that goes through the samples in order, and has no loader's advice. */
    IN_ORDER_BYTES = 32 << 20,
    IN_ORDER_GAP = 4096, /* between one rank's batches */
    IN_ORDER_READS = 3,  /* Fewer may come by chance. */
};

/* The runs of a shard. All but the last function are under the lock. */

static int64_t count_runs(const stk_shard_table *table, const stk_shard *shard)
{
    return stk_ceil_div(shard->count, table->run_length);
}

static int64_t known_start(const stk_shard *shard, int64_t place)
{
    if (shard->members)
        return shard->members->starts[place];
    if (place > 0 && shard->seek_points && place % shard->seek_interval == 0)
        return shard->seek_points[place / shard->seek_interval - 1];
    return place == 0 ? 0 : -1;
}

static stk_status make_runs(const stk_shard_table *table, stk_shard *shard)
{
    const int64_t count = count_runs(table, shard);

    if (shard->runs)
        return STK_OK;
    STK_TRY(STK_NEW(shard->runs, count + 1));
    for (int64_t i = 0; i < count; i++)
        shard->runs[i].start = known_start(shard, i * table->run_length);
    shard->runs[count].start = STK_FAR;
    return STK_OK;
}

void stk_free_runs(const stk_shard_table *table, stk_shard *shard)
{
    for (int64_t i = 0; shard->runs && i < count_runs(table, shard); i++)
        stk_members_release(shard->runs[i].members);
    stk_free(shard->runs);
}

/* Loading. These are called and left with the lock held. */

/* Reads the bytes of runs whose members were known already. A failure will come again. */
static void load_bytes(stk_shard_table *table, stk_shard *shard, stk_run *run, const stk_run *end)
{
    const stk_run *last = run;
    int64_t got = 0;

    while (last + 1 < end && last[1].holds > 0 && last[2].start >= 0)
        last++;
    const int64_t begin = run->start, stop = stk_end_of_run(shard, last);
    if (run->is_loaded || stop <= begin)
        return;
    pthread_mutex_unlock(&table->lock);
    const stk_status status =
        stk_extents_read(table->extents, &shard->file, begin, NULL, stop - begin, stop, &got);
    pthread_mutex_lock(&table->lock);
    for (; run <= last; run++)
        run->is_loaded = status == STK_OK && run->holds > 0;
}

/* A held run is read along with the others that were announced with it. */
static stk_status load_run(stk_shard_table *table, stk_shard *shard, stk_run *run, bool is_in_order)
{
    const stk_run *end = run + (run->holds > 0 ? run->runs_left : 1);

    if (!shard->members)
        STK_TRY(stk_scan_up_to(table, shard, run, end, is_in_order ? IN_ORDER_BYTES : 0));
    if (run->holds > 0)
        load_bytes(table, shard, run, end);
    return STK_OK;
}

/* Advice. */

static void hold(stk_shard_table *table, stk_run *run, const stk_run *end)
{
    run->holds++;
    run->runs_left = (int32_t)STK_MIN(end - run, INT32_MAX);
    table->held_runs++;
}

static void let_go(stk_shard_table *table, stk_shard *shard, stk_run *run)
{
    table->held_runs--;
    if (--run->holds > 0)
        return;
    if (run->start >= 0)
        stk_extents_release(table->extents, &shard->file, run->start, run[1].start);
    run->is_loaded = false;
    if (run->members && run->members->error && run->members->error->status == STK_ERROR_DATA)
        return; /* Finding the damage again would take another scan. */
    stk_members_release(run->members);
    run->members = NULL;
}

static void advise_runs(stk_shard_table *table, stk_shard *shard, stk_advice advice, stk_run *run,
                        const stk_run *end)
{
    for (; run < end; run++) {
        if (advice == STK_WILL_READ)
            hold(table, run, end);
        else if (advice == STK_HAVE_READ && run->holds > 0)
            let_go(table, shard, run);
        else if (advice == STK_PREFETCH && run->holds > 0 &&
                 load_run(table, shard, run, false) != STK_OK)
            return; /* The sample that needs it will report that. */
    }
}

/* To lose a held run of a compressed shard is to unpack it from its start, and that would push out
 * others. There is a margin, since an extent stays until all its runs are let go. */
static void make_room_for_held_runs(stk_shard_table *table)
{
    const double bytes =
        2.0 * (double)table->held_runs * (double)table->run_length * (double)table->sample_bytes;

    if (stk_shard_holding(table, 0)->file.is_compressed)
        stk_extents_expect(table->extents, (int64_t)STK_MIN(bytes, (double)STK_FAR));
}

void stk_advise_shard(stk_shard_table *table, stk_advice advice, int64_t begin, int64_t end)
{
    stk_shard *shard = stk_shard_holding(table, begin);
    const int64_t first_run = (begin - shard->first) / table->run_length;
    const int64_t end_run =
        stk_ceil_div(STK_MIN(end - shard->first, shard->count), table->run_length);

    pthread_mutex_lock(&table->lock);
    if (make_runs(table, shard) == STK_OK)
        advise_runs(table, shard, advice, shard->runs + first_run, shard->runs + end_run);
    if (advice == STK_WILL_READ)
        make_room_for_held_runs(table);
    pthread_mutex_unlock(&table->lock);
}

/* Samples. */

/* Threads take neighbouring samples in no fixed order, so only the foremost reads ahead. Under the
 * lock. */
static bool leads_in_order(stk_shard_table *table, int64_t index)
{
    const int64_t gain = index - table->furthest_read;
    const int64_t near = STK_CLAMP(table->samples / 16, 2, IN_ORDER_GAP);

    if (llabs(gain) > near)
        table->reads_in_order = 0;
    else if (gain <= 0)
        return false;
    table->furthest_read = index;
    return ++table->reads_in_order > IN_ORDER_READS;
}

/* Under the lock. */
static stk_status find_members(stk_shard_sample *sample, int64_t index)
{
    stk_shard_table *table = sample->table;
    stk_shard *shard = sample->shard;

    STK_TRY(make_runs(table, shard));
    stk_run *run = &shard->runs[(int64_t)sample->place / table->run_length];
    const bool is_in_order = run->holds == 0 && leads_in_order(table, index);
    do
        STK_TRY(load_run(table, shard, run, is_in_order));
    while (!shard->members && !run->members); /* The loader may have let go of it meanwhile. */
    sample->is_held = run->holds > 0;
    sample->is_buffered = sample->is_held || table->is_remote || shard->file.is_compressed;
    sample->is_last = index == shard->first + shard->count - 1;
    sample->ahead = is_in_order ? IN_ORDER_BYTES : 0;
    if (shard->members)
        return STK_OK;
    sample->place %= (size_t)table->run_length;
    if (sample->place >= run->members->count)
        return stk_raise_run_error(table, shard, run);
    sample->members = run->members;
    sample->members->references++;
    return STK_OK;
}

stk_status stk_open_sample(stk_shard_table *table, int64_t index, stk_shard_sample *sample)
{
    stk_shard *shard = stk_shard_holding(table, index);

    *sample =
        (stk_shard_sample){table, shard, shard->members, .place = (size_t)(index - shard->first)};
    if (shard->members && !table->is_remote && !shard->file.is_compressed && table->held_runs == 0)
        return STK_OK;
    pthread_mutex_lock(&table->lock);
    const stk_status status = find_members(sample, index);
    pthread_mutex_unlock(&table->lock);
    return stk_flag_error(status, STK_BAD_SHARD);
}

stk_status stk_read_in_sample(const stk_shard_sample *sample, int64_t offset, void *to,
                              int64_t bytes)
{
    const stk_container *file = &sample->shard->file;
    const int64_t start = sample->members->starts[sample->place];
    int64_t got = 0;

    if (!sample->is_buffered)
        STK_TRY(stk_read_up_to(sample->table->storage, file->path, file->size, offset, to, bytes,
                               &got));
    else
        STK_TRY(stk_extents_read(sample->table->extents, file, offset, to, bytes,
                                 sample->ahead ? start + sample->ahead : 0, &got));
    return got < bytes ? stk_fail_short_read(file->path, offset + got, offset + bytes) : STK_OK;
}

/* What was unpacked stays for as long as there is room, since it is so costly to get again. */
void stk_close_sample(const stk_shard_sample *sample)
{
    const stk_shard *shard = sample->shard;
    const int64_t *starts = sample->members->starts + sample->place;

    if (sample->is_buffered && !sample->is_held && !shard->file.is_compressed)
        stk_extents_release(sample->table->extents, &shard->file, starts[0],
                            sample->is_last ? STK_FAR : starts[1]);
    if (sample->members != shard->members)
        stk_members_release(sample->members);
}
