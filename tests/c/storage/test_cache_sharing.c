/* Threads and processes that share a disk cache. */
#include "caches.h"

#include "base/alloc.h"
#include "base/arith.h"
#include "children.h"
#include "os/file_lock.h"
#include "storage/cache/internal.h"

#include <dirent.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum { BUDGET = 3 * MIB, USERS = 4, OBJECTS = 12, RECORD_BYTES = 100000 };

static struct {
    atomic_bool should_end;
    atomic_int steps, hits;
} * shared;

/* A record that was there stays there, and is one whole text or another. */
static bool replace_a_record(stk_cache *cache, stk_random *random)
{
    char *text = stk_cache_load_record(cache, key_for(0));
    const bool is_whole = text && strspn(text, (char[]){*text, '\0'}) == RECORD_BYTES;

    if (is_whole) {
        memset(text, (int)random_between(random, 'a', 'z'), RECORD_BYTES);
        stk_cache_store_record(cache, key_for(0), text);
    }
    stk_free(text);
    return is_whole;
}

static bool take_a_step(stk_cache *cache, stk_random *random)
{
    const int number = (int)random_between(random, 0, OBJECTS - 1);
    const int64_t size = number % 2 ? 5000 * number : MIB + 2 * PAGE + number;
    const stk_cached_object object = object_of(number, random_between(random, 1, 2), size);
    const int64_t offset = random_between(random, 0, size / PAGE) * PAGE;
    const int64_t bytes = STK_MIN(4 * PAGE, size - offset);
    const int64_t got = load(cache, &object, offset, bytes);

    if (got < bytes)
        store(cache, &object, offset, bytes);
    shared->hits += got > 0;
    shared->steps++;
    return got >= 0 && (number != 1 || replace_a_record(cache, random));
}

static bool keep_using(stk_cache *cache, int seed)
{
    stk_random random = test_random(seed);

    while (!shared->should_end)
        if (!take_a_step(cache, &random))
            return false;
    return true;
}

static bool use_own_cache(int seed)
{
    return keep_using(open_cache(BUDGET), seed);
}

static stk_cache *prepare(void)
{
    static char text[RECORD_BYTES + 1];
    stk_cache *cache = open_cache(BUDGET);

    shared = memory_for_children(sizeof *shared);
    stk_cache_store_record(cache, key_for(0), memset(text, 'a', RECORD_BYTES));
    return cache;
}

static void await_step(int goal)
{
    for (int i = 0; i < 100000 && shared->steps < goal; i++)
        usleep(100);
}

static int64_t bytes_at_one_moment(const pid_t children[USERS])
{
    int status = 0;

    for (int i = 0; i < USERS; i++) {
        kill(children[i], SIGSTOP);
        assert_true(waitpid(children[i], &status, WUNTRACED) > 0 && WIFSTOPPED(status));
    }
    const int64_t bytes = bytes_on_disk();
    for (int i = 0; i < USERS; i++)
        kill(children[i], SIGCONT);
    return bytes;
}

static int count_stray_files(void)
{
    DIR *folder = opendir(in_cache(""));
    int count = 0;

    for (const struct dirent *entry; (entry = readdir(folder));)
        count += entry->d_type != DT_DIR && strcmp(entry->d_name, "lock") != 0 &&
                 stk_cache_kind_of(entry->d_name) == STK_CACHE_FOREIGN;
    closedir(folder);
    return count;
}

static int end_children(void **state)
{
    shared->should_end = true;
    return remove_temp_folder(state);
}

TEST(processes_share_a_small_cache_and_are_killed_at_random)
{
    stk_cache *cache = prepare();
    stk_random random = test_random(0);
    pid_t children[USERS];
    int64_t most = 0;

    for (int i = 0; i < USERS; i++)
        children[i] = spawn(use_own_cache, i);
    for (int round = 0; round < 100; round++) {
        pid_t *victim = &children[round % USERS];
        await_step(shared->steps + (int)random_between(&random, 1, 20));
        kill(*victim, SIGKILL);
        assert_int_equal(status_of(*victim), SIGKILL);
        *victim = spawn(use_own_cache, USERS + round);
        const int64_t bytes = bytes_at_one_moment(children);
        most = STK_MAX(most, bytes);
    }
    shared->should_end = true;
    for (int i = 0; i < USERS; i++)
        assert_int_equal(status_of(children[i]), 0);
    assert_in_range(most, BUDGET / 2, BUDGET);
    assert_true(shared->hits > 0 && count_stray_files() == 0);

    /* What the dead had reserved is not lost. */
    const stk_cached_object large = object_of(OBJECTS, 1, MIB);
    store(cache, &large, 0, MIB);
    assert_int_equal(load(cache, &large, 0, MIB), MIB);
    stk_cache_close(cache);
}

static void *use_on_a_thread(void *cache)
{
    static atomic_int seed;

    return keep_using(cache, seed++) ? cache : NULL;
}

TEST(threads_share_one_handle)
{
    stk_cache_close(prepare());
    stk_cache *cache = open_cache(BUDGET);
    pthread_t threads[USERS];
    void *result = NULL;

    for (int i = 0; i < USERS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, use_on_a_thread, cache), 0);
    await_step(500);
    shared->should_end = true;
    for (int i = 0; i < USERS; i++)
        assert_true(pthread_join(threads[i], &result) == 0 && result);
    assert_in_range(bytes_on_disk(), 0, BUDGET);
    assert_true(shared->hits > 0);
    stk_cache_close(cache);
}

static bool can_lock(stk_cache *cache, int number, int64_t offset, int64_t bytes)
{
    stk_cache_lock lock;
    const bool is_free = stk_cache_try_lock(cache, key_for(number), offset, bytes, &lock);

    if (is_free)
        stk_cache_unlock(&lock);
    return is_free;
}

TEST(a_lock_covers_the_pages_that_it_meets)
{
    stk_cache *cache = open_cache(BUDGET);
    stk_cache_lock lock;

    assert_true(stk_cache_try_lock(cache, key_for(0), 2 * PAGE - 1, 2, &lock));
    assert_true(can_lock(cache, 0, 0, PAGE) && can_lock(cache, 0, 3 * PAGE, INT64_MAX));
    assert_true(can_lock(cache, 1, 0, INT64_MAX));
    assert_false(can_lock(cache, 0, PAGE, 1) || can_lock(cache, 0, 3 * PAGE - 1, 0));
    assert_false(can_lock(cache, 0, 0, INT64_MAX));
    stk_cache_unlock(&lock);
    assert_true(can_lock(cache, 0, 0, INT64_MAX));
    stk_cache_close(cache);
}

static bool lock_and_fork(int number)
{
    stk_cache_lock lock;

    if (!stk_cache_try_lock(open_cache(BUDGET), key_for(number), 0, 1, &lock) || fork() < 0)
        return false;
    for (shared->steps++; !shared->should_end;)
        usleep(1000);
    return true;
}

TEST(a_lock_ends_with_its_process_although_a_child_lives_on)
{
    stk_cache *cache = prepare();
    const pid_t holder = spawn(lock_and_fork, 7);

    await_step(2);
    assert_false(can_lock(cache, 7, 0, 1));
    kill(holder, SIGKILL);
    assert_int_equal(status_of(holder), SIGKILL);
    assert_true(can_lock(cache, 7, 0, 1));
    stk_cache_close(cache);
}

TEST(others_write_while_one_evicts_and_give_up_on_one_that_is_stuck)
{
    stk_cache *cache = prepare();
    const int evictor = stk_cache_open_lock_file(cache);
    int64_t kept = 0;

    assert_int_equal(stk_try_lock_range(evictor, STK_CACHE_EVICTION_LOCK, 1), 0);
    for (int i = 1; i < 100; i++) {
        const stk_cached_object object = object_of(i, 1, PAGE);
        store(cache, &object, 0, PAGE);
        kept += load(cache, &object, 0, PAGE);
    }
    assert_in_range(kept, BUDGET * 3 / 4, BUDGET);
    assert_true(cache_warnings == 1 && strstr(cache_warning, "keeps it locked"));
    stk_lock_file_close(evictor);
    stk_cache_close(cache);
}

#define WITH_CHILDREN(name) cmocka_unit_test_setup_teardown(name, make_temp_folder, end_children)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_CHILDREN(processes_share_a_small_cache_and_are_killed_at_random),
        WITH_CHILDREN(a_lock_ends_with_its_process_although_a_child_lives_on),
        WITH_TEMP_FOLDER(threads_share_one_handle),
        WITH_TEMP_FOLDER(a_lock_covers_the_pages_that_it_meets),
        WITH_TEMP_FOLDER(others_write_while_one_evicts_and_give_up_on_one_that_is_stuck),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
