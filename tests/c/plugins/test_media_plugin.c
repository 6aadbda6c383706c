/* A plug-in's media backend. The tests depend on their order, since one stays loaded for good. */
#include "pipelines.h"
#include "toy_video.h"

#include <dlfcn.h>

enum { FRAMES = 3, HEIGHT = 4, WIDTH = 6 };

static stk_media_backend *offered;

static int open_plugin(void **state)
{
    *state = dlopen(PLUGIN, RTLD_NOW);
    offered = *state ? dlsym(*state, "blank_backend") : NULL;
    return offered ? 0 : -1;
}

static stk_status build_decoder(stk_pipeline **pipeline)
{
    const toy_file file = make_toy_file((toy_video){FRAMES, HEIGHT, WIDTH, .shift = 1});
    const stk_arg value = {"value", STK_ARG_NUMBERS, .numbers = toy_file_tensor(&file)};
    const stk_options options = {sizeof options, .batch_size = 1, .num_threads = 1};
    stk_graph *graph = new_graph();

    const stk_port bytes = add_builtin(graph, "constant", NO_INPUT, STK_ARGS(value));
    assert_ok(stk_graph_add_output(graph, add_builtin(graph, "decoders.video", bytes, NULL)));
    const stk_status status = stk_pipeline_create(graph, &options, pipeline);
    stk_graph_destroy(graph);
    return status;
}

static stk_status decode(stk_pipeline *pipeline)
{
    static const int64_t shape[] = {FRAMES, HEIGHT, WIDTH, 3};
    stk_batch *clips = NULL;

    STK_TRY(stk_pipeline_schedule(pipeline));
    STK_TRY(stk_pipeline_fetch(pipeline, STK_FOREVER, &clips));
    assert_memory_equal(stk_batch_sample(clips, 0)->shape, shape, sizeof shape);
    stk_batch_release(clips);
    return STK_OK;
}

/* FFmpeg does not know the toy's format. Gives a pipeline that uses it, if the build has it. */
static stk_pipeline *expect_own_backend(void)
{
    stk_pipeline *pipeline = NULL;

    if (HAS_FFMPEG) {
        assert_ok(build_decoder(&pipeline));
        assert_fails(decode(pipeline), STK_ERROR_DATA, "is not a video in MP4");
    } else {
        assert_fails(build_decoder(&pipeline), STK_ERROR_STATE, "video needs libstoker_media.so");
    }
    return pipeline;
}

TEST(an_incomplete_backend_is_refused)
{
    for (size_t at = offsetof(stk_media_backend, version);
         at < offsetof(stk_media_backend, open_audio); at += sizeof(void *)) {
        *offered = toy_backend;
        memset((char *)offered + at, 0, sizeof(void *));
        assert_fails(stk_load_plugin(PLUGIN), STK_ERROR_ARGUMENT, "a version and all functions");
    }
    *offered = toy_backend;
    memcpy(&offered->open_audio, &offered->decode, sizeof offered->open_audio);
    assert_fails(stk_load_plugin(PLUGIN), STK_ERROR_ARGUMENT, "open_audio needs read_audio");
    *offered = toy_backend;
    offered->size = offsetof(stk_media_backend, read_sound);
    assert_fails(stk_load_plugin(PLUGIN), STK_ERROR_ARGUMENT, "cannot load the plug-in");
    stk_pipeline_destroy(expect_own_backend());
}

TEST(a_backend_replaces_ffmpeg_in_later_pipelines)
{
    stk_pipeline *earlier = expect_own_backend(), *later = NULL;

    *offered = toy_backend;
    offered->size = offsetof(stk_media_backend, open_audio); /* as before there was audio */
    assert_ok(stk_load_plugin(PLUGIN));
    assert_ok(build_decoder(&later));
    assert_ok(decode(later));
    if (earlier)
        assert_fails(decode(earlier), STK_ERROR_DATA, "is not a video in MP4");
    assert_int_equal(toy_indexings, 1);
    stk_pipeline_destroy(earlier);
    stk_pipeline_destroy(later);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_incomplete_backend_is_refused),
        cmocka_unit_test(a_backend_replaces_ffmpeg_in_later_pipelines),
    };
    return cmocka_run_group_tests(tests, open_plugin, NULL);
}
