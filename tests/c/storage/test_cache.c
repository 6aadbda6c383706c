/* One process's view of the disk cache: what it keeps, and what it evicts. */
#include "caches.h"

#include "base/arith.h"
#include "base/random.h"
#include "storage/cache/internal.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { OBJECTS = 3, VERSIONS = 2, LARGEST_OBJECT = 4 * MIB, MOST_PAGES = LARGEST_OBJECT / PAGE };

typedef struct {
    int64_t sizes[VERSIONS];
    int pages[MOST_PAGES]; /* 1 more than the version that each holds */
} model;

static int64_t run_in_model(const model *known, int version, int64_t offset, int64_t bytes,
                            bool are_here)
{
    int64_t at = offset;

    while (at < offset + bytes && (known->pages[at / PAGE] == version + 1) == are_here)
        at += PAGE - at % PAGE;
    return STK_MIN(at - offset, bytes);
}

static void store_in_model(model *known, int version, int64_t offset, int64_t bytes)
{
    const int64_t size = known->sizes[version];

    for (int64_t at = 0; at < size; at += PAGE)
        if (at >= offset && STK_MIN(at + PAGE, size) <= offset + bytes)
            known->pages[at / PAGE] = version + 1;
}

/* Often at the edge of a page or of a segment. */
static int64_t random_place(stk_random *random, int64_t least, int64_t greatest)
{
    static const int64_t grains[] = {1, PAGE, MIB, LARGEST_OBJECT};
    const int64_t grain = grains[random_between(random, 0, 3)];
    const int64_t place = (random_between(random, least, greatest) + grain / 2) / grain * grain +
                          random_between(random, -2, 2) / 2;

    return STK_CLAMP(place, least, greatest);
}

/* With room for all it holds just what the model does. With less, it holds a part of that. */
static void take_random_step(stk_cache *cache, stk_random *random, model *known, int number,
                             bool has_room)
{
    const int version = (int)random_between(random, 0, VERSIONS - 1);
    const stk_cached_object object = object_of(number, (uint64_t)version, known->sizes[version]);
    const int64_t offset = random_place(random, 0, object.size - 1);
    const int64_t bytes = random_place(random, offset + 1, object.size) - offset;

    if (random_between(random, 0, 2) == 0) {
        store(cache, &object, offset, bytes);
        store_in_model(known, version, offset, bytes);
        assert_in_range(bytes_on_disk(), 0, stk_cache_budget(cache));
        return;
    }
    const int64_t missing = stk_cache_count_missing(cache, &object, offset, bytes);
    const int64_t got = load(cache, &object, offset, bytes);
    assert_in_range(got, 0, bytes);
    assert_true((got == 0) == (missing > 0));
    if (!has_room)
        return;
    assert_int_equal(got, run_in_model(known, version, offset, bytes, true));
    assert_int_equal(missing, run_in_model(known, version, offset, bytes, false));
    assert_int_equal(stk_cache_may_hold(cache, object.key, offset),
                     known->pages[offset / PAGE] > 0);
}

TEST(it_agrees_with_a_model_within_any_budget)
{
    static const int64_t budgets[] = {64 * MIB, 64 * MIB, 64 * MIB, 3 * MIB, MIB, 300000, PAGE};

    for (size_t trial = 0; trial < STK_COUNT(budgets); trial++) {
        stk_random random = test_random(trial);
        model known[OBJECTS] = {0};
        assert_int_equal(make_temp_folder(NULL), 0);
        stk_cache *cache = open_cache(budgets[trial]);
        for (int i = 0; i < OBJECTS * VERSIONS; i++)
            known[i / VERSIONS].sizes[i % VERSIONS] =
                random_place(&random, 1, LARGEST_OBJECT >> i / VERSIONS * 3);
        for (int step = 0; step < 300; step++) {
            const int number = (int)random_between(&random, 0, OBJECTS - 1);
            take_random_step(cache, &random, &known[number], number, budgets[trial] == 64 * MIB);
        }
        assert_int_equal(cache_warnings, 0);
        stk_cache_close(cache);
        assert_int_equal(remove_temp_folder(NULL), 0);
    }
}

TEST(a_budget_below_a_segment_keeps_what_fits)
{
    stk_cache *cache = open_cache(MIB / 2);
    const stk_cached_object object = object_of(0, 1, 2 * MIB);

    store(cache, &object, 0, MIB);
    assert_in_range(load(cache, &object, 0, MIB), 4 * PAGE, MIB / 2);
    assert_int_equal(cache_warnings, 0);
    stk_cache_close(cache);
}

TEST(many_small_files_count_with_their_blocks_and_names)
{
    stk_cache *cache = open_cache(MIB);

    for (int i = 0; i < 1000; i++) {
        const stk_cached_object object = object_of(i, 1, 10);
        store(cache, &object, 0, 10);
        assert_int_equal(load(cache, &object, 0, 10), 10);
        assert_in_range(bytes_on_disk(), i > 300 ? MIB * 3 / 4 : 0, MIB);
    }
    stk_cache_close(cache);
}

/* The file system's clock may be too coarse to tell two uses apart. */
static void let_a_second_pass(void)
{
    DIR *folder = opendir(in_cache(""));
    struct stat facts;

    for (const struct dirent *entry; (entry = readdir(folder));) {
        assert_int_equal(fstatat(dirfd(folder), entry->d_name, &facts, AT_SYMLINK_NOFOLLOW), 0);
        facts.st_mtim.tv_sec--;
        if (entry->d_name[0] != '.')
            utimensat(dirfd(folder), entry->d_name,
                      (struct timespec[]){facts.st_mtim, facts.st_mtim}, AT_SYMLINK_NOFOLLOW);
    }
    closedir(folder);
}

static void store_whole(stk_cache *cache, int number)
{
    const stk_cached_object object = object_of(number, 1, PAGE);

    store(cache, &object, 0, PAGE);
    let_a_second_pass();
}

static bool is_held(stk_cache *cache, int number)
{
    return stk_cache_may_hold(cache, key_for(number), 0);
}

TEST(the_least_recently_used_go_first)
{
    stk_cache *cache = open_cache(2 * MIB);
    const stk_cached_object favourite = object_of(0, 1, PAGE);
    int oldest = 1;

    for (int i = 0; i < 100; i++) {
        store_whole(cache, i);
        assert_int_equal(load(cache, &favourite, 5, 1), 1);
    }
    while (!is_held(cache, oldest))
        oldest++;
    assert_in_range(100 - oldest, 24, 30);
    for (int i = oldest; i < 100; i++)
        assert_true(is_held(cache, i));
    assert_int_equal(cache_warnings, 0);
    stk_cache_close(cache);
}

TEST(a_smaller_budget_shrinks_it)
{
    for (int i = 0; i < 2; i++) {
        stk_cache *cache = open_cache(i ? MIB : 8 * MIB);
        for (int number = 0; number < (i ? 1 : 50); number++)
            store_whole(cache, 100 * i + number);
        assert_in_range(bytes_on_disk(), i ? MIB / 2 : 3 * MIB, stk_cache_budget(cache));
        stk_cache_close(cache);
    }
}

TEST(records_are_stored_replaced_and_removed)
{
    stk_cache *cache = open_cache(MIB);

    assert_true(has_record(cache, 1, NULL));
    stk_cache_store_record(cache, key_for(1), "the first");
    stk_cache_store_record(cache, key_for(2), "");
    assert_true(has_record(cache, 1, "the first") && has_record(cache, 2, ""));
    for (int i = 0; i < 1000; i++) /* which together are above the budget */
        stk_cache_store_record(cache, key_for(1), "next");
    stk_cache_remove_record(cache, key_for(2));
    assert_true(has_record(cache, 1, "next") && has_record(cache, 2, NULL));
    assert_int_equal(cache_warnings, 0);

    char *huge = memset(calloc(MIB + 1, 1), 'x', MIB);
    stk_cache_store_record(cache, key_for(1), huge);
    assert_true(has_record(cache, 1, NULL));
    free(huge);
    stk_cache_close(cache);
}

TEST(records_stay_while_they_take_no_more_than_their_share)
{
    stk_cache *cache = open_cache(MIB);
    int kept = 0;

    for (int i = 0; i < 200; i++)
        stk_cache_store_record(cache, key_for(i), "text");
    for (int i = 0; i < 100; i++)
        store_whole(cache, i);
    for (int i = 0; i < 200; i++)
        kept += has_record(cache, i, "text");
    assert_in_range(kept * STK_CACHE_BLOCK, MIB / 5, MIB / 4);
    assert_true(is_held(cache, 99));
    assert_in_range(bytes_on_disk(), 0, MIB);
    stk_cache_close(cache);
}

TEST(only_its_own_files_are_deleted_or_written)
{
    const stk_cache_name linked = stk_cache_segment_name(key_for(0), 0);
    const stk_cache_name hard_linked = stk_cache_segment_name(key_for(1), 0);
    const stk_cache_name folder = stk_cache_record_name(key_for(2));
    const char *const names[] = {"shard.tar", "other.tar", linked.text,
                                 STK_CACHE_FOLDER "/train-0.pages",
                                 STK_CACHE_FOLDER "/0123456789abcdef0123456789abcdef-0.tar"};
    char paths[STK_COUNT(names)][256];
    struct stat facts;

    for (size_t i = 0; i < STK_COUNT(names); i++) {
        write_temp_file(names[i], "mine");
        snprintf(paths[i], sizeof paths[i], "%s/%s", temp_folder, names[i]);
    }
    assert_int_equal(symlink(paths[0], in_cache(linked.text)), 0);
    assert_int_equal(link(paths[1], in_cache(hard_linked.text)), 0);
    assert_int_equal(mkdir(in_cache(folder.text), 0700), 0);
    stk_cache *cache = open_cache(MIB / 2);
    for (int i = 0; i < 30; i++)
        store_whole(cache, i);
    stk_cache_remove_record(cache, key_for(2));
    assert_true(is_held(cache, 29) && !is_held(cache, 2));
    for (size_t i = 0; i < STK_COUNT(names); i++)
        assert_true(stat(paths[i], &facts) == 0 && facts.st_size == 4);
    assert_int_equal(lstat(in_cache(linked.text), &facts), 0);
    assert_int_equal(lstat(in_cache(folder.text), &facts), 0);
    stk_cache_close(cache);
}

static mode_t mode_of(const char *name)
{
    struct stat facts;

    assert_int_equal(stat(in_cache(name), &facts), 0);
    return facts.st_mode & 0777;
}

TEST(it_is_private_unless_its_folder_is_set_up_for_a_group)
{
    static const mode_t folders[] = {0755, 01777, 02770};
    const mode_t before = umask(022);

    for (size_t i = 0; i < STK_COUNT(folders); i++) {
        const mode_t allowed = folders[i] == 02770 ? 0770 : 0700;
        assert_true(make_temp_folder(NULL) == 0 && chmod(temp_folder, folders[i]) == 0);
        stk_cache *cache = open_cache(MIB);
        store_whole(cache, 0);
        stk_cache_store_record(cache, key_for(0), "text");
        assert_int_equal(mode_of(""), allowed);
        assert_int_equal(mode_of("lock"), allowed & 0666);
        assert_int_equal(mode_of(stk_cache_segment_name(key_for(0), 0).text), allowed & 0666);
        assert_int_equal(mode_of(stk_cache_record_name(key_for(0)).text), allowed & 0666);
        stk_cache_close(cache);
        assert_int_equal(remove_temp_folder(NULL), 0);
    }
    umask(before);
}

static void expect_settings(stk_options options, const char *folder, int64_t budget)
{
    stk_cache_settings settings;

    assert_ok(stk_cache_read_settings(&options, &settings));
    assert_int_equal(settings.budget, budget);
    if (budget)
        assert_string_equal(settings.folder, folder);
}

TEST(settings_come_from_the_options_and_then_the_environment)
{
    const int64_t usual = INT64_C(32) << 30;
    stk_cache *cache = NULL;

    assert_true(clearenv() == 0 && chdir("/tmp") == 0);
    expect_settings((stk_options){0}, NULL, 0);
    setenv("HOME", "/home/me", true);
    setenv("XDG_CACHE_HOME", "not absolute", true);
    expect_settings((stk_options){0}, "/home/me/.cache/stoker", usual);
    setenv("XDG_CACHE_HOME", "/caches", true);
    expect_settings((stk_options){0}, "/caches/stoker", usual);
    setenv("STOKER_CACHE", "/scratch", true);
    setenv("STOKER_CACHE_BYTES", "1000000", true);
    expect_settings((stk_options){0}, "/scratch", 1000000);
    expect_settings((stk_options){.cache_bytes = -1}, NULL, 0);
    setenv("STOKER_CACHE_BYTES", "0", true);
    expect_settings((stk_options){0}, NULL, 0);
    expect_settings((stk_options){.cache = "here", .cache_bytes = MIB}, "/tmp/here", MIB);
    expect_settings((stk_options){.cache = "~/c", .cache_bytes = MIB}, "/home/me/c", MIB);
    setenv("STOKER_CACHE_BYTES", "10G", true);
    assert_fails(stk_cache_open(&(stk_options){0}, &cache), STK_ERROR_ARGUMENT,
                 "STOKER_CACHE_BYTES must be");
}

TEST(its_folders_are_made_at_first_use)
{
    const stk_cached_object object = object_of(0, 1, 10);
    char folder[128];
    stk_cache *cache = NULL;

    snprintf(folder, sizeof folder, "%s/a//b/", temp_folder);
    const stk_options options = {.cache = folder, .cache_bytes = INT64_MAX};
    assert_ok(stk_cache_open(&options, &cache));
    assert_int_equal(access(folder, F_OK), -1);
    store(cache, &object, 0, 10);
    assert_int_equal(load(cache, &object, 0, 10), 10);
    stk_cache_close(cache);
}

TEST(no_cache_keeps_nothing)
{
    const stk_cached_object object = object_of(0, 1, MIB);
    stk_cache_lock lock;

    assert_null(open_cache(-1));
    store(NULL, &object, 0, MIB);
    stk_cache_store_record(NULL, key_for(0), "text");
    stk_cache_remove_record(NULL, key_for(1));
    assert_true(load(NULL, &object, 0, MIB) == 0 && has_record(NULL, 0, NULL) && !is_held(NULL, 0));
    assert_int_equal(stk_cache_count_missing(NULL, &object, 5, 100), 100);
    assert_true(stk_cache_try_lock(NULL, object.key, 0, 1, &lock));
    stk_cache_unlock(&lock);
    stk_cache_close(NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_agrees_with_a_model_within_any_budget),
        WITH_TEMP_FOLDER(a_budget_below_a_segment_keeps_what_fits),
        WITH_TEMP_FOLDER(many_small_files_count_with_their_blocks_and_names),
        WITH_TEMP_FOLDER(the_least_recently_used_go_first),
        WITH_TEMP_FOLDER(a_smaller_budget_shrinks_it),
        WITH_TEMP_FOLDER(records_are_stored_replaced_and_removed),
        WITH_TEMP_FOLDER(records_stay_while_they_take_no_more_than_their_share),
        WITH_TEMP_FOLDER(only_its_own_files_are_deleted_or_written),
        cmocka_unit_test(it_is_private_unless_its_folder_is_set_up_for_a_group),
        WITH_TEMP_FOLDER(its_folders_are_made_at_first_use),
        cmocka_unit_test(no_cache_keeps_nothing),
        cmocka_unit_test(settings_come_from_the_options_and_then_the_environment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
