#include "pipelines.h"

#include <stdio.h>
#include <stdlib.h>
#include <stoker/loader.h>
#include <unistd.h>

enum { FILE_COUNT = 10 };

static char path[] = "/tmp/stoker-loader-XXXXXX";

static int write_file(void **state __attribute__((unused)))
{
    const int file = mkstemp(path);
    return file < 0 || write(file, "x", 1) != 1 || close(file) != 0;
}

static int remove_file(void **state __attribute__((unused)))
{
    return remove(path);
}

/* Its outputs are a shuffled reader's labels, which are its indices, and a random number. */
static stk_pipeline *new_pipeline(int file_count, int batch_size, int64_t seed)
{
    const char *files[FILE_COUNT];
    stk_graph *graph = new_graph();

    for (int i = 0; i < file_count; i++)
        files[i] = path;
    const stk_arg list = {.name = "files", .kind = STK_ARG_STRINGS, .strings = {files, file_count}};
    const stk_port reader = add_builtin(graph, "readers.file", NO_INPUT,
                                        STK_ARGS(list, STK_NUMBERS("random_shuffle", 1)));
    assert_ok(stk_graph_add_output(graph, (stk_port){reader.node, 1}));
    return build_pipeline(graph, add_builtin(graph, "random.uniform", NO_INPUT, NULL),
                          (stk_options){.batch_size = batch_size, .num_threads = 2, .seed = seed});
}

typedef struct {
    int count;
    int32_t labels[4 * FILE_COUNT];
    float draws[4 * FILE_COUNT];
} record;

static void note_sample(record *seen, stk_batch **outputs, int sample)
{
    seen->labels[seen->count] = ((const int32_t *)stk_batch_data(outputs[0]))[sample];
    seen->draws[seen->count++] = ((const float *)stk_batch_data(outputs[1]))[sample];
}

static void release(stk_batch **outputs)
{
    stk_batch_release(outputs[0]);
    stk_batch_release(outputs[1]);
}

static void run(stk_pipeline *pipeline, int iterations, record *seen)
{
    for (stk_batch *outputs[2]; iterations-- > 0; release(outputs)) {
        assert_ok(stk_pipeline_run(pipeline, outputs));
        for (int i = 0; i < stk_batch_size(outputs[0]); i++)
            note_sample(seen, outputs, i);
    }
}

static stk_loader *new_loader(stk_pipeline *pipeline, stk_loader_options options)
{
    stk_loader *loader = NULL;

    options.size = sizeof options;
    assert_ok(stk_loader_create(pipeline, &options, &loader));
    return loader;
}

/* Notes the step's valid samples, and tells whether there was a step. */
static bool take_step(stk_loader *loader, record *seen)
{
    stk_step step = {.size = sizeof step};
    stk_batch *outputs[2] = {0};

    assert_ok(stk_loader_next(loader, STK_FOREVER, outputs, &step));
    for (int i = 0; i < step.count; i++) {
        assert_int_equal(((const int32_t *)stk_batch_data(outputs[0]))[i], step.indices[i]);
        if (step.valid[i])
            note_sample(seen, outputs, i);
    }
    release(outputs);
    return step.count > 0;
}

static void finish_epoch(stk_loader *loader, record *seen)
{
    while (take_step(loader, seen))
        continue;
}

TEST(a_checkpoint_resumes_an_unseeded_pipeline)
{
    stk_pipeline *first = new_pipeline(FILE_COUNT, 3, -1), *next = new_pipeline(FILE_COUNT, 3, -1);
    record whole = {0};
    char *json = NULL;

    run(first, 2, &whole);
    record resumed = whole;
    assert_ok(stk_pipeline_checkpoint(first, &json));
    run(first, 8, &whole);
    assert_ok(stk_pipeline_restore(next, json, strlen(json)));
    run(next, 8, &resumed);
    assert_memory_equal(&resumed, &whole, sizeof whole);
    stk_text_free(json);
    stk_pipeline_destroy(next);
    stk_pipeline_destroy(first);
}

TEST(unfit_checkpoints_are_refused)
{
    stk_pipeline *pipeline = new_pipeline(FILE_COUNT, 3, 1), *other = new_pipeline(9, 3, 1);
    stk_loader *loader = new_loader(other, (stk_loader_options){0});
    record seen = {0};
    char *json = NULL;

    assert_ok(stk_pipeline_checkpoint(pipeline, &json));
    assert_fails(stk_pipeline_restore(other, json, strlen(json)), STK_ERROR_DATA, "10 samples");
    assert_fails(stk_loader_restore(loader, json, strlen(json)), STK_ERROR_DATA, "cannot resume");
    for (size_t bytes = 0; bytes < strlen(json); bytes++)
        assert_fails(stk_pipeline_restore(pipeline, json, bytes), STK_ERROR_DATA, "cannot restore");
    run(pipeline, 1, &seen);
    assert_fails(stk_pipeline_restore(pipeline, json, strlen(json)), STK_ERROR_STATE, "already");
    stk_text_free(json);
    stk_loader_destroy(loader);
    stk_pipeline_destroy(other);
    stk_pipeline_destroy(pipeline);
}

TEST(ranks_make_equal_steps_and_give_each_sample_once)
{
    record seen = {0};
    unsigned found = 0;

    for (int rank = 0; rank < 3; rank++) {
        stk_pipeline *pipeline = new_pipeline(FILE_COUNT, 3, -1);
        stk_loader *loader =
            new_loader(pipeline, (stk_loader_options){.rank = rank, .world_size = 3});
        stk_loader_begin(loader);
        assert_int_equal(stk_loader_steps(loader, 0), 2);
        for (int step = 0; step < 3; step++)
            assert_int_equal(take_step(loader, &seen), step < 2);
        assert_int_equal(stk_loader_epoch(loader), 1);
        stk_loader_destroy(loader);
        stk_pipeline_destroy(pipeline);
    }
    for (int i = 0; i < seen.count; i++)
        found |= 1U << seen.labels[i];
    assert_int_equal(seen.count, FILE_COUNT);
    assert_int_equal(found, (1U << FILE_COUNT) - 1);
}

TEST(a_loader_resumes_with_another_batch_size)
{
    stk_pipeline *first = new_pipeline(FILE_COUNT, 3, -1), *next = new_pipeline(FILE_COUNT, 4, -1);
    stk_loader *saving = new_loader(first, (stk_loader_options){.seed = 7});
    stk_loader *resuming = new_loader(next, (stk_loader_options){0});
    record whole = {0};
    char *json = NULL;

    stk_loader_begin(saving);
    assert_true(take_step(saving, &whole));
    record resumed = whole;
    assert_ok(stk_loader_save(saving, &json));
    finish_epoch(saving, &whole);
    assert_ok(stk_loader_restore(resuming, json, strlen(json)));
    stk_loader_begin(resuming);
    finish_epoch(resuming, &resumed);
    assert_int_equal(whole.count, FILE_COUNT);
    assert_memory_equal(&resumed, &whole, sizeof whole);
    stk_text_free(json);
    stk_loader_destroy(resuming);
    stk_loader_destroy(saving);
    stk_pipeline_destroy(next);
    stk_pipeline_destroy(first);
}

TEST(a_sample_is_replayed)
{
    stk_pipeline *pipeline = new_pipeline(FILE_COUNT, 3, 1);
    stk_loader *loader = new_loader(pipeline, (stk_loader_options){0});
    stk_batch *outputs[2] = {0};
    record seen = {0}, again = {0};
    char *story = NULL;

    stk_loader_begin(loader);
    finish_epoch(loader, &seen);
    assert_ok(stk_loader_replay(loader, 0, seen.labels[4], STK_FOREVER, outputs, &story));
    note_sample(&again, outputs, 0);
    assert_true(again.labels[0] == seen.labels[4] && again.draws[0] == seen.draws[4]);
    assert_non_null(strstr(story, path));
    stk_text_free(story);
    release(outputs);
    stk_loader_destroy(loader);
    stk_pipeline_destroy(pipeline);
}

static stk_status count_down(void *context, int64_t *indices, int most, int *count)
{
    int64_t *left = context;

    for (*count = 0; *count<most && * left> 0; ++*count)
        indices[*count] = --*left;
    return STK_OK;
}

TEST(a_sampler_gives_the_order)
{
    int64_t left = 5;
    stk_pipeline *pipeline = new_pipeline(FILE_COUNT, 3, 1);
    stk_loader *loader =
        new_loader(pipeline, (stk_loader_options){.sampler = count_down, .sampler_context = &left});
    static const int32_t expected[] = {4, 3, 2, 1, 0};
    record seen = {0};

    stk_loader_begin(loader);
    finish_epoch(loader, &seen);
    assert_int_equal(seen.count, 5);
    assert_memory_equal(seen.labels, expected, sizeof expected);
    stk_loader_destroy(loader);
    stk_pipeline_destroy(pipeline);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_checkpoint_resumes_an_unseeded_pipeline),
        cmocka_unit_test(unfit_checkpoints_are_refused),
        cmocka_unit_test(ranks_make_equal_steps_and_give_each_sample_once),
        cmocka_unit_test(a_loader_resumes_with_another_batch_size),
        cmocka_unit_test(a_sample_is_replayed),
        cmocka_unit_test(a_sampler_gives_the_order),
    };
    return cmocka_run_group_tests(tests, write_file, remove_file);
}
