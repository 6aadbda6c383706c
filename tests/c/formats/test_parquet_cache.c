/* Many threads on a small cache, which is mostly for the sanitizers. */
#include "pipelines.h"
#include "temp_folder.h"
#include "toy_table.h"

#include <stdio.h>

enum { FILES = 4, FILE_ROWS = TOY_GROUPS * TOY_GROUP_ROWS, BATCH = 24 };

static void check_epoch(stk_pipeline *pipeline)
{
    int seen[FILE_ROWS] = {0};

    for (int step = 0; step < FILES * FILE_ROWS / BATCH; step++) {
        stk_batch *blobs = NULL;
        assert_ok(stk_pipeline_run(pipeline, &blobs));
        for (int i = 0; i < BATCH; i++) {
            const uint8_t *blob = stk_batch_sample(blobs, i)->data;
            assert_memory_equal(blob, blob + 1, TOY_BLOB_BYTES - 1);
            seen[blob[0]]++;
        }
        stk_batch_release(blobs);
    }
    for (int row = 0; row < FILE_ROWS; row++)
        assert_int_equal(seen[row], FILES);
}

TEST(every_row_comes_whole_whatever_the_cache_holds)
{
    static const double budgets[] = {1, 2e4, 2e5, 1e8};
    char paths[100];

    write_temp_file("a.parquet", "any content");
    snprintf(paths, sizeof paths, "%s/{a,a,a,a}.parquet", temp_folder);
    for (size_t trial = 0; trial < 2 * STK_COUNT(budgets); trial++) {
        stk_graph *graph = new_graph();
        const stk_port blobs =
            add_builtin(graph, "readers.parquet", NO_INPUT,
                        STK_ARGS({"decoder", STK_ARG_POINTER, .pointer = &toy_decoder},
                                 STK_TEXT("paths", paths), STK_TEXT("columns", "blob"),
                                 STK_NUMBERS("memory_bytes", budgets[trial / 2]),
                                 STK_NUMBERS("random_shuffle", trial % 2)));
        stk_pipeline *pipeline =
            build_pipeline(graph, blobs, (stk_options){.batch_size = BATCH, .num_threads = 8});
        check_epoch(pipeline);
        check_epoch(pipeline);
        stk_pipeline_destroy(pipeline);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_TEMP_FOLDER(every_row_comes_whole_whatever_the_cache_holds),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
