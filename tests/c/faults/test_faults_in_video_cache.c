/* The counts and indices of videos in the disk cache. No fault may leave a wrong one there. */
#include "base/arith.h"
#include "files.h"
#include "media/counts.h"
#include "plan/options.h"
#include "storage/stack.h"
#include "sweep.h"
#include "temp_folder.h"
#include "toy_video.h"

static const struct {
    const char *path;
    int32_t frame_count;
} files[] = {{"videos/a/0.mp4", 3}, {"bad.jpg", STK_UNREADABLE}, {"videos/a/1.mp4", 5}};

static stk_options options;
static stk_path_table paths;

static stk_status ignore_progress(void *context, double done)
{
    (void)context, (void)done;
    return STK_OK;
}

static stk_status count_and_open(const stk_video_list *list)
{
    int32_t counts[STK_COUNT(files)];
    char name[PATH_MAX];
    stk_video video;
    stk_span span;

    STK_TRY(stk_count_frames(list, (stk_scan_listener){.hear = ignore_progress}, counts));
    for (size_t i = 0; i < STK_COUNT(files); i++)
        require(counts[i] == files[i].frame_count, "%s has %d frames", files[i].path, counts[i]);
    STK_TRY(stk_open_listed_video(list, 0, name, &video, &span));
    require(span.count == counts[0] && span.times[1] == 1.0 / TOY_FPS, "an index is wrong");
    stk_close_video(&video);
    return STK_OK;
}

static stk_status use_storage(const stk_storage *storage)
{
    stk_video_list list = {{.paths = paths, .storage = storage}, .storage = storage};

    STK_TRY(stk_video_library_create(storage, &list.library));
    const stk_status status = count_and_open(&list);
    stk_video_library_destroy(list.library);
    return status;
}

/* What a reader does in a new process. */
static stk_status start(void)
{
    stk_pipeline_storage base = {0};
    stk_storage_stack *stack = NULL;
    stk_status status = stk_pipeline_storage_init(&base, &options, NULL);

    if (status == STK_OK)
        status = stk_storage_stack_create(&base, &stack);
    if (status == STK_OK)
        status = use_storage(&stack->retrying.storage);
    stk_storage_stack_destroy(stack);
    stk_pipeline_storage_destroy(&base);
    return status;
}

/* After the faults, one start fills in what is missing, and the next indexes nothing. */
static void start_repeatedly(const void *unused)
{
    (void)unused;
    as_result(SUCCEEDS(start()));
    recover();
    as_result(SUCCEEDS(start()));
    toy_indexings = 0;
    as_result(SUCCEEDS(start()));
    require(toy_indexings == 0, "a video is indexed although it should be in the cache");
    expect_number((uint64_t)toy_indexings);
}

static void start_cold(const void *unused)
{
    start_repeatedly(unused);
    remove_temp_folder(NULL);
}

TEST(counting_frames)
{
    const stk_options given = {sizeof given,          .batch_size = 1,      .num_threads = 1,
                               .retry_seconds = 1e-4, .cache = temp_folder, .cache_bytes = 1 << 20};

    assert_true(make_temp_folder(NULL) == 0 && remove_temp_folder(NULL) == 0);
    assert_ok(stk_resolve_options(&given, &options));
    assert_ok(stk_path_table_init(&paths, "", 0));
    for (size_t i = 0; i < STK_COUNT(files); i++)
        assert_ok(stk_path_table_add(&paths, files[i].path, 0));
    sweep("videos with an empty cache", start_cold, NULL);
    assert_ok(start());
    sweep("videos with a full cache", start_repeatedly, NULL);
    remove_temp_folder(NULL);
    stk_path_table_free(&paths);
    conclude(ALL_KINDS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(counting_frames)};

    return cmocka_run_group_tests(tests, make_files, remove_files);
}
