#include "probe.h"

#include <unistd.h>

enum { BATCH = 12, DEPTH = 3 };

static probe reader, other;
static atomic_bool is_slow;

static bool dawdle(void)
{
    if (is_slow)
        usleep(1500);
    return true;
}

static stk_pipeline *start(stk_graph *graph, stk_port output, stk_options options)
{
    options.batch_size = BATCH;
    options.cpu_queue_depth = DEPTH;
    is_slow = true;
    stk_pipeline *pipeline = build_pipeline(graph, output, options);
    for (int i = 0; i < DEPTH; i++)
        assert_ok(stk_pipeline_schedule(pipeline));
    return pipeline;
}

/* Each sample is `factor` times its ticket. */
static void check_batch(stk_pipeline *pipeline, int64_t number, int64_t factor)
{
    stk_batch *batch;

    assert_ok(stk_pipeline_fetch(pipeline, STK_FOREVER, &batch));
    assert_ok(stk_pipeline_schedule(pipeline));
    for (int i = 0; i < BATCH; i++)
        assert_int_equal(*(int64_t *)stk_batch_sample(batch, i)->data,
                         factor * (number * BATCH + i));
    stk_batch_release(batch);
}

TEST(slow_reads_overlap_and_each_is_made_once)
{
    for (int trial = 0; trial < 12; trial++) {
        stk_graph *graph = new_graph();
        reader = (probe){.hold = dawdle, .ragged = trial % 2};
        other = (probe){0};
        const stk_port read = add_probe(graph, READER, NO_INPUT, &reader);
        const stk_options options = {.num_threads = 1 + trial % 2,
                                     .concurrency = STK_CONCURRENCY_FULL + trial % 3,
                                     .max_memory = trial % 4 == 3 ? 1 << 24 : 0};
        stk_pipeline *pipeline =
            start(graph, add_probe(graph, trial < 6 ? PER_SAMPLE : SERIAL, read, &other), options);

        for (int number = 0; number < 24; number++) {
            is_slow = number % 12 < 3;
            check_batch(pipeline, number, 2);
        }
        assert_ok(stk_pipeline_settle(pipeline, STK_FOREVER));
        assert_true(reader.most_inside > options.num_threads);
        assert_true(other.most_inside <= options.num_threads);
        if (trial < 6 && !options.max_memory)
            assert_int_equal(reader.samples, (24 + DEPTH) * BATCH);
        stk_pipeline_destroy(pipeline);
    }
}

TEST(a_reader_may_depend_on_another_reader_or_another_unit)
{
    static const probe_kind kinds[] = {READER, JOIN, SERIAL};

    for (int i = 0; i < 3; i++) {
        stk_graph *graph = new_graph();
        reader = (probe){.hold = dawdle};
        other = (probe){0};
        const stk_port first = add_probe(graph, kinds[i], NO_INPUT, &other);
        stk_pipeline *pipeline =
            start(graph, add_probe(graph, READER, first, &reader), (stk_options){.num_threads = 1});

        for (int number = 0; number < 6; number++)
            check_batch(pipeline, number, 2);
        assert_true(reader.most_inside > 1);
        stk_pipeline_destroy(pipeline);
    }
}

TEST(a_failed_read_spoils_only_its_own_batch)
{
    stk_graph *graph = new_graph();
    reader = (probe){.hold = dawdle, .fail_every = 3 * BATCH + 1};
    stk_pipeline *pipeline =
        start(graph, add_probe(graph, READER, NO_INPUT, &reader), (stk_options){.num_threads = 2});

    for (int number = 0; number < 12; number++) {
        stk_batch *batch;
        if (number % 3) {
            check_batch(pipeline, number, 1);
            continue;
        }
        assert_fails(stk_pipeline_fetch(pipeline, STK_FOREVER, &batch), STK_ERROR_DATA, "is bad");
        assert_ok(stk_pipeline_schedule(pipeline));
    }
    stk_pipeline_destroy(pipeline);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slow_reads_overlap_and_each_is_made_once),
        cmocka_unit_test(a_reader_may_depend_on_another_reader_or_another_unit),
        cmocka_unit_test(a_failed_read_spoils_only_its_own_batch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
