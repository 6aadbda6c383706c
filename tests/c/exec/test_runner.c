/* One sample on the calling thread. */
#include "pipelines.h"

#include <stoker/runner.h>

enum { HEIGHT = 6, WIDTH = 8 };

static stk_tensor image_in(void *memory, int64_t height, int64_t width)
{
    stk_tensor tensor = {memory, STK_UINT8, 3, .shape = {height, width, 1}};

    stk_tensor_set_dense_strides(&tensor);
    return tensor;
}

static int add_plan(stk_runner *runner, stk_graph *graph, stk_port output)
{
    int plan = -1;

    assert_ok(stk_graph_add_output(graph, output));
    assert_ok(stk_runner_add(runner, graph, &plan));
    stk_graph_destroy(graph);
    return plan;
}

/* Its inputs are an image, and the argument of the operator. */
static int plan_of(stk_runner *runner, const char *op, const char *argument)
{
    stk_graph *graph = new_graph();
    const stk_port image =
        add_builtin(graph, "external_source", NO_INPUT, STK_ARGS(STK_TEXT("layout", "HWC")));
    const stk_port value = add_builtin(graph, "external_source", NO_INPUT, NULL);

    return add_plan(runner, graph,
                    add_builtin(graph, op, image, STK_ARGS(STK_FROM(argument, value))));
}

static stk_status run(stk_runner *runner, int plan, double argument, stk_tensor output)
{
    static uint8_t levels[HEIGHT * WIDTH];
    const stk_tensor inputs[] = {image_in(levels, HEIGHT, WIDTH), {&argument, .type = STK_FLOAT64}};

    for (int i = 0; i < HEIGHT * WIDTH; i++)
        levels[i] = (uint8_t)i;
    return stk_runner_run(runner, &(stk_sample_call){sizeof(stk_sample_call), plan, inputs, 2,
                                                     &output, .output_count = 1});
}

TEST(plans_take_their_arguments_from_the_call_and_write_where_it_says)
{
    const guarded out = guarded_alloc(HEIGHT * WIDTH, false);
    const uint8_t *levels = out.data;
    stk_runner *runner = NULL;

    assert_ok(stk_runner_create(NULL, &runner));
    const int solarize = plan_of(runner, "solarize", "threshold");
    const int flip = plan_of(runner, "flip", "horizontal"); /* Its result is a view. */
    for (int value = 0; value < 2; value++) {
        assert_ok(run(runner, solarize, 5 + value, image_in(out.data, HEIGHT, WIDTH)));
        assert_int_equal(levels[5], value ? 5 : 250);
        assert_ok(run(runner, flip, value, image_in(out.data, HEIGHT, WIDTH)));
        assert_int_equal(levels[WIDTH], value ? 2 * WIDTH - 1 : WIDTH);
    }
    stk_runner_destroy(runner);
    guarded_free(out);
}

TEST(a_call_that_does_not_fit_is_refused_and_the_next_one_works)
{
    const guarded out = guarded_alloc(4 * 4, false);
    stk_tensor sparse = image_in(out.data, 2, 2);
    stk_runner *runner = NULL;

    sparse.strides[0] = 8;
    assert_ok(stk_runner_create(NULL, &runner));
    const int plan = plan_of(runner, "resize", "size");
    assert_fails(run(runner, plan, 5, image_in(out.data, 4, 4)), STK_ERROR_DATA,
                 "output 0 is uint8 (5, 5, 1) HWC, but its memory is for uint8 (4, 4, 1)");
    assert_fails(run(runner, plan, 1e30, image_in(out.data, 4, 4)), STK_ERROR_ARGUMENT, "'size'");
    assert_fails(run(runner, plan, 2, sparse), STK_ERROR_ARGUMENT, "not dense");
    assert_fails(run(runner, plan + 1, 4, sparse), STK_ERROR_INDEX, "no plan 1");
    assert_fails(stk_runner_run(runner, &(stk_sample_call){.size = sizeof(stk_sample_call)}),
                 STK_ERROR_ARGUMENT, "has 2 inputs and 1 outputs");
    assert_ok(run(runner, plan, 4, image_in(out.data, 4, 4)));
    stk_runner_destroy(runner);
    guarded_free(out);
}

TEST(draws_follow_the_seed_and_the_ticket_as_in_a_pipeline)
{
    const stk_options options = {sizeof options, .batch_size = 3, .seed = 7};
    stk_graph *graphs[] = {new_graph(), new_graph()};
    stk_pipeline *pipeline =
        build_pipeline(graphs[0], add_builtin(graphs[0], "random.normal", NO_INPUT, NULL), options);
    stk_runner *runner = NULL;
    stk_batch *batch = NULL;
    int64_t elapsed_ns = 0;
    float drawn = 0;
    const stk_tensor output = {&drawn, .type = STK_FLOAT32};
    stk_sample_call call = {sizeof call, .outputs = &output, 1, .elapsed_ns = &elapsed_ns};

    assert_ok(stk_pipeline_run(pipeline, &batch));
    assert_ok(stk_runner_create(&options, &runner));
    add_plan(runner, graphs[1], add_builtin(graphs[1], "random.normal", NO_INPUT, NULL));
    for (call.ticket = 0; call.ticket < 3; call.ticket++) {
        assert_ok(stk_runner_run(runner, &call));
        assert_memory_equal(&drawn, stk_batch_sample(batch, (int)call.ticket)->data, sizeof drawn);
    }
    assert_true(elapsed_ns > 0);
    stk_batch_release(batch);
    stk_pipeline_destroy(pipeline);
    stk_runner_destroy(runner);
}

TEST(a_node_that_needs_a_batch_is_refused)
{
    stk_graph *graph = new_graph();
    stk_runner *runner = NULL;
    int plan = 0;

    assert_ok(stk_graph_add_output(graph, add_builtin(graph, "batch_permutation", NO_INPUT, NULL)));
    assert_ok(stk_runner_create(NULL, &runner));
    assert_fails(stk_runner_add(runner, graph, &plan), STK_ERROR_ARGUMENT, "one sample at a time");
    stk_runner_destroy(runner);
    stk_graph_destroy(graph);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plans_take_their_arguments_from_the_call_and_write_where_it_says),
        cmocka_unit_test(a_call_that_does_not_fit_is_refused_and_the_next_one_works),
        cmocka_unit_test(draws_follow_the_seed_and_the_ticket_as_in_a_pipeline),
        cmocka_unit_test(a_node_that_needs_a_batch_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
