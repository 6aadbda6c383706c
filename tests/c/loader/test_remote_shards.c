/* Many threads on remote shards, for the sanitizers' sake as much as for the results. */
#include "base/arith.h"
#include "memory_shards.h"
#include "temp_folder.h"

enum { PER_SHARD = 1500, SAMPLES = SHARD_COUNT * PER_SHARD };

static void take_steps(stk_loader *loader, int64_t most, uint8_t *seen)
{
    stk_step step = {.size = sizeof step, .count = 1};

    stk_loader_begin(loader);
    while (most-- > 0) {
        stk_batch *numbers = NULL;
        assert_ok(stk_loader_next(loader, STK_FOREVER, &numbers, &step));
        if (step.count == 0)
            return;
        assert_true(holds_its_indices(numbers, &step));
        for (int i = 0; i < step.count; i++)
            seen[(int64_t)step.sources[i] * SAMPLES + step.indices[i]] += step.valid[i];
        stk_batch_release(numbers);
    }
}

/* Goes on from `from`, if there is such a state, and gives the next. */
static char *run_world(const stk_graph *graph, stk_random *random, stk_loader_options order,
                       const char *from, int64_t steps, uint8_t *seen)
{
    const stk_options options = {
        sizeof options,       .batch_size = (int)random_between(random, 8, 40),
        .num_threads = 4,     .read_ahead_bytes = 1 << random_between(random, 10, 26),
        .cache = temp_folder, .cache_bytes = random_between(random, 0, 1) ? 1 << 21 : -1};
    char *saved = NULL;

    order.world_size = (int)random_between(random, 1, 3);
    for (; order.rank < order.world_size; order.rank++) {
        stk_pipeline *pipeline = NULL;
        stk_loader *loader = NULL;
        assert_ok(stk_pipeline_create(graph, &options, &pipeline));
        assert_ok(stk_loader_create(pipeline, &order, &loader));
        if (from)
            assert_ok(stk_loader_restore(loader, from, strlen(from)));
        take_steps(loader, steps, seen);
        if (order.rank == 0)
            assert_ok(stk_loader_save(loader, &saved));
        stk_loader_destroy(loader);
        stk_pipeline_destroy(pipeline);
    }
    return saved;
}

TEST(an_epoch_that_is_resumed_is_exact)
{
    static const stk_shuffling orders[] = {STK_SHUFFLE_BLOCKS, STK_SHUFFLE, STK_IN_ORDER};

    serve_shards(PER_SHARD);
    for (uint64_t trial = 0; trial < 3 * (uint64_t)SHARD_FOLDERS; trial++) {
        stk_random random = test_random(trial);
        stk_graph *graph = read_shards(shard_folders[trial / 3]);
        const stk_loader_options order = {sizeof order, .shuffle = orders[trial % 3]};
        uint8_t seen[SAMPLES] = {0};
        char *saved = run_world(graph, &random, order, NULL, 20, seen);
        stk_text_free(run_world(graph, &random, order, saved, SAMPLES, seen));
        for (int i = 0; i < SAMPLES; i++)
            assert_int_equal(seen[i], 1);
        stk_text_free(saved);
        stk_graph_destroy(graph);
    }
    stop_serving_shards();
}

TEST(so_is_one_of_a_mix_in_buckets)
{
    static int32_t buckets[2 * SAMPLES];
    const stk_loader_options order = {sizeof order, STK_SHUFFLE_BLOCKS, .buckets = buckets,
                                      .buckets_length = STK_COUNT(buckets), .bucket_count = 20};

    serve_shards(PER_SHARD);
    stk_graph *graph = mix_shards();
    for (uint64_t trial = 0; trial < 3; trial++) {
        stk_random random = test_random(trial);
        uint8_t seen[2 * SAMPLES] = {0};
        for (size_t i = 0; i < STK_COUNT(buckets); i++)
            buckets[i] = (int32_t)random_between(&random, 0, random_between(&random, 0, 19));
        char *saved = run_world(graph, &random, order, NULL, 20, seen);
        stk_text_free(run_world(graph, &random, order, saved, SAMPLES, seen));
        for (size_t i = 0; i < STK_COUNT(seen); i++)
            assert_int_equal(seen[i], 1);
        stk_text_free(saved);
    }
    stk_graph_destroy(graph);
    stop_serving_shards();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_epoch_that_is_resumed_is_exact),
        cmocka_unit_test(so_is_one_of_a_mix_in_buckets),
    };

    return cmocka_run_group_tests(tests, make_temp_folder, remove_temp_folder);
}
