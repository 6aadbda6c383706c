#include "exec/profile.h"
#include "pipelines.h"

#include <jansson.h>
#include <string.h>

static stk_pipeline *new_pipeline(void)
{
    stk_graph *graph = new_graph();
    const stk_port output = add_builtin(graph, "random.uniform", NO_INPUT, NULL);

    return build_pipeline(graph, output, (stk_options){.batch_size = 8, .num_threads = 3});
}

static void run(stk_pipeline *pipeline)
{
    stk_batch *batch = NULL;

    assert_ok(stk_pipeline_run(pipeline, &batch));
    stk_batch_release(batch);
}

TEST(profiles_come_and_go_while_workers_run)
{
    stk_pipeline *pipeline = new_pipeline();

    for (int batches = 0; batches < 10; batches++) {
        stk_profile *profile = NULL;
        char *text = NULL;

        assert_ok(stk_profile_start(pipeline, &profile));
        for (int i = 0; i < batches; i++)
            run(pipeline);
        assert_fails(stk_profile_text(profile, STK_PROFILE_JSON, &text), STK_ERROR_STATE, "still");
        stk_profile_stop(profile);
        run(pipeline);
        assert_ok(stk_profile_text(profile, STK_PROFILE_JSON, &text));
        json_t *json = json_loads(text, 0, NULL);
        assert_non_null(json);
        assert_int_equal(json_integer_value(json_object_get(json, "batches")), batches);
        json_decref(json);
        stk_text_free(text);
        stk_profile_destroy(profile);
    }
    stk_pipeline_destroy(pipeline);
}

TEST(a_long_run_keeps_its_latest_spans)
{
    stk_pipeline *pipeline = new_pipeline();
    stk_profile *profile = NULL;
    char *text = NULL;

    assert_ok(stk_profile_start(pipeline, &profile));
    assert_ok(stk_pipeline_settle(pipeline, STK_FOREVER)); /* the one wait */
    for (int i = 0; i < STK_MOST_SPANS + 6; i++)
        stk_pipeline_note_input(pipeline, 1);
    stk_profile_stop(profile);
    assert_ok(stk_profile_text(profile, STK_PROFILE_TRACE, &text));
    assert_non_null(strstr(text, "\"dropped_spans\":7}"));
    assert_null(strstr(text, "\"wait\""));
    stk_text_free(text);
    stk_profile_destroy(profile);
    stk_pipeline_destroy(pipeline);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(profiles_come_and_go_while_workers_run),
        cmocka_unit_test(a_long_run_keeps_its_latest_spans),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
