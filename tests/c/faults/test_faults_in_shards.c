/* Counting remote shards and reading them by blocks, under each fault in turn. */
#include "base/arith.h"
#include "memory_shards.h"
#include "sweep.h"
#include "temp_folder.h"

#include <stoker/manifest.h>

enum { PER_SHARD = 34 }; /* two runs */

/* A call that fails with no step has consumed none. */
static void take_step(stk_loader *loader)
{
    stk_step step = {.size = sizeof step};
    stk_batch *numbers = NULL;

    while (step.count == 0 && !SUCCEEDS(stk_loader_next(loader, STK_FOREVER, &numbers, &step)))
        stop_faults();
    require(step.count > 0, "the epoch ended early");
    require(!numbers || holds_its_indices(numbers, &step), "a sample is wrong");
    expect_number((uint64_t)step.indices[0]);
    stk_batch_release(numbers);
}

static void read_and_resume(stk_loader *loader)
{
    char *saved = NULL;
    int64_t bad_samples = 0;

    take_step(loader);
    if (!INSIST(stk_loader_save(loader, &saved)))
        return;
    INSIST(stk_loader_restore(loader, saved, strlen(saved)));
    expect_text(saved);
    stk_loader_begin(loader);
    take_step(loader);
    stk_loader_errors(loader, &bad_samples);
    require(bad_samples == 0, "a sample is held to be bad");
}

typedef struct {
    stk_graph *graph;
    int64_t cache_bytes;
    bool has_buckets; /* and a selection */
} reading;

static void add_buckets(stk_loader_options *order)
{
    static const int32_t buckets[2 * SHARD_COUNT * PER_SHARD] = {[1] = 1, [70] = 1, [110] = 1};
    static const int64_t selected[] = {0, 1, 33, 40, 69, 70, 101, 110};

    order->buckets = buckets;
    order->buckets_length = STK_COUNT(buckets);
    order->bucket_count = 2;
    order->select = selected;
    order->select_length = STK_COUNT(selected);
}

static void read_by_blocks(const void *context)
{
    const reading *r = context;
    const stk_options options = {sizeof options, 2, 1, .cache = temp_folder,
                                 .cache_bytes = r->cache_bytes};
    stk_loader_options order = {sizeof order, STK_SHUFFLE_BLOCKS, .max_errors = 10};
    stk_pipeline *pipeline = NULL;
    stk_loader *loader = NULL;

    if (r->has_buckets)
        add_buckets(&order);
    if (SUCCEEDS(stk_pipeline_create(r->graph, &options, &pipeline)) &&
        INSIST(stk_loader_create(pipeline, &order, &loader)))
        read_and_resume(loader);
    stk_loader_destroy(loader);
    stk_pipeline_destroy(pipeline);
    recover();
    remove_temp_folder(NULL);
}

static void make_a_manifest(const void *unused)
{
    const stk_options options = {sizeof options, .cache_bytes = -1};
    stk_manifest made = {.size = sizeof made};

    (void)unused;
    if (SUCCEEDS(
            stk_make_manifest(&options, (stk_strings){STK_WORDS("mem://bare/{0,1}"), 1}, &made))) {
        expect_text(made.json);
        expect_text(made.path);
    }
}

TEST(remote_shards)
{
    assert_true(make_temp_folder(NULL) == 0 && remove_temp_folder(NULL) == 0);
    serve_shards(PER_SHARD);
    for (int i = 0; i < SHARD_FOLDERS; i++) {
        /* The cache makes most of the calls, and only the scan uses all of it. */
        const reading r = {read_shards(shard_folders[i]), .cache_bytes = i == 0 ? 1 << 22 : -1};
        sweep(shard_folders[i], read_by_blocks, &r);
        stk_graph_destroy(r.graph);
    }
    const reading mixed = {mix_shards(), -1, true};
    sweep("a mix in buckets", read_by_blocks, &mixed);
    stk_graph_destroy(mixed.graph);
    sweep("a manifest", make_a_manifest, NULL);
    stop_serving_shards();
    conclude(KIND(NO_MEMORY) | KIND(NO_THREAD) | KIND(NO_DESCRIPTOR) | KIND(IO_ERROR));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(remote_shards)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
