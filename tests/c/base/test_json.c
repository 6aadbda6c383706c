#include "pipelines.h"

static char *saved_example(void)
{
    const stk_options options = {
        .size = sizeof options, .batch_size = 3, .num_threads = 1, .seed = 7};
    stk_graph *graph = new_graph();
    char *json = NULL;

    const stk_port mean =
        add_builtin(graph, "constant", NO_INPUT, STK_ARGS(STK_NUMBERS("value", 0.1)));
    const stk_port draws = add_builtin(
        graph, "random.normal", NO_INPUT,
        STK_ARGS(STK_FROM("mean", mean), STK_NUMBERS("stddev", 0), STK_NUMBERS("shape", 2, 2),
                 STK_NUMBERS("dtype", STK_FLOAT32), STK_TEXT("name", "caf\xe9")));
    assert_ok(stk_graph_add_output(graph, draws));
    assert_ok(stk_graph_save(graph, &options, &json));
    stk_graph_destroy(graph);
    return json;
}

TEST(a_saved_graph_runs)
{
    char *json = saved_example(), *dot = NULL;
    stk_options options = {.size = sizeof options};
    stk_graph *graph = NULL;
    stk_pipeline *pipeline = NULL;
    stk_batch *batch = NULL;

    assert_ok(stk_graph_load(json, strlen(json), &graph, &options));
    assert_ok(stk_pipeline_create(graph, &options, &pipeline));
    assert_ok(stk_pipeline_run(pipeline, &batch));
    assert_int_equal(stk_batch_bytes(batch), 3 * 4 * sizeof(float));
    assert_true(((const float *)stk_batch_data(batch))[11] == 0.1F);
    assert_ok(stk_pipeline_dot(pipeline, STK_DOT_TENSORS, &dot));
    assert_non_null(strstr(dot, "caf\\\\xe9"));
    stk_text_free(dot);
    stk_batch_release(batch);
    stk_pipeline_destroy(pipeline);
    stk_graph_destroy(graph);
    stk_text_free(json);
}

TEST(a_damaged_file_is_loaded_or_refused)
{
    static const char replacements[] = "0123456789-\"[]{},:e. a";
    char *json = saved_example();
    const size_t length = strlen(json);
    int loaded = 0;

    for (uint64_t trial = 0; trial < 5000; trial++) {
        stk_random random = test_random(trial);
        stk_options options = {.size = sizeof options};
        stk_graph *graph = NULL;
        char *place = json + random_between(&random, 0, (int64_t)length - 1);
        const char kept = *place;

        *place = replacements[random_between(&random, 0, sizeof replacements - 1)];
        if (stk_graph_load(json, length, &graph, &options) == STK_OK)
            loaded++;
        else
            assert_non_null(strstr(stk_last_error(), "cannot load the pipeline: "));
        stk_graph_destroy(graph);
        *place = kept;
    }
    assert_in_range(loaded, 1, 1000);
    stk_text_free(json);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_saved_graph_runs),
        cmocka_unit_test(a_damaged_file_is_loaded_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
