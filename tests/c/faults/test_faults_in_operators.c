/* Every operator, reader and image format, built and run under each fault in turn. */
#include "base/arith.h"
#include "files.h"
#include "graph/graph.h"
#include "pipelines.h"
#include "running.h"
#include "toy_table.h"
#include "toy_video.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <stoker/data_set.h>

/* More operators in a pipeline share the engine's own calls, but make each run longer. */
enum { GROUP = 6, MOST_OPERATORS = 512 };

static bool was_swept[MOST_OPERATORS][2]; /* on the CPU, and on the GPU */

static void note_operators(const stk_graph *graph)
{
    for (int id = 0; id < graph->node_count; id++) {
        const stk_call *call = graph->nodes[id].call;
        for (int i = 0; i < MOST_OPERATORS && stk_operator_at(i); i++)
            was_swept[i][call->common->device > STK_CPU] |= stk_operator_at(i) == call->op;
    }
}

static void sweep_group(const use *uses, int count, bool on_gpu)
{
    stk_graph *graph = make_case(uses, count, on_gpu);
    char name[200] = "";

    for (int i = 0; i < count; i++)
        snprintf(strchr(name, '\0'), sizeof name - strlen(name), "%s ", uses[i].op);
    snprintf(strchr(name, '\0'), sizeof name - strlen(name), "on the %s", on_gpu ? "GPU" : "CPU");
    note_operators(graph);
    sweep_recipe(name, plain_recipe(graph));
}

static void sweep_uses(const use *uses, int most, bool on_gpu)
{
    while (uses->op) {
        use group[GROUP];
        int count = 0;
        for (; uses->op && count < most; uses++)
            if (!on_gpu || has_kernels(uses))
                group[count++] = *uses;
        if (count > 0)
            sweep_group(group, count, on_gpu);
    }
}

TEST(operators_on_the_cpu)
{
    sweep_uses(computing_uses, GROUP, false);
    conclude(KIND(NO_MEMORY) | KIND(NO_THREAD));
}

TEST(operators_on_the_gpu)
{
    sweep_uses(computing_uses, GROUP, true);
    conclude(KIND(NO_MEMORY) | KIND(NO_THREAD));
}

TEST(readers_and_decoders)
{
    sweep_uses(reading_uses, 2, false);
    conclude(ALL_KINDS);
}

TEST(mixed_decoders)
{
    sweep_uses(reading_uses, 3, true);
    conclude(ALL_KINDS);
}

/* Image formats. */

static const struct {
    const char *format, *seed;
} images[] = {
    {"JPEG", "small.jpg"},
    {"JPEG", "progressive.jpg"},
    {"JPEG", "cmyk.jpg"},
    {"PNG", "palette.png"},
    {"WebP", "lossy.webp"},
    {"WebP", "lossy_alpha.webp"},
    {"WebP", "lossless.webp"},
    {"WebP", "animated.webp"},
    {"TIFF", "lzw.tif"},
    {"TIFF", "palette.tif"},
    {"TIFF", "ycbcr.tif"},
    {"TIFF", "jpeg.tif"},
    {"TIFF", "deep_planar_tiles.tif"},
    {"GIF", "interlaced.gif"},
    {"BMP", "runs.bmp"},
    {"PNM", "text.pgm"},
};

static void sweep_image(const char *seed, const char *op, const stk_arg *args)
{
    stk_graph *graph = new_graph();
    char path[100], name[100];

    snprintf(path, sizeof path, "seeds/codecs/%s", seed);
    snprintf(name, sizeof name, "%s of %s", op, seed);
    const stk_port file =
        add_builtin(graph, "readers.file", NO_INPUT, STK_ARGS(STK_TEXT("files", path)));
    assert_ok(stk_graph_add_output(graph, add_builtin(graph, op, file, args)));
    recipe r = plain_recipe(graph);
    r.options.batch_size = 1;
    sweep_recipe(name, r);
}

TEST(image_formats)
{
    for (int format = 0; stk_image_format_at(format); format++) {
        int count = 0;
        for (size_t i = 0; i < STK_COUNT(images); i++) {
            if (strcmp(images[i].format, stk_image_format_at(format)) != 0)
                continue;
            sweep_image(images[i].seed, "decoders.image",
                        STK_ARGS(STK_NUMBERS("output_type", STK_ANY_COLOR)));
            if (count++ == 0)
                sweep_image(images[i].seed, "check_image", STK_ARGS(STK_NUMBERS("huge", 9999)));
        }
        if (count == 0)
            fail_msg("there is no %s file to decode", stk_image_format_at(format));
    }
    conclude(ALL_KINDS);
}

/* What the program brings itself. */

static int32_t rows[5][3] = {{1, 2, 3}, {4, 5, 6}, {7, 8, 9}, {10, 11, 12}, {13, 14, 15}};

static stk_tensor row_at(int64_t index)
{
    return (stk_tensor){rows[index], STK_INT32, 1, .shape = {3}, .strides = {sizeof(int32_t)}};
}

static stk_status read_row(void *context, int64_t index, stk_workspace *ws)
{
    const stk_tensor row = row_at(index);

    (void)context;
    return stk_give_item(ws, 0, &row);
}

TEST(data_sets_of_the_programs_own)
{
    static const char *const readers[] = {"readers.indexed", "readers.indexed_items"};
    stk_data_set sets[] = {
        {sizeof *sets, STK_COUNT(rows), 1, .arrays = &(stk_rows){row_at(0), sizeof *rows}},
        {sizeof *sets, STK_COUNT(rows), 1, .read = read_row}};
    stk_graph *graph = new_graph();

    for (size_t i = 0; i < STK_COUNT(sets); i++) {
        const stk_arg *args = STK_ARGS({"source", STK_ARG_POINTER, .pointer = &sets[i]});
        assert_ok(stk_graph_add_output(graph, add_builtin(graph, readers[i], NO_INPUT, args)));
    }
    note_operators(graph);
    sweep_recipe("data sets", plain_recipe(graph));
    conclude(KIND(NO_MEMORY));
}

TEST(tables)
{
    static struct ArrowArray batch;
    const stk_arg columns = {"columns", STK_ARG_STRINGS, .strings = {STK_WORDS("id", "blob"), 2}};
    const stk_arg select = {"select", STK_ARG_NUMBERS,
                            .numbers = {(int64_t[]){5, 1, 2, 70}, STK_INT64, 1, .shape = {4}}};
    stk_arrow_table table = {sizeof table, &toy_schema, &batch, .batch_count = 1};
    stk_graph *graph = new_graph();

    assert_ok(make_toy_batch(0, TOY_GROUPS * TOY_GROUP_ROWS, &batch));
    const stk_arg *of_arrow =
        STK_ARGS({"source", STK_ARG_POINTER, .pointer = &table}, columns, select);
    const stk_arg *of_parquet = STK_ARGS({"decoder", STK_ARG_POINTER, .pointer = &toy_decoder},
                                         STK_TEXT("paths", "seeds/codecs/{small,cmyk}.jp*"),
                                         STK_NUMBERS("memory_bytes", 150000), columns, select);
    assert_ok(stk_graph_add_output(graph, add_builtin(graph, "readers.arrow", NO_INPUT, of_arrow)));
    assert_ok(
        stk_graph_add_output(graph, add_builtin(graph, "readers.parquet", NO_INPUT, of_parquet)));
    note_operators(graph);
    sweep_recipe("tables", plain_recipe(graph));
    batch.release(&batch);
    conclude(KIND(NO_MEMORY) | KIND(NO_THREAD));
}

static atomic_int loans;

static void end_loan(void *context)
{
    (void)context;
    loans--;
}

/* One batch is copied and the other is lent. The video is cut into two batches. */
static stk_status feed(stk_pipeline *pipeline, int first_row)
{
    const stk_tensor samples[] = {row_at(first_row), row_at(first_row + 1)};
    const toy_file file = make_toy_file((toy_video){7, 3, (uint8_t)(2 + first_row), .shift = 1});
    const stk_tensor video = toy_file_tensor(&file);
    const stk_feed feeds[] = {{"copied", samples, .count = 2},
                              {"video", &video, 1, .release = end_loan},
                              {"lent", samples, 2, .release = end_loan}};

    loans += 2;
    return stk_pipeline_feed(pipeline, feeds, STK_COUNT(feeds));
}

/* An iteration that was asked for before it was fed begins within the feeding. */
static void feed_and_run(const void *context)
{
    const recipe *r = context;
    stk_pipeline *pipeline = NULL;

    if (!SUCCEEDS(stk_pipeline_create(r->graph, &r->options, &pipeline)))
        return;
    INSIST(stk_pipeline_schedule(pipeline));
    INSIST(feed(pipeline, 0));
    INSIST(feed(pipeline, 1));
    INSIST(stk_pipeline_schedule(pipeline));
    fetch_one(pipeline);
    fetch_one(pipeline);
    recover();
    if (SUCCEEDS(feed(pipeline, 2)) && SUCCEEDS(stk_pipeline_schedule(pipeline)))
        fetch_one(pipeline);
    stk_pipeline_destroy(pipeline);
    require(loans == 0, "%d loans were not ended", (int)loans);
}

#define VIDEO_INPUT                                                                                \
    "'name':'video','blocking':true,'sequence_length':2,'last_sequence_policy':'pad'"

TEST(feeding)
{
    static const use sources[] = {
        {"experimental.inputs.video", "", VIDEO_INPUT},
        {"external_source", "", "'name':'copied','blocking':true"},
        {"external_source", "", "'name':'lent','blocking':true"},
        {"external_source", "", "'name':'copied','blocking':true,'device':'gpu'"},
        {"experimental.inputs.video", "", VIDEO_INPUT ",'device':'mixed'"},
    };

    for (int first = 0; first <= 2; first += 2) {
        const recipe r = plain_recipe(make_case(sources + first, 3, false));
        note_operators(r.graph);
        sweep(first ? "feeding the GPU" : "feeding", feed_and_run, &r);
        stk_graph_destroy(r.graph);
    }
    conclude(KIND(NO_MEMORY));
}

TEST(no_operator_was_left_out)
{
    const stk_op *op = NULL;

    for (int i = 0; (op = stk_operator_at(i)); i++) {
        assert_true(i < MOST_OPERATORS);
        if (!was_swept[i][false] || (has_kernels(&(use){.op = op->name}) && !was_swept[i][true]))
            fail_msg("%s needs a line in tests/c/faults/uses.c", op->name);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operators_on_the_cpu),
        cmocka_unit_test(operators_on_the_gpu),
        cmocka_unit_test(readers_and_decoders),
        cmocka_unit_test(mixed_decoders),
        cmocka_unit_test(image_formats),
        cmocka_unit_test(data_sets_of_the_programs_own),
        cmocka_unit_test(tables),
        cmocka_unit_test(feeding),
        cmocka_unit_test(no_operator_was_left_out),
    };

    setenv("STOKER_DEVICE", "sim", true);
    setenv("STOKER_JPEG_INDEX_BYTES", "1000000", true); /* or each build asks the system */
    return cmocka_run_group_tests(tests, make_files, remove_files);
}
