#include "probe.h"

#include <unistd.h>

static probe left, right;
static atomic_bool released;

static bool both_have_begun(void)
{
    return left.samples > 0 && right.samples > 0;
}

static bool is_released(void)
{
    return released;
}

static stk_pipeline *two_branches(stk_concurrency concurrency, bool (*hold)(void))
{
    stk_graph *graph = new_graph();

    left = right = (probe){.hold = hold};
    assert_ok(stk_graph_add_output(graph, add_probe(graph, SERIAL, NO_INPUT, &left)));
    stk_pipeline *pipeline = build_pipeline(
        graph, add_probe(graph, SERIAL, NO_INPUT, &right),
        (stk_options){.batch_size = 1, .num_threads = 3, .concurrency = concurrency});
    assert_ok(stk_pipeline_schedule(pipeline));
    return pipeline;
}

TEST(independent_units_overlap_under_full_concurrency)
{
    stk_pipeline *pipeline = two_branches(STK_CONCURRENCY_FULL, both_have_begun);

    assert_ok(stk_pipeline_settle(pipeline, STK_FOREVER));
    assert_true(both_have_begun() && !left.gave_up && !right.gave_up);
    stk_pipeline_destroy(pipeline);
}

TEST(units_take_turns_under_the_other_policies)
{
    for (stk_concurrency policy = STK_CONCURRENCY_BACKEND; policy <= STK_CONCURRENCY_NONE;
         policy++) {
        released = false;
        stk_pipeline *pipeline = two_branches(policy, is_released);
        while (left.samples == 0)
            usleep(1000);
        assert_int_equal(stk_pipeline_settle(pipeline, 50), STK_TIMED_OUT);
        assert_int_equal(right.samples, 0);
        released = true;
        assert_ok(stk_pipeline_settle(pipeline, STK_FOREVER));
        assert_int_equal(right.samples, 1);
        stk_pipeline_destroy(pipeline);
    }
}

static bool two_samples_have_begun(void)
{
    return left.samples >= 2;
}

TEST(the_samples_of_one_unit_overlap_even_with_no_concurrency)
{
    stk_graph *graph = new_graph();

    left = (probe){.hold = two_samples_have_begun};
    stk_pipeline *pipeline = build_pipeline(
        graph, add_probe(graph, PER_SAMPLE, NO_INPUT, &left),
        (stk_options){.batch_size = 2, .num_threads = 2, .concurrency = STK_CONCURRENCY_NONE});
    assert_ok(stk_pipeline_schedule(pipeline));
    assert_ok(stk_pipeline_settle(pipeline, STK_FOREVER));
    assert_true(left.samples == 2 && !left.gave_up);
    stk_pipeline_destroy(pipeline);
}

/* How many iterations each of three units in a row has run, with nothing fetched, and then one. */
static void check_run_ahead(stk_queue_policy policy, const int expected[3])
{
    stk_graph *graph = new_graph();
    stk_port port = NO_INPUT;
    probe probes[3] = {0};
    stk_batch *batch = NULL;

    for (int i = 0; i < 3; i++)
        port = add_probe(graph, JOIN, port, &probes[i]);
    stk_pipeline *pipeline = build_pipeline(
        graph, port,
        (stk_options){
            .batch_size = 1, .num_threads = 2, .cpu_queue_depth = 3, .queue_policy = policy});
    for (int i = 0; i < 20; i++)
        assert_ok(stk_pipeline_schedule(pipeline));
    for (int fetched = 0; fetched < 2; fetched++) {
        assert_ok(stk_pipeline_settle(pipeline, STK_FOREVER));
        for (int i = 0; i < 3; i++)
            assert_int_equal(probes[i].samples, expected[i] + fetched);
        assert_ok(stk_pipeline_fetch(pipeline, STK_FOREVER, &batch));
        stk_batch_release(batch);
    }
    stk_pipeline_destroy(pipeline);
}

TEST(the_queue_policy_sets_how_far_each_unit_runs_ahead)
{
    check_run_ahead(STK_QUEUE_FULLY_BUFFERED, (int[]){9, 6, 3});
    check_run_ahead(STK_QUEUE_BACKEND_CHANGE, (int[]){5, 4, 3});
    check_run_ahead(STK_QUEUE_OUTPUT_ONLY, (int[]){5, 4, 3});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(independent_units_overlap_under_full_concurrency),
        cmocka_unit_test(units_take_turns_under_the_other_policies),
        cmocka_unit_test(the_samples_of_one_unit_overlap_even_with_no_concurrency),
        cmocka_unit_test(the_queue_policy_sets_how_far_each_unit_runs_ahead),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
