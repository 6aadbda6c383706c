/* All of the API around the operators, under each fault in turn. */
#include "base/arith.h"
#include "base/hash.h"
#include "files.h"
#include "pipelines.h"
#include "running.h"

#include <stdlib.h>
#include <stoker/jpeg_index.h>
#include <stoker/loader.h>
#include <stoker/pass.h>
#include <stoker/runner.h>
#include <unistd.h>

static const use cropping[] = {{"decoders.image_random_crop", "$photos", ""}};
static const use branching[] = {
    {"merge", "$left,$right", "'index':{'from':$flag}"},
    {"gaussian_blur", "$image", "'sigma':1,'name':'a blur with a name of some length'"},
};

static recipe recipe_for(const use *uses, int count, bool on_gpu)
{
    return plain_recipe(make_case(uses, count, on_gpu));
}

static void sweep_with(const char *name, scenario *run, recipe r)
{
    sweep(name, run, &r);
    stk_graph_destroy(r.graph);
}

/* Graphs. */

static void expect_saved(stk_graph *graph, const stk_options *options)
{
    char *json = NULL;

    if (INSIST(stk_graph_save(graph, options, &json)))
        expect_text(json);
    stk_graph_destroy(graph);
}

static void build_and_save(const void *context)
{
    static const int16_t numbers[] = {1, 2, 3, 4};
    const stk_tensor matrix = {(void *)numbers, STK_INT16, 2, .shape = {2, 2}};
    const stk_port first = {0, 0};
    const stk_node_spec nodes[] = {
        {sizeof *nodes, "constant", .origin = "train.py:7",
         .args = STK_ARGS({"value", STK_ARG_NUMBERS, .numbers = matrix})},
        {sizeof *nodes, "readers.file", .args = STK_ARGS(STK_TEXT("files", "no UTF-8: \xFF"))},
        {sizeof *nodes, "random.uniform", .args = STK_ARGS(STK_NUMBERS("range", 0.1, 2))},
        {sizeof *nodes, "random.uniform", .args = STK_ARGS(STK_NUMBERS("range", 0.1, 2)),
         .clone = true},
        {sizeof *nodes, "rotate", .inputs = &first, 1,
         STK_ARGS(STK_FROM("angle", ((stk_port){2, 0})), STK_TEXT("name", "turn"))},
    };
    stk_graph *graph = NULL;
    int outputs = 0;

    (void)context;
    if (!SUCCEEDS(stk_graph_create(&graph)))
        return;
    INSIST(stk_check_node(&nodes[1], &outputs));
    expect_number((uint64_t)outputs);
    for (size_t i = 0; i < STK_COUNT(nodes); i++) {
        stk_port port = {0};
        INSIST(stk_graph_add(graph, &nodes[i], &port));
        INSIST(stk_graph_add_output(graph, port));
    }
    INSIST(stk_graph_expect_output(graph, 0, STK_INT16, 2, "HW"));
    INSIST(stk_graph_name_output(graph, 0, "matrix"));
    expect_saved(graph, &(stk_options){sizeof(stk_options), .max_memory = 1 << 20,
                                       .retry_seconds = 0.5, .jpeg_index = "\xff"});
}

static void load(const void *json)
{
    stk_options options = {.size = sizeof options};
    stk_graph *graph = NULL;

    if (!SUCCEEDS(stk_graph_load(json, strlen(json), &graph, &options)))
        return;
    recover();
    expect_saved(graph, &options);
}

TEST(building_saving_and_loading)
{
    /* The parser's buffer is full, and has to grow, at one place or another of these names. */
    static const use uses[] = {
        {"bb_flip", "$corners", "'name':'fourteen chars'"},
        {"readers.file", "", "'files':[{'hex':'ff'},'\\u00e9: a name of 30 chars...']"},
        {"flip", "$boxes",
         "'vertical':1.0000000000000000000000000000000000000000000000000000000000"
         "0000000000000000e0"},
    };

    sweep("building and saving", build_and_save, NULL);
    sweep("loading", load, write_case(uses, STK_COUNT(uses), false));
    sweep("loading options", load,
          "{\"format\": \"stoker-pipeline\", \"version\": 1, \"nodes\": [], \"outputs\": [], "
          "\"options\": {\"jpeg_index\": {\"hex\": \"ff\"}, \"jpeg_index_group\": \"job\"}}");
    conclude(KIND(NO_MEMORY));
}

/* Settings of the executor. */

TEST(threads_queues_and_a_cap_on_memory)
{
    for (int on_gpu = 0; on_gpu < 2; on_gpu++) {
        recipe r = recipe_for(branching, 2, on_gpu);
        r.iterations = r.options.num_threads = r.options.cpu_queue_depth = 3;
        r.options.stream_policy = STK_STREAMS_PER_OPERATOR;
        sweep_recipe(on_gpu ? "three threads and the GPU" : "three threads", r);

        r = recipe_for(branching + 1, 1, on_gpu);
        r.iterations = 3;
        r.options.max_memory = 1 << 20;
        sweep_recipe(on_gpu ? "max_memory and the GPU" : "max_memory", r);
    }
    conclude(KIND(NO_MEMORY) | KIND(NO_THREAD));
}

TEST(buffers_that_are_mapped)
{
    static const use large[] = {{"reductions.sum", "$large", ""}};

    sweep_recipe("large buffers", recipe_for(large, 1, false));
    conclude(KIND(NO_MEMORY));
}

TEST(reading_ahead)
{
    static const use reader[] = {{"readers.file", "", "'file_list':'photos/list.txt'"}};
    recipe r = recipe_for(reader, 1, false);

    r.iterations = r.options.cpu_queue_depth = 3;
    delay_reads(1000);
    sweep_recipe("reading ahead", r);
    delay_reads(0);
    const bool had_fetchers = calls_without_faults(NO_THREAD) > r.options.num_threads;
    conclude(ALL_KINDS);
    assert_true(had_fetchers || getenv("STOKER_TEST_FAULTS"));
}

TEST(a_stream_pass_with_a_profile)
{
    const stk_stream_pass balance = {sizeof balance, "balance", stk_balance_streams, NULL};
    const stk_stream_pass *passes = &balance;
    recipe r = recipe_for(branching, 2, true);

    r.options.stream_passes = &passes;
    r.options.stream_pass_count = 1;
    r.options.profile = "{\"format\": \"stoker-profile\", \"version\": 1, \"nodes\": [{\"name\": "
                        "\"a blur with a name of some length\", \"seconds_per_batch\": 0.5}]}";
    sweep_recipe("a stream pass", r);
    conclude(KIND(NO_MEMORY));
}

/* Looking at a pipeline. */

static void draw_the_plan(const void *context)
{
    const recipe *r = context;
    stk_pipeline *pipeline = NULL;
    char *dot = NULL;

    if (!SUCCEEDS(stk_pipeline_plan(r->graph, &r->options, &pipeline)))
        return;
    if (INSIST(stk_pipeline_dot(pipeline, STK_DOT_TENSORS | STK_DOT_STREAMS, &dot)))
        expect_text(dot);
    stk_pipeline_destroy(pipeline);
}

/* Times vary, so only the end of a text is compared, which shows that it is whole. */
static void expect_profile(const stk_profile *profile, stk_profile_form form)
{
    char *text = NULL;

    if (!INSIST(stk_profile_text(profile, form, &text)))
        return;
    expect_number(stk_hash_text(STK_EMPTY_HASH, text + strlen(text) - 1));
    stk_text_free(text);
}

static void record_a_profile(const void *context)
{
    const recipe *r = context;
    stk_pipeline *pipeline = NULL;
    stk_profile *profile = NULL;

    if (!SUCCEEDS(stk_pipeline_create(r->graph, &r->options, &pipeline)))
        return;
    if (INSIST(stk_profile_start(pipeline, &profile)) && INSIST(stk_pipeline_schedule(pipeline))) {
        fetch_one(pipeline);
        stk_profile_stop(profile);
        for (stk_profile_form form = 0; form <= STK_PROFILE_TRACE; form++)
            expect_profile(profile, form);
    }
    stk_profile_destroy(profile);
    stk_pipeline_destroy(pipeline);
}

static void preview(const void *context)
{
    const recipe *r = context;
    stk_pipeline *pipeline = NULL;
    char *png = NULL, *caption = NULL;
    size_t bytes = 0;

    if (!SUCCEEDS(stk_pipeline_create(r->graph, &r->options, &pipeline)))
        return;
    if (INSIST(stk_pipeline_schedule(pipeline)) &&
        SUCCEEDS(stk_pipeline_preview(pipeline, STK_FOREVER, -1, 2, &png, &bytes, &caption))) {
        expect_number(stk_hash_bytes(STK_EMPTY_HASH, png, bytes));
        stk_text_free(png);
        expect_text(caption);
        fetch_one(pipeline);
    }
    stk_pipeline_destroy(pipeline);
}

TEST(plans_profiles_and_previews)
{
    static const use normalizing[] = {{"crop_mirror_normalize", "$image", "'mean':9,'std':4"}};
    static const use captioned[] = {{"flip", "$image", ""}, {"decoders.text", "$path", ""}};
    static const use spectra[] = {{"to_decibels", "$mels", ""}};
    recipe r = recipe_for(branching, 2, true);
    static char long_name[20000]; /* for a text that outgrows its first buffers */

    memset(long_name, 'a', sizeof long_name - 1);
    const stk_arg *named = STK_ARGS(STK_TEXT("name", long_name));
    assert_ok(stk_graph_add_output(r.graph, add_builtin(r.graph, "ones", NO_INPUT, named)));
    sweep_with("dot", draw_the_plan, r);
    sweep_with("profile", record_a_profile, recipe_for(normalizing, 1, true));
    sweep_with("preview", preview, recipe_for(normalizing, 1, true));
    sweep_with("captions", preview, recipe_for(captioned, 2, false));
    sweep_with("spectrograms", preview, recipe_for(spectra, 1, false));
    conclude(KIND(NO_MEMORY));
}

TEST(a_trace_file)
{
    static const use tiny[] = {{"random.normal", "", ""}};

    setenv("STOKER_TRACE", "trace.json", true);
    sweep_recipe("STOKER_TRACE", recipe_for(tiny, 1, false));
    unsetenv("STOKER_TRACE");
    conclude(KIND(NO_MEMORY) | KIND(NO_DESCRIPTOR));
}

/* One sample at a time. */

static void run_one_sample(const void *graph)
{
    uint8_t pixels[12][20][3];
    stk_tensor output = {pixels, STK_UINT8, 3, .shape = {12, 20, 3}};
    stk_sample_call call = {sizeof call, .outputs = &output, .output_count = 1};
    stk_runner *runner = NULL;

    stk_tensor_set_dense_strides(&output);
    if (!SUCCEEDS(stk_runner_create(NULL, &runner)))
        return;
    INSIST(stk_runner_add(runner, graph, &call.plan));
    if (INSIST(stk_runner_run(runner, &call)))
        expect_number(stk_hash_bytes(STK_EMPTY_HASH, pixels, sizeof pixels));
    stk_runner_destroy(runner);
}

TEST(a_runner)
{
    static const use resizing[] = {{"resize", "$image", "'size':[12,20]"}};
    stk_graph *graph = make_case(resizing, 1, false);

    sweep("a runner", run_one_sample, graph);
    stk_graph_destroy(graph);
    conclude(KIND(NO_MEMORY));
}

/* Checkpoints. */

static void resume(const recipe *r, const char *checkpoint)
{
    stk_pipeline *pipeline = NULL;
    stk_batch *output = NULL;

    if (!SUCCEEDS(stk_pipeline_create(r->graph, &r->options, &pipeline)))
        return;
    INSIST(stk_pipeline_restore(pipeline, checkpoint, strlen(checkpoint)));
    recover();
    if (SUCCEEDS(stk_pipeline_run(pipeline, &output)))
        expect_batches(&output, 1);
    stk_pipeline_destroy(pipeline);
}

/* An iteration counts even if it failed. */
static void checkpoint_and_resume(const void *context)
{
    const recipe *r = context;
    stk_pipeline *pipeline = NULL;
    char *checkpoint = NULL;

    if (!SUCCEEDS(stk_pipeline_create(r->graph, &r->options, &pipeline)))
        return;
    if (INSIST(stk_pipeline_schedule(pipeline)))
        fetch_one(pipeline);
    const bool is_saved = INSIST(stk_pipeline_checkpoint(pipeline, &checkpoint));
    stk_pipeline_destroy(pipeline);
    if (is_saved) {
        expect_number(stk_hash_text(STK_EMPTY_HASH, checkpoint));
        resume(r, checkpoint);
        stk_text_free(checkpoint);
    }
}

TEST(checkpoints)
{
    static const use shapes[] = {{"peek_image_shape", "$jpeg", ""}};

    sweep_with("checkpoint", checkpoint_and_resume, recipe_for(shapes, 1, false));
    conclude(ALL_KINDS);
}

/* The loader. */

/* A call that fails with no step has consumed none. */
static void take_step(stk_loader *loader)
{
    stk_step step = {.size = sizeof step};
    stk_batch *output = NULL;
    bool is_made = SUCCEEDS(stk_loader_next(loader, STK_FOREVER, &output, &step));

    if (!is_made && step.count == 0) {
        stop_faults();
        is_made = SUCCEEDS(stk_loader_next(loader, STK_FOREVER, &output, &step));
    }
    require(step.count > 0, "the epoch ended early");
    if (is_made && step.count > 0) {
        expect_batches(&output, 1);
        expect_number(stk_hash_bytes(STK_EMPTY_HASH, step.valid, (size_t)step.count));
    } else {
        skip_result();
        skip_result();
    }
}

typedef struct {
    recipe recipe;
    void (*use)(stk_loader *loader);
} loading;

static void with_a_loader(const void *context)
{
    const loading *l = context;
    const stk_loader_options options = {sizeof options, STK_SHUFFLE, .max_errors = 10};
    stk_pipeline *pipeline = NULL;
    stk_loader *loader = NULL;

    /* A file that can never be read is a bad sample indeed. */
    if (is_excused_from_lasting(IO_ERROR) ||
        !SUCCEEDS(stk_pipeline_create(l->recipe.graph, &l->recipe.options, &pipeline)))
        return;
    if (INSIST(stk_loader_create(pipeline, &options, &loader))) {
        stk_loader_begin(loader);
        l->use(loader);
    }
    stk_loader_destroy(loader);
    stk_pipeline_destroy(pipeline);
}

static void look_ahead(stk_loader *loader)
{
    stk_step step = {.size = sizeof step};
    stk_batch *output = NULL;

    if (SUCCEEDS(stk_loader_peek_ahead(loader, STK_FOREVER, &output, &step)))
        stk_batch_release(output);
    take_step(loader);
    take_step(loader);
}

static void replace_the_bad_sample(stk_loader *loader)
{
    int64_t count = 0;

    take_step(loader);
    take_step(loader);
    const stk_load_error *errors = stk_loader_errors(loader, &count);
    for (int64_t i = 0; i < count; i++)
        require(errors[i].index == 1 && strcmp(errors[i].source, "bad.jpg") == 0 &&
                    strstr(errors[i].message, "HTML"),
                "sample %d is held to be bad: %s", (int)errors[i].index, errors[i].message);
}

static void save_and_restore(stk_loader *loader)
{
    char *saved = NULL;

    take_step(loader);
    if (!INSIST(stk_loader_save(loader, &saved)))
        return;
    INSIST(stk_loader_restore(loader, saved, strlen(saved)));
    expect_text(saved);
    stk_loader_begin(loader);
    take_step(loader);
}

static void replay(stk_loader *loader)
{
    stk_batch *output = NULL;
    char *story = NULL;

    if (!INSIST(stk_loader_replay(loader, 3, 2, STK_FOREVER, &output, &story)))
        return;
    expect_batches(&output, 1);
    expect_text(story);
}

static void sweep_loader(const char *name, const use *one, void (*use_it)(stk_loader *loader))
{
    const loading l = {recipe_for(one, 1, false), use_it};

    sweep(name, with_a_loader, &l);
    stk_graph_destroy(l.recipe.graph);
}

TEST(the_loader)
{
    sweep_loader("replacing", &(use){"decoders.image", "$with_bad", ""}, replace_the_bad_sample);
    sweep_loader("a loader's state", &(use){"peek_image_shape", "$photos", ""}, save_and_restore);
    sweep_loader("looking ahead", &(use){"peek_image_shape", "$photos", ""}, look_ahead);
    sweep_loader("replay", cropping, replay);
    conclude(ALL_KINDS);
}

/* The JPEG index. */

static void index_in_a_folder(const void *context)
{
    unlink("index/jpeg-index-v1");
    build_and_run(context);
}

static int64_t count_entries(void)
{
    stk_jpeg_index_info info = {.size = sizeof info};

    assert_ok(stk_describe_jpeg_index(&info));
    return info.entries;
}

TEST(the_jpeg_index)
{
    recipe r = recipe_for(cropping, 1, false);

    r.iterations = 2;
    sweep("the index in memory", build_and_run, &r);
    const int64_t in_memory = count_entries();
    setenv("STOKER_JPEG_INDEX", "index", true);
    sweep("a new index in a folder", index_in_a_folder, &r);
    sweep_recipe("an old index in a folder", r);
    const int64_t in_folder = count_entries();
    unsetenv("STOKER_JPEG_INDEX");
    conclude(ALL_KINDS);
    assert_true((in_memory > 0 && in_folder > 0) || getenv("STOKER_TEST_FAULTS"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(building_saving_and_loading),
        cmocka_unit_test(threads_queues_and_a_cap_on_memory),
        cmocka_unit_test(buffers_that_are_mapped),
        cmocka_unit_test(reading_ahead),
        cmocka_unit_test(a_stream_pass_with_a_profile),
        cmocka_unit_test(plans_profiles_and_previews),
        cmocka_unit_test(a_trace_file),
        cmocka_unit_test(a_runner),
        cmocka_unit_test(checkpoints),
        cmocka_unit_test(the_loader),
        cmocka_unit_test(the_jpeg_index),
    };

    setenv("STOKER_DEVICE", "sim", true);
    return cmocka_run_group_tests(tests, make_files, remove_files);
}
