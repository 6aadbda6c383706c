/* The audio decoders, whole and in windows, from memory and from a file that they open themselves.
 */
#include "base/arith.h"
#include "files.h"
#include "pipelines.h"
#include "running.h"

#include <stdio.h>
#include <stdlib.h>

enum { LARGE = 1 << 20, FLAC_HEADER = 42 };

static stk_port add_decoder(stk_graph *graph, const char *path, const stk_arg *args)
{
    const stk_arg *files = STK_ARGS(STK_TEXT("files", path));

    return add_builtin(graph, "decoders.audio", add_builtin(graph, "readers.file", NO_INPUT, files),
                       args);
}

static void sweep_output(const char *kind, const char *path, stk_graph *graph, stk_port output)
{
    char name[100];

    snprintf(name, sizeof name, "%s of %s", kind, path);
    assert_ok(stk_graph_add_output(graph, output));
    recipe r = plain_recipe(graph);
    r.options.batch_size = 1;
    sweep_recipe(name, r);
}

static void sweep_whole(const char *path)
{
    stk_graph *graph = new_graph();

    sweep_output("all", path, graph, add_decoder(graph, path, NULL));
}

static stk_port add_three_quarters(stk_graph *graph, stk_port whole)
{
    const stk_arg *four =
        STK_ARGS({"value", STK_ARG_NUMBERS, .numbers = {&(int64_t){4}, STK_INT64}});
    const stk_port inputs[] = {whole, add_builtin(graph, "constant", NO_INPUT, four)};
    const stk_node_spec spec = {sizeof spec, .op = "arithmetic", .inputs = inputs, .input_count = 2,
                                .args = STK_ARGS(STK_TEXT("expression", "$0 - ($0 // $1)"))};
    stk_port result;

    assert_ok(stk_graph_add(graph, &spec, &result));
    return result;
}

/* Its start depends on the length, which the outline tells. */
static void sweep_window(const char *path, const stk_arg *args)
{
    stk_graph *graph = new_graph();
    const stk_port sound = add_decoder(graph, path, args);
    const stk_port start = add_three_quarters(graph, add_builtin(graph, "shapes", sound, NULL));
    const stk_arg *cut = STK_ARGS({"start", STK_ARG_PORT, .port = start}, STK_NUMBERS("shape", 20),
                                  STK_NUMBERS("axes", 0));

    sweep_output("a window", path, graph, add_builtin(graph, "slice", sound, cut));
}

#define MONO STK_NUMBERS("downmix", 1)

TEST(whole_files)
{
    sweep_whole("seeds/audio/stereo.flac");
    sweep_whole("seeds/audio/piped.flac");
    sweep_whole("seeds/audio/adpcm.wav");
    sweep_whole("seeds/audio/pcm.aiff");
    conclude(ALL_KINDS);
}

TEST(windows)
{
    sweep_window("seeds/audio/stereo.flac", STK_ARGS(MONO, STK_NUMBERS("sample_rate", 11025)));
    sweep_window("seeds/audio/pcm.wav", STK_ARGS(MONO));
    conclude(ALL_KINDS);
}

/* Copies a file, with `gap` and then a megabyte of zeros at an offset, or else at the end. */
static const char *enlarge(const char *path, const char *from, size_t offset, const char gap[4])
{
    char bytes[8192];
    FILE *in = fopen(from, "rb"), *out = fopen(path, "wb");

    assert_true(in && out);
    const size_t size = fread(bytes, 1, sizeof bytes, in), head = STK_MIN(offset, size);
    assert_int_equal(fwrite(bytes, 1, head, out) + fwrite(gap, 1, 4, out), head + 4);
    assert_true(fseek(out, LARGE - 1, SEEK_CUR) == 0 && fputc(0, out) == 0);
    assert_int_equal(fwrite(bytes + head, 1, size - head, out), size - head);
    assert_true(fclose(in) == 0 && fclose(out) == 0);
    return path;
}

TEST(reads_that_are_left_to_the_decoder)
{
    static const char nothing[4], padding_block[4] = {1, LARGE >> 16};
    const stk_arg *mono = STK_ARGS(MONO);

    sweep_window(enlarge("large.wav", "sounds/short.wav", SIZE_MAX, nothing), mono);
    assert_true(calls_without_faults(SHORT_READ) > 10 || getenv("STOKER_TEST_FAULTS"));
    sweep_window(enlarge("large.flac", "seeds/audio/stereo.flac", FLAC_HEADER, padding_block),
                 mono);
    sweep_window(enlarge("large.ogg", "seeds/audio/opus.ogg", SIZE_MAX, nothing), mono);
    conclude(ALL_KINDS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whole_files),
        cmocka_unit_test(windows),
        cmocka_unit_test(reads_that_are_left_to_the_decoder),
    };

    return cmocka_run_group_tests(tests, make_files, remove_files);
}
