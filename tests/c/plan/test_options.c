/* From the options that a C program gives to those in force. */
#include "os/thread.h"
#include "pipelines.h"
#include "plan/options.h"

#include <math.h>
#include <stdlib.h>

static stk_options resolved;

static stk_status resolve(stk_options given)
{
    given.size = given.size ? given.size : sizeof given;
    given.batch_size = 1;
    return stk_resolve_options(&given, &resolved);
}

TEST(the_environment_supplies_only_defaults)
{
    assert_ok(resolve((stk_options){0}));
    assert_true(resolved.retry_seconds == 60 && resolved.read_ahead_bytes == 256 << 20);
    assert_true(resolved.stall_seconds == 60 && resolved.max_jpeg_scans == 500);
    assert_true(resolved.max_video_frames == 1 << 23 && resolved.max_clip_frames == 1 << 16);
    assert_true(resolved.max_audio_samples == 1 << 30 && resolved.max_sample_rate == 768000);

    setenv("STOKER_RETRY_SECONDS", "0", true);
    setenv("STOKER_READ_AHEAD_BYTES", "1000", true);
    assert_ok(resolve((stk_options){0}));
    assert_true(resolved.retry_seconds == -1 && resolved.read_ahead_bytes == 1000);
    assert_ok(resolve((stk_options){.retry_seconds = 0.5, .read_ahead_bytes = 7}));
    assert_true(resolved.retry_seconds == 0.5 && resolved.read_ahead_bytes == 7);

    setenv("STOKER_RETRY_SECONDS", "-1", true);
    assert_fails(resolve((stk_options){0}), STK_ERROR_ARGUMENT, "STOKER_RETRY_SECONDS must be");
    unsetenv("STOKER_RETRY_SECONDS");
    unsetenv("STOKER_READ_AHEAD_BYTES");
}

TEST(odd_values_are_refused_or_clamped)
{
    assert_ok(resolve((stk_options){.retry_seconds = -0.5}));
    assert_true(resolved.retry_seconds == -1);
    assert_ok(resolve((stk_options){.retry_seconds = INFINITY}));
    assert_true(resolved.retry_seconds == INT32_MAX);
    assert_fails(resolve((stk_options){.retry_seconds = NAN}), STK_ERROR_ARGUMENT, "retry_seconds");
    assert_fails(resolve((stk_options){.read_ahead_bytes = -1}), STK_ERROR_ARGUMENT, "read_ahead");
    assert_fails(resolve((stk_options){.stall_seconds = -1}), STK_ERROR_ARGUMENT, "stall_seconds");
    assert_fails(resolve((stk_options){.max_pixels = -1}), STK_ERROR_ARGUMENT, "max_pixels");
    assert_fails(resolve((stk_options){.max_video_frames = -1}), STK_ERROR_ARGUMENT, "max_video");
    assert_fails(resolve((stk_options){.max_clip_frames = -1}), STK_ERROR_ARGUMENT, "max_clip");
    assert_fails(resolve((stk_options){.max_audio_samples = -1}), STK_ERROR_ARGUMENT, "max_audio");
    assert_fails(resolve((stk_options){.max_sample_rate = -1}), STK_ERROR_ARGUMENT, "sample_rate");
}

TEST(an_older_struct_gets_the_defaults)
{
    assert_ok(resolve((stk_options){offsetof(stk_options, retry_seconds), .max_pixels = 5}));
    assert_int_equal(resolved.max_pixels, 1 << 29);
}

static void *check_pixels(void *status)
{
    *(stk_status *)status = stk_check_limit(STK_LIMIT_PIXELS, 101);
    return NULL;
}

static stk_status open_on_a_thread(stk_workspace *ws, void **state)
{
    stk_status status = STK_OK;
    pthread_t thread;

    (void)state;
    assert_int_equal(stk_workspace_options(ws)->max_pixels, 100);
    assert_int_equal(stk_thread_start(&thread, check_pixels, &status), 0);
    pthread_join(thread, NULL);
    assert_int_equal(status, STK_ERROR_LIMIT);
    return STK_OK;
}

TEST(limits_reach_the_threads_of_a_build_and_end_with_it)
{
    const stk_op *coin_flip = NULL;
    assert_ok(stk_find_operator("random.coin_flip", &coin_flip));
    stk_op op = *coin_flip;
    op.open = open_on_a_thread;

    stk_graph *graph = new_graph();
    stk_pipeline *pipeline = build_pipeline(graph, add_custom(graph, &op, NO_INPUT, NULL),
                                            (stk_options){.batch_size = 1, .max_pixels = 100});
    assert_ok(stk_check_limit(STK_LIMIT_PIXELS, 101));
    stk_pipeline_destroy(pipeline);
}

TEST(texts_outlive_those_who_gave_them)
{
    stk_options options = {sizeof options, 1, .jpeg_index = "\xff", .jpeg_index_group = "job"};
    stk_graph *graph = new_graph();
    stk_pipeline *pipeline = NULL;
    char *json = NULL;

    assert_ok(stk_graph_add_output(graph, add_builtin(graph, "random.coin_flip", NO_INPUT, NULL)));
    assert_ok(stk_graph_save(graph, &options, &json));
    stk_graph_destroy(graph);
    assert_ok(stk_graph_load(json, strlen(json), &graph, &options));
    stk_text_free(json);
    assert_ok(stk_pipeline_create(graph, &options, &pipeline));
    stk_graph_destroy(graph);
    assert_string_equal(stk_pipeline_options(pipeline)->jpeg_index, "\xff");
    assert_string_equal(stk_pipeline_options(pipeline)->jpeg_index_group, "job");
    stk_pipeline_destroy(pipeline);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_environment_supplies_only_defaults),
        cmocka_unit_test(odd_values_are_refused_or_clamped),
        cmocka_unit_test(an_older_struct_gets_the_defaults),
        cmocka_unit_test(limits_reach_the_threads_of_a_build_and_end_with_it),
        cmocka_unit_test(texts_outlive_those_who_gave_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
