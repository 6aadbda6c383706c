/* Short random runs with far more threads than cores, for ThreadSanitizer above all. An argument
 * sets how many there are of each kind. Only the main thread may assert, so the others count. */
#include "probe.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <stoker/loader.h>
#include <unistd.h>

enum {
    MOST_NODES = 8,
    MOST_BATCH = 24,
    MOST_CALLERS = 8,
    STEPS = 6, /* of each caller */
    MOST_STEPS = MOST_CALLERS * STEPS,
    FILE_COUNT = 60,
    OUTPUTS = 2,
    TRIALS_PER_STALL = 20,
    HANG_SECONDS = 120,
};

static int trial_count = 3;

typedef struct {
    stk_random random;
    stk_pipeline *pipeline;
    int batch_size, callers;
    probe probes[MOST_NODES + 2];
    int probe_count;
    int64_t factor; /* A sample of the last output is its source's, plus its ticket times this. */
    bool is_fed;

    atomic_int fed, returned, fetched, failed, wrong;
    atomic_int times_seen[MOST_STEPS];
    atomic_bool done;
} scene;

static int draw(scene *s, int least, int greatest)
{
    return (int)random_between(&s->random, least, greatest);
}

static void begin_trial(scene *s, int trial)
{
    alarm(HANG_SECONDS);
    *s = (scene){.random = test_random((uint64_t)trial)};
    s->batch_size = draw(s, 1, MOST_BATCH);
    s->callers = draw(s, 3, MOST_CALLERS);
}

static void end_trial(scene *s)
{
    stk_simulator_info report = {.size = sizeof report};

    stk_pipeline_destroy(s->pipeline);
    assert_int_equal(s->wrong, 0);
    assert_ok(stk_describe_simulator(&report));
    assert_int_equal(report.hazards, 0);
    assert_int_equal(report.device_bytes, 0);
}

/* Random pipelines. */

static bool dawdle(void)
{
    usleep(300); /* Long enough for reading ahead to begin. */
    return true;
}

static stk_port add_counted(scene *s, stk_graph *graph, probe_kind kind, stk_port input)
{
    probe *state = &s->probes[s->probe_count++];

    state->ragged = draw(s, 0, 1);
    state->hold = kind == READER ? dawdle : NULL;
    return add_probe(graph, kind, input, state);
}

static stk_port add_on_gpu(stk_graph *graph, stk_port input)
{
    return add_builtin(graph, "cast", input,
                       STK_ARGS(STK_TEXT("device", "gpu"), STK_NUMBERS("dtype", STK_INT64)));
}

/* A chain, and a twig off it for the first output unless there is one already. */
static void build_scene(scene *s, stk_graph *graph, stk_port end, stk_options options)
{
    stk_port twig = end;

    for (int left = draw(s, 0, MOST_NODES - 1); left > 0; left--) {
        const int kind = draw(s, PER_SAMPLE, READER + 1);
        end = kind > READER ? add_on_gpu(graph, end) : add_counted(s, graph, kind, end);
        s->factor += kind <= READER;
        twig = draw(s, 0, 2) ? twig : end;
    }
    if (stk_graph_output_count(graph) == 0)
        assert_ok(stk_graph_add_output(graph, draw(s, 0, 1) ? twig : add_on_gpu(graph, twig)));
    s->factor++;
    options.batch_size = s->batch_size;
    options.num_threads = draw(s, 32, 128);
    options.cpu_queue_depth = draw(s, 1, 4);
    options.gpu_queue_depth = draw(s, 1, 4);
    options.concurrency = draw(s, STK_CONCURRENCY_FULL, STK_CONCURRENCY_NONE);
    options.queue_policy = draw(s, STK_QUEUE_FULLY_BUFFERED, STK_QUEUE_OUTPUT_ONLY);
    options.stream_policy = draw(s, STK_STREAMS_PER_BACKEND, STK_STREAMS_PER_OPERATOR);
    options.max_memory = draw(s, 0, 3) ? 0 : 1 << 26;
    s->pipeline = build_pipeline(graph, add_counted(s, graph, PER_SAMPLE, end), options);
}

static void build_on_probe(scene *s, probe_kind kind, stk_options options)
{
    stk_graph *graph = new_graph();

    s->factor = 1;
    build_scene(s, graph, add_counted(s, graph, kind, NO_INPUT), options);
}

/* What the callers do. */

static void release_outputs(stk_batch **outputs)
{
    for (int i = 0; i < OUTPUTS; i++)
        stk_batch_release(outputs[i]);
}

/* A fed sample has its batch's number in the high half. */
static void note_batch(scene *s, stk_batch **outputs)
{
    const int64_t first = *(const int64_t *)stk_batch_sample(outputs[1], 0)->data;
    const int64_t step = s->factor * s->batch_size;
    const int64_t number = s->is_fed ? first >> 32 : first / step;

    for (int i = 0; i < s->batch_size; i++)
        s->wrong +=
            *(const int64_t *)stk_batch_sample(outputs[1], i)->data != first + s->factor * i;
    if ((uint32_t)first % step == 0 && number >= 0 && number < MOST_STEPS)
        s->times_seen[number]++;
    else
        s->wrong++;
    s->fetched++;
    release_outputs(outputs);
}

static void note_status(scene *s, stk_status status, stk_batch **outputs)
{
    if (status == STK_OK) {
        note_batch(s, outputs);
    } else if (status == STK_ERROR_DATA) {
        s->failed++;
    } else if (!s->done || !strstr(stk_last_error(), "stopped")) {
        fprintf(stderr, "%s\n", stk_last_error());
        s->wrong++;
    }
}

static void *run_steps(void *context)
{
    scene *s = context;
    stk_batch *outputs[OUTPUTS];

    for (int i = 0; i < STEPS; i++)
        note_status(s, stk_pipeline_run(s->pipeline, outputs), outputs);
    return NULL;
}

static void note_return(void *context)
{
    ((scene *)context)->returned++;
}

static stk_status feed_one(scene *s)
{
    static int64_t values[MOST_STEPS];
    const int number = s->fed++;
    stk_tensor samples[MOST_BATCH];

    values[number] = (int64_t)number << 32;
    for (int i = 0; i < s->batch_size; i++)
        samples[i] = (stk_tensor){.type = STK_INT64, .data = &values[number]};
    const stk_feed feed = {.name = "input",
                           .samples = samples,
                           .count = s->batch_size,
                           .release = number % 2 ? note_return : NULL,
                           .context = s};
    return stk_pipeline_feed(s->pipeline, &feed, 1);
}

/* Each fetches what any of them has scheduled, maybe before it is fed. */
static void *feed_and_fetch(void *context)
{
    scene *s = context;
    stk_batch *outputs[OUTPUTS];

    for (int i = 0; i < STEPS; i++) {
        stk_status status = STK_TIMED_OUT;
        s->wrong += stk_pipeline_schedule(s->pipeline) != STK_OK || feed_one(s) != STK_OK;
        while (status == STK_TIMED_OUT)
            status = stk_pipeline_fetch(s->pipeline, 1, outputs);
        note_status(s, status, outputs);
    }
    return NULL;
}

static void look_once(scene *s)
{
    stk_node_info info = {.size = sizeof info};
    stk_profile *profile = NULL;
    char *checkpoint = NULL, *report = NULL;

    s->wrong += stk_pipeline_node(s->pipeline, 0, &info) != STK_OK ||
                stk_pipeline_checkpoint(s->pipeline, &checkpoint) != STK_OK;
    if (stk_profile_start(s->pipeline, &profile) == STK_OK) {
        stk_pipeline_settle(s->pipeline, 2);
        stk_profile_stop(profile);
        s->wrong += stk_profile_text(profile, STK_PROFILE_JSON, &report) != STK_OK;
    }
    stk_profile_destroy(profile);
    stk_text_free(checkpoint);
    stk_text_free(report);
}

static void *look_on(void *context)
{
    for (scene *s = context; !s->done; usleep(2000))
        look_once(s);
    return NULL;
}

/* Stops the pipeline once that many batches have come, unless that is negative. */
static void play(scene *s, void *(*part)(void *), int stop_after)
{
    pthread_t callers[MOST_CALLERS], onlooker;

    assert_int_equal(pthread_create(&onlooker, NULL, look_on, s), 0);
    for (int i = 0; i < s->callers; i++)
        assert_int_equal(pthread_create(&callers[i], NULL, part, s), 0);
    if (stop_after >= 0) {
        while (s->fetched < stop_after)
            usleep(100);
        s->done = true;
        while (stk_pipeline_stop(s->pipeline, 0) == STK_TIMED_OUT)
            usleep(100);
    }
    for (int i = 0; i < s->callers; i++)
        pthread_join(callers[i], NULL);
    s->done = true;
    pthread_join(onlooker, NULL);
}

static void assert_first_batches_came_once(const scene *s, int count)
{
    for (int number = 0; number < MOST_STEPS; number++)
        assert_int_equal(s->times_seen[number], number < count);
}

TEST(each_batch_or_error_goes_to_one_of_many_callers)
{
    for (int trial = 0; trial < trial_count; trial++) {
        scene s;
        begin_trial(&s, trial);
        build_on_probe(&s, draw(&s, PER_SAMPLE, READER), (stk_options){0});
        const int bad_every = draw(&s, 2, 9), count = s.callers * STEPS;
        s.probes[draw(&s, 0, s.probe_count - 1)].fail_every = (uint64_t)bad_every * s.batch_size;
        play(&s, run_steps, -1);
        for (int number = 0; number < count; number++)
            assert_int_equal(s.times_seen[number], number % bad_every != 0);
        assert_int_equal(s.fetched + s.failed, count);
        end_trial(&s);
    }
}

TEST(a_stop_in_mid_flight_releases_all_callers)
{
    for (int trial = 0; trial < trial_count; trial++) {
        scene s;
        begin_trial(&s, -1 - trial);
        build_on_probe(&s, draw(&s, PER_SAMPLE, READER), (stk_options){0});
        play(&s, run_steps, draw(&s, 0, STEPS));
        assert_first_batches_came_once(&s, s.fetched);
        end_trial(&s);
    }
}

TEST(what_many_threads_feed_comes_out_once)
{
    for (int trial = 0; trial < trial_count; trial++) {
        scene s;
        stk_graph *graph = new_graph();
        begin_trial(&s, trial);
        s.is_fed = true;
        build_scene(&s, graph,
                    add_builtin(graph, "external_source", NO_INPUT,
                                STK_ARGS(STK_TEXT("name", "input"), STK_NUMBERS("blocking", 1))),
                    (stk_options){0});
        play(&s, feed_and_fetch, -1);
        assert_first_batches_came_once(&s, s.callers * STEPS);
        end_trial(&s);
        assert_int_equal(s.returned, s.callers * STEPS / 2);
    }
}

/* Loaders. */

static void check_epoch(stk_loader *loader, const bool *is_bad)
{
    int times_valid[FILE_COUNT] = {0};
    stk_step step = {.size = sizeof step};

    stk_loader_begin(loader);
    do {
        stk_batch *outputs[OUTPUTS] = {0};
        assert_ok(stk_loader_next(loader, STK_FOREVER, outputs, &step));
        for (int i = 0; i < step.count; i++) {
            assert_int_equal(((const int32_t *)stk_batch_data(outputs[0]))[i], step.indices[i]);
            times_valid[step.indices[i]] += step.valid[i];
        }
        release_outputs(outputs);
    } while (step.count > 0);
    for (int i = 0; i < FILE_COUNT; i++)
        assert_int_equal(times_valid[i], !is_bad[i]);
}

static void give_up_an_epoch(scene *s, stk_loader *loader)
{
    stk_step step = {.size = sizeof step};
    stk_batch *outputs[OUTPUTS] = {0};

    stk_loader_begin(loader);
    assert_ok(stk_loader_next(loader, STK_FOREVER, outputs, &step));
    release_outputs(outputs);
    if (draw(s, 0, 1))
        assert_ok(stk_pipeline_schedule(s->pipeline));
}

/* The first output is the index. Gives the number of files that are missing. */
static int build_on_files(scene *s, const char *path, bool *is_bad)
{
    const char *files[FILE_COUNT];
    const stk_arg list = {.name = "files", .kind = STK_ARG_STRINGS, .strings = {files, FILE_COUNT}};
    stk_graph *graph = new_graph();
    int bad_count = 0;

    for (int i = 0; i < FILE_COUNT; i++) {
        bad_count += is_bad[i] = draw(s, 0, 7) == 0;
        files[i] = is_bad[i] ? "/no/such/file" : path;
    }
    const stk_port reader = add_builtin(graph, "readers.file", NO_INPUT, STK_ARGS(list));
    assert_ok(stk_graph_add_output(graph, (stk_port){reader.node, 1}));
    add_builtin(graph, "cast", reader, STK_ARGS(STK_NUMBERS("dtype", STK_INT64)));
    build_scene(s, graph, (stk_port){reader.node + 1, 0}, (stk_options){0});
    return bad_count;
}

TEST(a_loader_accounts_for_every_sample_among_bad_ones)
{
    const stk_loader_options options = {
        .size = sizeof options, .shuffle = STK_SHUFFLE, .max_errors = FILE_COUNT};
    char path[] = "/tmp/stoker-crowds-XXXXXX";
    const int file = mkstemp(path);

    assert_true(write(file, "x", 1) == 1 && close(file) == 0);
    for (int trial = 0; trial < trial_count; trial++) {
        scene s;
        bool is_bad[FILE_COUNT];
        stk_loader *loader = NULL;
        int64_t error_count = 0;
        begin_trial(&s, trial);
        const int bad_count = build_on_files(&s, path, is_bad);
        assert_ok(stk_loader_create(s.pipeline, &options, &loader));
        check_epoch(loader, is_bad);
        give_up_an_epoch(&s, loader);
        check_epoch(loader, is_bad);
        const stk_load_error *errors = stk_loader_errors(loader, &error_count);
        assert_int_equal(error_count, bad_count);
        for (int i = 0; i < bad_count; i++)
            assert_true(is_bad[errors[i].index]);
        stk_loader_destroy(loader);
        end_trial(&s);
    }
    remove(path);
}

/* Stalls. */

static atomic_bool has_warned;

static void hear_warning(void *context __attribute__((unused)), const char *message)
{
    if (strstr(message, "no progress") && strstr(message, "probe#0"))
        has_warned = true;
}

static bool await_warning(void)
{
    while (!has_warned)
        usleep(20000);
    return true;
}

TEST(a_stall_is_told_of_while_many_wait)
{
    for (int trial = 0; trial <= trial_count / TRIALS_PER_STALL; trial++) {
        scene s;
        begin_trial(&s, trial);
        has_warned = false;
        build_on_probe(&s, draw(&s, PER_SAMPLE, READER), (stk_options){.warn = hear_warning});
        s.probes[0].hold = await_warning;
        play(&s, run_steps, -1);
        assert_first_batches_came_once(&s, s.callers * STEPS);
        end_trial(&s);
    }
}

int main(int count, char **arguments)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_batch_or_error_goes_to_one_of_many_callers),
        cmocka_unit_test(a_stop_in_mid_flight_releases_all_callers),
        cmocka_unit_test(what_many_threads_feed_comes_out_once),
        cmocka_unit_test(a_loader_accounts_for_every_sample_among_bad_ones),
        cmocka_unit_test(a_stall_is_told_of_while_many_wait),
    };

    if (count > 1)
        trial_count = (int)strtol(arguments[1], NULL, 10);
    setenv("STOKER_DEVICE", "sim", true);
    setenv("STOKER_STALL_SECONDS", "1", true);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
