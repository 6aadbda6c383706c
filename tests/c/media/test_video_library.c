/* The indices of videos, in memory and in the disk cache. */
#include "base/limit.h"
#include "media/backend.h"
#include "media/library.h"
#include "plan/options.h"
#include "storage/stack.h"
#include "temp_folder.h"
#include "toy_video.h"

#include <pthread.h>

/* Two such indices are within the library's budget, and three are not. */
enum { LARGE_MIB = 22, THREADS = 4, THREAD_VIDEOS = 4, THREAD_OPENINGS = 16 };

static struct {
    stk_options options;
    stk_pipeline_storage base;
    stk_storage_stack *stack;
} storage;

static stk_video_library *new_library(void)
{
    stk_video_library *library = NULL;

    assert_ok(stk_video_library_create(&storage.stack->retrying.storage, &library));
    return library;
}

static int set_up(void **state)
{
    const stk_options given = {sizeof given, .batch_size = 1, .cache = temp_folder,
                               .cache_bytes = 1 << 20};

    assert_int_equal(make_temp_folder(state), 0);
    memset(&storage, 0, sizeof storage);
    assert_ok(stk_resolve_options(&given, &storage.options));
    assert_ok(stk_pipeline_storage_init(&storage.base, &storage.options, NULL));
    assert_ok(stk_storage_stack_create(&storage.base, &storage.stack));
    stk_set_media_backend(&toy_backend);
    toy_indexings = 0;
    return 0;
}

static int tear_down(void **state)
{
    stk_storage_stack_destroy(storage.stack);
    stk_pipeline_storage_destroy(&storage.base);
    return remove_temp_folder(state);
}

/* Videos are told apart by their lengths. */
static toy_video large_video(int frame_count)
{
    return (toy_video){(uint8_t)frame_count, 2, 2, .index_mib = LARGE_MIB};
}

/* Only the index may be used, since the bytes do not last. */
static stk_status open_toy(stk_video_library *library, toy_video toy, stk_video *video)
{
    const toy_file file = make_toy_file(toy);
    const stk_tensor bytes = toy_file_tensor(&file);

    return stk_open_video_bytes(library, &bytes, video);
}

static bool has_index_of(const stk_video *video, toy_video toy)
{
    return video->info.frame_count == toy.frame_count &&
           video->info.times[toy.frame_count] == (double)toy.frame_count / TOY_FPS;
}

/* Gives how many indices had to be made for it. */
static int visit(stk_video_library *library, toy_video toy)
{
    const int before = toy_indexings;
    stk_video video;

    assert_ok(open_toy(library, toy, &video));
    assert_true(has_index_of(&video, toy));
    stk_close_video(&video);
    return toy_indexings - before;
}

TEST(the_oldest_index_is_evicted_but_lasts_while_it_is_in_use)
{
    stk_video_library *library = new_library();
    stk_video first;

    assert_ok(open_toy(library, large_video(1), &first));
    assert_int_equal(visit(library, large_video(2)), 1);
    assert_int_equal(visit(library, large_video(1)), 0);
    assert_int_equal(visit(library, large_video(3)), 1);
    assert_true(has_index_of(&first, large_video(1)));
    assert_int_equal(visit(library, large_video(2)), 0);
    assert_int_equal(visit(library, large_video(1)), 1);
    assert_true(has_index_of(&first, large_video(1)));
    stk_close_video(&first);
    stk_video_library_destroy(library);
}

TEST(an_index_above_the_budget_is_kept_alone)
{
    const toy_video huge = {1, 2, 2, .index_mib = 3 * LARGE_MIB}, small = {2, 2, .width = 2};
    stk_video_library *library = new_library();

    assert_int_equal(visit(library, small), 1);
    assert_int_equal(visit(library, huge), 1);
    assert_int_equal(visit(library, huge), 0);
    assert_int_equal(visit(library, small), 1);
    stk_video_library_destroy(library);
}

TEST(only_costly_indices_go_to_disk)
{
    const toy_video costly = {3, 2, 2, .is_costly = true}, cheap = {3, 2, .width = 2};

    for (int start = 0; start < 2; start++) {
        stk_video_library *library = new_library();
        assert_int_equal(visit(library, costly), start == 0);
        assert_int_equal(visit(library, cheap), 1);
        stk_video_library_destroy(library);
    }
}

TEST(limits_hold_for_an_index_that_is_known)
{
    const toy_video toy = {3, 2, .width = 2};
    stk_video_library *library = new_library();
    stk_video video;

    assert_int_equal(visit(library, toy), 1);
    const stk_limits usual = stk_swap_thread_limits((stk_limits){{[STK_LIMIT_VIDEO_FRAMES] = 2}});
    assert_fails(open_toy(library, toy, &video), STK_ERROR_LIMIT, "max_video_frames");
    stk_swap_thread_limits((stk_limits){{[STK_LIMIT_PIXELS] = 3}});
    assert_fails(open_toy(library, toy, &video), STK_ERROR_LIMIT, "max_pixels");
    stk_swap_thread_limits(usual);
    assert_int_equal(toy_indexings, 1);
    stk_video_library_destroy(library);
}

/* Gives NULL if a video was wrong. */
static void *open_in_turn(void *library)
{
    bool is_right = true;

    for (int i = 0; is_right && i < THREAD_OPENINGS; i++) {
        const toy_video toy = large_video(1 + i / 2 % THREAD_VIDEOS);
        stk_video video;
        if (open_toy(library, toy, &video) != STK_OK)
            return NULL;
        sched_yield();
        is_right = has_index_of(&video, toy);
        stk_close_video(&video);
    }
    return is_right ? library : NULL;
}

TEST(threads_share_and_evict_indices)
{
    stk_video_library *library = new_library();
    pthread_t threads[THREADS];
    void *results[THREADS];

    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, open_in_turn, library), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], &results[i]);
    for (int i = 0; i < THREADS; i++)
        assert_non_null(results[i]);
    assert_true(toy_indexings > THREAD_VIDEOS);
    stk_video_library_destroy(library);
}

#define WITH_STORAGE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_STORAGE(the_oldest_index_is_evicted_but_lasts_while_it_is_in_use),
        WITH_STORAGE(an_index_above_the_budget_is_kept_alone),
        WITH_STORAGE(only_costly_indices_go_to_disk),
        WITH_STORAGE(limits_hold_for_an_index_that_is_known),
        WITH_STORAGE(threads_share_and_evict_indices),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
