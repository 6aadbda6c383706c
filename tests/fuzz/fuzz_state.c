/* Any bytes as a checkpoint, as a loader's state and as a profile. What is accepted can be run. */
#include "fuzz.h"

#include <stoker/data_set.h>
#include <stoker/loader.h>
#include <stoker/pass.h>
#include <string.h>

enum { LENGTH = 5, BATCH_SIZE = 2 };

static const stk_options usual = {
    .size = sizeof usual, .batch_size = BATCH_SIZE, .num_threads = 1, .seed = 1};

__attribute__((constructor)) static void configure(void)
{
    setenv("STOKER_DEVICE", "sim", true);
}

static stk_port add(stk_graph *graph, const char *op, const stk_port *input, const stk_arg *args)
{
    const stk_node_spec spec = {
        .size = sizeof spec, .op = op, .inputs = input, .input_count = input != NULL, .args = args};
    stk_port port;

    REQUIRE(stk_graph_add(graph, &spec, &port) == STK_OK);
    return port;
}

/* Each sample is its own index. */
static stk_pipeline *counting_pipeline(void)
{
    static int32_t numbers[LENGTH] = {0, 1, 2, 3, 4};
    static const stk_rows rows = {{.data = numbers, .type = STK_INT32}, sizeof *numbers};
    static stk_data_set data = {
        .size = sizeof data, .length = LENGTH, .output_count = 1, .arrays = &rows};
    stk_pipeline *pipeline = NULL;
    stk_graph *graph = NULL;

    REQUIRE(stk_graph_create(&graph) == STK_OK);
    const stk_port read =
        add(graph, "readers.indexed", NULL,
            STK_ARGS({.name = "source", .kind = STK_ARG_POINTER, .pointer = &data},
                     STK_NUMBERS("random_shuffle", 1)));
    REQUIRE(stk_graph_add_output(graph, read) == STK_OK);
    REQUIRE(stk_pipeline_create(graph, &usual, &pipeline) == STK_OK);
    stk_graph_destroy(graph);
    return pipeline;
}

static void as_checkpoint(const uint8_t *bytes, size_t size)
{
    stk_pipeline *pipeline = counting_pipeline();
    stk_batch *batch = NULL;
    char *saved = NULL;

    if (stk_pipeline_restore(pipeline, bytes, size) == STK_OK) {
        REQUIRE(stk_pipeline_checkpoint(pipeline, &saved) == STK_OK);
        REQUIRE(stk_pipeline_restore(pipeline, saved, strlen(saved)) == STK_OK);
        REQUIRE(stk_pipeline_run(pipeline, &batch) == STK_OK);
        for (int i = 0; i < BATCH_SIZE; i++)
            REQUIRE(((const uint32_t *)stk_batch_data(batch))[i] < LENGTH);
    }
    stk_text_free(saved);
    stk_batch_release(batch);
    stk_pipeline_destroy(pipeline);
}

/* It has as many steps as were promised, and no sample twice. */
static void finish_epoch(stk_loader *loader)
{
    stk_step step = {.size = sizeof step};
    unsigned seen = 0;

    stk_loader_begin(loader);
    for (int64_t left = stk_loader_steps(loader, 0);; left--) {
        stk_batch *batch = NULL;
        REQUIRE(stk_loader_next(loader, STK_FOREVER, &batch, &step) == STK_OK);
        REQUIRE((step.count > 0) == (left > 0));
        if (step.count == 0)
            return;
        for (int i = 0; i < step.count; i++) {
            const int32_t index = ((const int32_t *)stk_batch_data(batch))[i];
            REQUIRE(index == step.indices[i] && !(seen >> index & 1));
            seen |= 1U << index;
        }
        stk_batch_release(batch);
    }
}

static void as_loader_state(const uint8_t *bytes, size_t size, const int32_t *buckets)
{
    const stk_loader_options options = {sizeof options, .buckets = buckets,
                                        .buckets_length = LENGTH, .bucket_count = 2};
    stk_pipeline *pipeline = counting_pipeline();
    stk_loader *loader = NULL;
    char *saved = NULL;

    REQUIRE(stk_loader_create(pipeline, &options, &loader) == STK_OK);
    if (stk_loader_restore(loader, bytes, size) == STK_OK) {
        REQUIRE(stk_loader_save(loader, &saved) == STK_OK);
        REQUIRE(stk_loader_restore(loader, saved, strlen(saved)) == STK_OK);
        finish_epoch(loader);
    }
    stk_text_free(saved);
    stk_loader_destroy(loader);
    stk_pipeline_destroy(pipeline);
}

/* The nodes "a" and "b" are on the GPU, side by side. */
static stk_graph *forked_graph(void)
{
    stk_graph *graph = NULL;

    REQUIRE(stk_graph_create(&graph) == STK_OK);
    const stk_port source = add(graph, "random.uniform", NULL, NULL);
    for (const char *const *name = STK_WORDS("a", "b"); *name; name++) {
        const stk_port copy = add(graph, "copy", &source,
                                  STK_ARGS(STK_TEXT("device", "gpu"), STK_TEXT("name", *name)));
        REQUIRE(stk_graph_add_output(graph, copy) == STK_OK);
    }
    return graph;
}

static void as_profile(const uint8_t *bytes, size_t size)
{
    static const stk_stream_pass balance = {
        .size = sizeof balance, .name = "balance", .run = stk_balance_streams};
    char *text = strndup((const char *)bytes, size);
    stk_graph *graph = forked_graph();
    stk_pipeline *pipeline = NULL;
    stk_options options = usual;

    options.profile = text;
    options.stream_passes = (const stk_stream_pass *[]){&balance};
    options.stream_pass_count = 1;
    if (stk_pipeline_plan(graph, &options, &pipeline) != STK_OK)
        REQUIRE(strstr(stk_last_error(), "the profile cannot be used: ") == stk_last_error());
    stk_pipeline_destroy(pipeline);
    stk_graph_destroy(graph);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    as_checkpoint(bytes, size);
    as_loader_state(bytes, size, NULL);
    as_loader_state(bytes, size, (const int32_t[LENGTH]){0, 1, 0, 0, 1});
    as_profile(bytes, size);
    return 0;
}
