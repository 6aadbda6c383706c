/* The blocks of a zip archive on a service, and the requests that reading them takes. */
#include "pipelines.h"
#include "temp_folder.h"

#include "base/alloc.h"
#include "base/arith.h"
#include "formats/folder.h"
#include "formats/zip/blocks.h"
#include "os/tasks.h"
#include "storage/stack.h"

#include <stdio.h>
#include <stdlib.h>

/* Member n is full of the byte n. They are stored backwards, and the first ten are large. */
enum { MEMBERS = 200, SMALL = 100000, LARGE = 3000000, ARCHIVE_ROOM = 50 << 20 };

static const char write_archive[] =
    "python3 -c 'import sys, zipfile\n"
    "with zipfile.ZipFile(sys.argv[1], \"w\") as z:\n"
    "  for n in reversed(range(%d)): z.writestr(f\"{n:03}\", bytes([n]) * (%d if n < 10 else %d))'"
    " %s";

static struct {
    uint8_t *archive;
    int64_t size;
    _Atomic(int64_t) sent;
    atomic_int requests;
    stk_pipeline_storage base;
    stk_storage_stack *stack;
    stk_zip_mount *mount;
    stk_path_table paths;
    stk_zip_blocks blocks;
} f;

static stk_status serve(void *context __attribute__((unused)), stk_request *request)
{
    const int64_t bytes = STK_MIN(request->bytes, f.size - request->offset);

    f.requests++;
    STK_TRY(request->begin(request, &(stk_file_info){.size = f.size, .version = 1}, false));
    if (request->kind != STK_REQUEST_READ)
        return STK_OK;
    f.sent += bytes;
    return request->receive(request, f.archive + request->offset, (size_t)bytes);
}

static stk_status find_service(const char *scheme __attribute__((unused)),
                               const stk_storage **found)
{
    static const stk_storage service = {.size = sizeof service, .scheme = "test", .request = serve};

    *found = &service;
    return STK_OK;
}

static void load_archive(void)
{
    char path[100], command[500];

    snprintf(path, sizeof path, "%s/x.zip", temp_folder);
    snprintf(command, sizeof command, write_archive, MEMBERS, LARGE, SMALL, path);
    assert_int_equal(system(command), 0); /* NOLINT(cert-env33-c) */
    FILE *file = fopen(path, "rb");
    assert_ok(STK_NEW(f.archive, ARCHIVE_ROOM));
    f.size = (int64_t)fread(f.archive, 1, ARCHIVE_ROOM, file);
    fclose(file);
}

static int set_up(void **state)
{
    static const stk_options options = {.size = sizeof options, .cache_bytes = -1};
    const stk_name_filter all = {.patterns = {STK_WORDS("*"), 1}};
    const int failed = make_temp_folder(state);
    stk_folder_findings found;

    load_archive();
    assert_ok(stk_pipeline_storage_init(&f.base, &options, find_service));
    assert_ok(stk_storage_stack_create(&f.base, &f.stack));
    assert_ok(stk_zip_mount_folder(&f.stack->retrying.storage, "test://host/x.zip", &f.mount));
    assert_ok(stk_path_table_init(&f.paths, f.mount->path, strlen(f.mount->path)));
    assert_ok(stk_list_files(&f.paths, &f.mount->storage, all, &found));
    assert_ok(stk_zip_form_blocks(f.mount, &f.paths, &f.blocks));
    return failed;
}

static int tear_down(void **state)
{
    stk_free(f.blocks.places);
    stk_path_table_free(&f.paths);
    stk_zip_unmount(f.mount);
    stk_storage_stack_destroy(f.stack);
    stk_pipeline_storage_destroy(&f.base);
    stk_free(f.archive);
    return remove_temp_folder(state);
}

static stk_status read_at(void *context __attribute__((unused)), size_t position,
                          stk_task_control *control)
{
    (void)control;
    const int64_t index = f.blocks.places[position].index;
    uint8_t content[SMALL];
    stk_path path;
    stk_file file;

    stk_path_table_get(&f.paths, (size_t)index, &path);
    STK_TRY(stk_file_open(&file, &f.mount->storage, path.full));
    const stk_status status = stk_file_read(&file, 0, content, SMALL);
    stk_file_close(&file);
    STK_TRY(status);
    return content[0] == index ? STK_OK : stk_fail(STK_ERROR_DATA, "it is another member");
}

static stk_status go_on(void *context __attribute__((unused)), double done)
{
    (void)done;
    return STK_OK;
}

enum { RUN = 12 };

/* Reads the first positions at once, and gives how many requests that took. */
static int count_requests_to_read(void)
{
    f.requests = 0;
    assert_ok(stk_run_tasks(&(stk_tasks){RUN, STK_MAX_TASK_THREADS, NULL, read_at, go_on}));
    return f.requests;
}

static int count_requests_to_advise(stk_advice advice)
{
    f.requests = 0;
    stk_zip_advise(f.mount, &f.blocks, advice, 0, RUN);
    return f.requests;
}

TEST(blocks_follow_the_offsets_and_never_change)
{
    static const int64_t ends[] = {42, 84, 126, 168, 195, 200};
    const int64_t *end = ends;

    for (int64_t at = 0; at < MEMBERS; at++) {
        end += at == *end;
        assert_int_equal(f.blocks.places[at].index, MEMBERS - 1 - at);
        assert_int_equal(f.blocks.places[at].block_end, *end);
    }
}

TEST(a_block_ends_at_a_wide_gap_and_missing_files_come_last)
{
    static const char *const names[] = {"none", "100", "150", "152", "150", "/elsewhere"};
    static const int64_t indices[] = {3, 2, 4, 1, 0, 5}, ends[] = {3, 3, 3, 4, 5, 6};
    stk_zip_blocks blocks = {0};
    stk_path_table paths;

    assert_ok(stk_path_table_init(&paths, f.mount->path, strlen(f.mount->path)));
    for (size_t i = 0; i < STK_COUNT(names); i++)
        assert_ok(stk_path_table_add(&paths, names[i], 0));
    assert_ok(stk_zip_form_blocks(f.mount, &paths, &blocks));
    for (size_t i = 0; i < STK_COUNT(names); i++) {
        assert_int_equal(blocks.places[i].index, indices[i]);
        assert_int_equal(blocks.places[i].block_end, ends[i]);
    }
    stk_free(blocks.places);
    stk_path_table_free(&paths);
}

TEST(a_reader_has_the_same_blocks_in_a_local_copy)
{
    stk_reader_info info = {.size = sizeof info};
    stk_graph *graph = new_graph();
    char path[100];
    int64_t end = 0;

    snprintf(path, sizeof path, "%s/x.zip", temp_folder);
    const stk_arg *args = STK_ARGS(STK_TEXT("name", "reader"), STK_TEXT("file_root", path),
                                   STK_TEXT("file_filters", "*"), STK_NUMBERS("flat", 1));
    stk_pipeline *pipeline = build_pipeline(
        graph, add_builtin(graph, "readers.file", NO_INPUT, args), (stk_options){.batch_size = 1});
    assert_ok(stk_pipeline_reader(pipeline, "reader", &info));
    assert_in_range(info.sample_bytes, f.size / MEMBERS - 100, f.size / MEMBERS);
    assert_false(info.needs_blocks);
    for (int64_t at = 0; at < MEMBERS; at++) {
        assert_ok(stk_pipeline_block_end(pipeline, "reader", at, &end));
        assert_int_equal(end, f.blocks.places[at].block_end);
    }
    stk_pipeline_destroy(pipeline);
}

TEST(a_run_is_one_request_until_it_has_been_read)
{
    f.sent = 0;
    assert_int_equal(count_requests_to_advise(STK_WILL_READ), 0);
    assert_int_equal(count_requests_to_advise(STK_PREFETCH), 1);
    assert_int_equal(count_requests_to_read(), 0);
    assert_in_range(f.sent, RUN * SMALL, RUN * (SMALL + 100));
    assert_int_equal(count_requests_to_advise(STK_HAVE_READ), 0);
    assert_int_equal(count_requests_to_advise(STK_PREFETCH), 0); /* It came late. */
    assert_int_equal(count_requests_to_read(), RUN);
}

TEST(a_read_before_the_prefetch_loads_the_run)
{
    count_requests_to_advise(STK_WILL_READ);
    assert_int_equal(count_requests_to_read(), 1);
    assert_int_equal(count_requests_to_advise(STK_PREFETCH), 0);
    count_requests_to_advise(STK_HAVE_READ);
}

TEST(a_run_that_two_epochs_want_is_held_for_both)
{
    count_requests_to_advise(STK_WILL_READ);
    count_requests_to_advise(STK_WILL_READ);
    assert_int_equal(count_requests_to_advise(STK_PREFETCH), 1);
    count_requests_to_advise(STK_HAVE_READ);
    assert_int_equal(count_requests_to_read(), 0);
    count_requests_to_advise(STK_HAVE_READ);
    assert_int_equal(count_requests_to_read(), RUN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_follow_the_offsets_and_never_change),
        cmocka_unit_test(a_block_ends_at_a_wide_gap_and_missing_files_come_last),
        cmocka_unit_test(a_reader_has_the_same_blocks_in_a_local_copy),
        cmocka_unit_test(a_run_is_one_request_until_it_has_been_read),
        cmocka_unit_test(a_read_before_the_prefetch_loads_the_run),
        cmocka_unit_test(a_run_that_two_epochs_want_is_held_for_both),
    };

    return cmocka_run_group_tests(tests, set_up, tear_down);
}
