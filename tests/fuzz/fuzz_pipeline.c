/* Any bytes as a saved pipeline. What loads is saved as the same pipeline, and is planned. */
#include "graph/graph.h"
#include "loader/fingerprint.h"
#include "scratch.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

__attribute__((constructor)) static void configure(void)
{
    setenv("STOKER_DEVICE", "sim", true);
    setenv("STOKER_JPEG_INDEX", "off", true);
    setenv("STOKER_MAX_SAMPLE_BYTES", "100000", true); /* Constants are folded at build. */
}

static void require_same_identity(const stk_graph *a, const stk_graph *b)
{
    json_t *of_a = NULL, *of_b = NULL;

    REQUIRE(stk_fingerprint_nodes(a, &of_a) == STK_OK && stk_fingerprint_nodes(b, &of_b) == STK_OK);
    REQUIRE(json_equal(of_a, of_b));
    json_decref(of_a);
    json_decref(of_b);
}

static void save_and_load(const stk_graph *graph, const stk_options *options)
{
    stk_options options_again = {.size = sizeof options_again};
    stk_graph *again = NULL;
    char *first = NULL, *second = NULL;

    REQUIRE(stk_graph_save(graph, options, &first) == STK_OK);
    REQUIRE(stk_graph_load(first, strlen(first), &again, &options_again) == STK_OK);
    REQUIRE(stk_graph_save(again, &options_again, &second) == STK_OK);
    REQUIRE(strcmp(first, second) == 0);
    require_same_identity(graph, again);
    stk_graph_destroy(again);
    stk_text_free(first);
    stk_text_free(second);
}

/* Whether its files lie in the working folder. Only readers open any at build. */
static bool stays_here(const stk_call *call)
{
    for (int i = 0; call->op->describe_reader && i < call->setting_count; i++) {
        const stk_arg *value = &call->settings[i].value;
        for (int64_t k = 0; value->kind == STK_ARG_STRINGS && k < value->strings.count; k++)
            if (strpbrk(value->strings.at[k], "/{") || strstr(value->strings.at[k], ".."))
                return false;
    }
    return true;
}

static void enter_data_folder(void)
{
    static const char list[] = "a.jpg 0\nb.jpg 1\n";
    static const char coco[] = "{\"images\": [{\"id\": 1, \"file_name\": \"a.jpg\"}]}";
    static int written;

    if (!written++) {
        write_scratch_file("list.txt", list, strlen(list));
        write_scratch_file("coco.json", coco, strlen(coco));
    }
    REQUIRE(chdir(scratch_folder()) == 0);
}

static void plan(const stk_graph *graph, const stk_options *options)
{
    stk_pipeline *pipeline = NULL;
    char *dot = NULL;

    for (int i = 0; i < graph->node_count; i++)
        if (!stays_here(graph->nodes[i].call))
            return;
    const int before = open(".", O_RDONLY | O_CLOEXEC);
    enter_data_folder();
    if (stk_pipeline_plan(graph, options, &pipeline) == STK_OK)
        REQUIRE(stk_pipeline_dot(pipeline, STK_DOT_TENSORS, &dot) == STK_OK);
    stk_text_free(dot);
    stk_pipeline_destroy(pipeline);
    REQUIRE(fchdir(before) == 0 && close(before) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    stk_options options = {.size = sizeof options};
    stk_graph *graph = NULL;

    if (stk_graph_load(bytes, size, &graph, &options) != STK_OK) {
        REQUIRE(strstr(stk_last_error(), "cannot load the pipeline: ") == stk_last_error());
        return 0;
    }
    save_and_load(graph, &options);
    /* An input must neither lift this target's limits nor name a folder to write in. */
    options.max_pixels = options.max_sample_bytes = options.jpeg_index_bytes = 0;
    options.jpeg_index = options.jpeg_index_group = NULL;
    options.cache_bytes = -1;
    plan(graph, &options);
    stk_graph_destroy(graph);
    return 0;
}
