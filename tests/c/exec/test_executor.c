#include "probe.h"

#include <pthread.h>

static void check_multiples(const stk_batch *batch, int64_t first_ticket, int64_t factor)
{
    const char *next = stk_batch_data(batch);

    for (int i = 0; i < stk_batch_size(batch); i++) {
        const stk_tensor *sample = stk_batch_sample(batch, i);
        assert_ptr_equal(sample->data, next);
        for (int64_t j = 0; j < sample->shape[0]; j++)
            assert_int_equal(((const int64_t *)sample->data)[j], (first_ticket + i) * factor);
        next += stk_tensor_bytes(sample);
    }
    assert_ptr_equal(next, (const char *)stk_batch_data(batch) + stk_batch_bytes(batch));
}

static stk_options random_options(stk_random *random)
{
    return (stk_options){.batch_size = (int)random_between(random, 1, 40),
                         .num_threads = (int)random_between(random, 1, 5),
                         .cpu_queue_depth = (int)random_between(random, 1, 4),
                         .concurrency = (stk_concurrency)random_between(random, 0, 2),
                         .queue_policy = (stk_queue_policy)random_between(random, 0, 2)};
}

enum { NODES = 7, ITERATIONS = 6 };

/* In a tree of probes, a node at depth d gives d times the ticket. Each node is an output. */
static void check_random_tree(stk_random *random)
{
    const stk_options options = random_options(random);
    stk_graph *graph = new_graph();
    probe probes[NODES] = {0};
    probe_kind kinds[NODES];
    int depths[NODES];
    stk_batch *outputs[ITERATIONS][NODES];

    for (int i = 0; i < NODES; i++) {
        const int parent = (int)random_between(random, -1, i - 1);
        depths[i] = parent < 0 ? 1 : depths[parent] + 1;
        kinds[i] = (probe_kind)random_between(random, 0, 2);
        probes[i].ragged = random_between(random, 0, 1);
        add_probe(graph, kinds[i], (stk_port){parent, 0}, &probes[i]);
        if (i > 0)
            assert_ok(stk_graph_add_output(graph, (stk_port){i - 1, 0}));
    }
    stk_pipeline *pipeline = build_pipeline(graph, (stk_port){NODES - 1, 0}, options);
    for (int n = 0; n < ITERATIONS; n++)
        assert_ok(stk_pipeline_run(pipeline, outputs[n]));
    stk_pipeline_destroy(pipeline);
    for (int i = 0; i < NODES; i++) {
        assert_false(kinds[i] == SERIAL && (probes[i].out_of_order || probes[i].most_inside > 1));
        for (int n = 0; n < ITERATIONS; n++) {
            assert_int_equal(stk_batch_size(outputs[n][i]), options.batch_size);
            check_multiples(outputs[n][i], (int64_t)n * options.batch_size, depths[i]);
            stk_batch_release(outputs[n][i]);
        }
    }
}

TEST(results_are_right_under_any_policy_and_outlive_the_pipeline)
{
    for (uint64_t trial = 0; trial < 150; trial++) {
        stk_random random = test_random(trial);
        check_random_tree(&random);
    }
}

TEST(an_error_belongs_to_its_iteration_and_its_first_bad_sample)
{
    for (uint64_t trial = 0; trial < 30; trial++) {
        stk_random random = test_random(trial);
        stk_options options = random_options(&random);
        stk_graph *graph = new_graph();
        probe first = {.fail_every = 25}, second = {0};
        stk_batch *batch = NULL;

        options.batch_size = 10;
        const stk_port bad = add_probe(graph, (probe_kind)(trial % 3), NO_INPUT, &first);
        stk_pipeline *pipeline =
            build_pipeline(graph, add_probe(graph, JOIN, bad, &second), options);
        assert_fails(stk_pipeline_run(pipeline, &batch), STK_ERROR_DATA, "probe: ticket 0 is bad");
        assert_ok(stk_pipeline_run(pipeline, &batch));
        check_multiples(batch, 10, 2);
        stk_batch_release(batch);
        assert_fails(stk_pipeline_run(pipeline, &batch), STK_ERROR_DATA, "ticket 25 is bad");
        stk_pipeline_destroy(pipeline);
    }
}

static void count_release(void *count)
{
    ++*(atomic_int *)count;
}

static stk_pipeline *fed_pipeline(bool blocking)
{
    stk_graph *graph = new_graph();
    const stk_port input =
        add_builtin(graph, "external_source", NO_INPUT,
                    STK_ARGS(STK_TEXT("name", "in"), STK_NUMBERS("blocking", blocking)));
    return build_pipeline(graph, input, (stk_options){.batch_size = 2, .num_threads = 2});
}

TEST(borrowed_memory_is_released_once_whatever_happens)
{
    int64_t value = 0;
    const stk_tensor sample = {.data = &value, .type = STK_INT64, .ndim = 1, .shape = {1}};
    atomic_int released = 0;
    const stk_feed good = {.name = "in",
                           .samples = &sample,
                           .count = 1,
                           .release = count_release,
                           .context = &released};
    stk_feed misnamed = good;
    stk_pipeline *pipeline = fed_pipeline(false);
    stk_batch *batch = NULL;

    misnamed.name = "inn";
    assert_fails(stk_pipeline_feed(pipeline, (stk_feed[]){good, misnamed}, 2), STK_ERROR_NAME,
                 "did you mean 'in'");
    assert_int_equal(released, 2);
    assert_fails(stk_pipeline_schedule(pipeline), STK_ERROR_INDEX, "no batch was fed");
    assert_ok(stk_pipeline_feed(pipeline, (stk_feed[]){good, good}, 2));
    assert_ok(stk_pipeline_schedule(pipeline));
    assert_ok(stk_pipeline_fetch(pipeline, STK_FOREVER, &batch));
    assert_int_equal(released, 3);
    assert_int_equal(stk_batch_size(batch), 1);
    stk_batch_release(batch);
    stk_pipeline_destroy(pipeline);
    assert_int_equal(released, 4);
}

static void *stop_pipeline(void *pipeline)
{
    stk_pipeline_stop(pipeline, STK_FOREVER);
    return NULL;
}

TEST(waiting_ends_with_a_timeout_or_a_stop)
{
    stk_pipeline *pipeline = fed_pipeline(true);
    stk_batch *batch = NULL;
    pthread_t stopper;

    assert_fails(stk_pipeline_fetch(pipeline, STK_FOREVER, &batch), STK_ERROR_STATE,
                 "nothing to fetch");
    assert_ok(stk_pipeline_schedule(pipeline));
    assert_fails(stk_pipeline_fetch(pipeline, 5, &batch), STK_TIMED_OUT, "5 ms");
    assert_int_equal(pthread_create(&stopper, NULL, stop_pipeline, pipeline), 0);
    assert_fails(stk_pipeline_fetch(pipeline, STK_FOREVER, &batch), STK_ERROR_STATE, "stopped");
    pthread_join(stopper, NULL);
    assert_fails(stk_pipeline_schedule(pipeline), STK_ERROR_STATE, "stopped");
    stk_pipeline_destroy(pipeline);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(results_are_right_under_any_policy_and_outlive_the_pipeline),
        cmocka_unit_test(an_error_belongs_to_its_iteration_and_its_first_bad_sample),
        cmocka_unit_test(borrowed_memory_is_released_once_whatever_happens),
        cmocka_unit_test(waiting_ends_with_a_timeout_or_a_stop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
