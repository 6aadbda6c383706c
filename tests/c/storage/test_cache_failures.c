/* The disk cache on a disk that lets it down. */
#include "caches.h"

#include "base/arith.h"
#include "children.h"
#include "storage/cache/internal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { NOBODY = 65534, SIZE = MIB + 3 * PAGE + 1000 };

/* These take the place of the C library's, to make the test's folder a small disk. */
static int64_t disk_bytes = INT64_C(1) << 40, quota_bytes = INT64_MAX;

int fstatvfs(int file, struct statvfs *disk)
{
    (void)file;
    *disk = (struct statvfs){.f_frsize = 512,
                             .f_blocks = disk_bytes / 512,
                             .f_bavail = STK_MAX(disk_bytes - bytes_on_disk(), 0) / 512};
    return 0;
}

ssize_t pwrite(int file, const void *data, size_t bytes, off_t offset)
{
    bytes = STK_MIN(bytes, (size_t)quota_bytes);
    quota_bytes -= (int64_t)bytes;
    errno = ENOSPC;
    return bytes ? syscall(SYS_pwrite64, file, data, bytes, offset) : -1;
}

static bool warns_once(const char *words)
{
    return cache_warnings == 1 && strstr(cache_warning, words) &&
           strstr(cache_warning, temp_folder);
}

/* Gives how many bytes came back, or -1 if something wrong did. */
static int64_t use(stk_cache *cache, int number)
{
    const stk_cached_object object = object_of(number, 1, SIZE);
    stk_cache_lock lock;

    if (!stk_cache_try_lock(cache, object.key, 0, SIZE, &lock))
        return -1;
    store(cache, &object, 0, SIZE);
    stk_cache_unlock(&lock);
    stk_cache_store_record(cache, object.key, "text");
    return has_record(cache, number, "text") || has_record(cache, number, NULL)
               ? load(cache, &object, 0, SIZE)
               : -1;
}

static void damage(stk_random *random, const char *name)
{
    const int file = open(in_cache(name), O_RDWR);
    const int64_t size = lseek(file, 0, SEEK_END);
    const int64_t span = random_between(random, 0, 1) ? 256 : size; /* often a header */
    const int64_t at = random_between(random, 0, STK_MIN(span, size) - 1);
    char byte = 0;

    assert_int_equal(pread(file, &byte, 1, at), 1);
    byte = (char)(byte ^ 1 << random_between(random, 0, 7));
    assert_true(random_between(random, 0, 1) ? pwrite(file, &byte, 1, at) == 1
                                             : ftruncate(file, at) == 0);
    close(file);
}

TEST(a_damaged_or_cut_file_is_a_miss_until_it_is_written_again)
{
    stk_cache *cache = open_cache(4 * MIB);
    const stk_cached_object object = object_of(0, 1, SIZE);

    for (int trial = 0; trial < 60; trial++) {
        stk_random random = test_random(trial);
        assert_int_equal(use(cache, 0), SIZE);
        damage(&random, stk_cache_segment_name(object.key, 0).text);
        damage(&random, stk_cache_record_name(object.key).text);
        damage(&random, "lock");
        const int64_t got = load(cache, &object, 0, SIZE);
        assert_in_range(got, 0, MIB - PAGE);
        assert_true(stk_cache_count_missing(cache, &object, got, SIZE - got) >= PAGE);
        assert_true(has_record(cache, 0, NULL));
        assert_int_equal(use(cache, 1 + trial), SIZE);
        assert_in_range(bytes_on_disk(), 0, 4 * MIB);
    }
    assert_int_equal(cache_warnings, 0);
    stk_cache_close(cache);
}

static void move(stk_cache_name from, stk_cache_name to)
{
    char path[512];

    snprintf(path, sizeof path, "%s", in_cache(from.text));
    assert_int_equal(rename(path, in_cache(to.text)), 0);
}

TEST(a_file_under_another_name_is_a_miss)
{
    stk_cache *cache = open_cache(8 * MIB);
    const stk_cached_object first = object_of(0, 1, SIZE), second = object_of(1, 1, SIZE);

    assert_true(use(cache, 0) == SIZE && use(cache, 1) == SIZE);
    move(stk_cache_segment_name(first.key, 0), stk_cache_segment_name(first.key, 1));
    move(stk_cache_segment_name(second.key, 0), stk_cache_segment_name(first.key, 0));
    move(stk_cache_record_name(second.key), stk_cache_record_name(first.key));
    assert_true(load(cache, &first, 0, PAGE) == 0 && load(cache, &first, MIB, PAGE) == 0);
    assert_true(has_record(cache, 0, NULL));
    stk_cache_close(cache);
}

TEST(a_small_disk_is_not_filled_and_holds_the_latest)
{
    stk_cache *cache = open_cache(1000 * MIB);

    disk_bytes = 10 * MIB;
    for (int i = 0; i < 20; i++) {
        assert_int_equal(use(cache, i), SIZE);
        assert_in_range(bytes_on_disk(), 0, disk_bytes * 96 / 100);
    }
    assert_true(warns_once("the disk is full"));
    stk_cache_close(cache);
    disk_bytes = INT64_C(1) << 40;
}

TEST(a_write_that_finds_no_space_is_left_out)
{
    for (int trial = 0; trial < 20; trial++) {
        stk_random random = test_random(trial);
        stk_cache *cache = open_cache(100 * MIB);
        quota_bytes = random_between(&random, 0, trial % 2 ? SIZE : 200);
        assert_in_range(use(cache, trial), 0, MIB);
        assert_true(warns_once("No space left"));
        quota_bytes = INT64_MAX;
        assert_int_equal(use(cache, trial), SIZE);
        stk_cache_close(cache);
    }
}

static bool use_with_a_limit(int file_bytes)
{
    stk_cache *cache = open_cache(100 * MIB);

    setrlimit(RLIMIT_FSIZE, &(struct rlimit){file_bytes, file_bytes});
    return use(cache, file_bytes) == file_bytes / PAGE * PAGE && warns_once("ulimit -f");
}

TEST(a_limit_on_files_raises_no_signal)
{
    static const int limits[] = {0, 20, 1000, 300000};

    for (size_t i = 0; i < STK_COUNT(limits); i++)
        assert_int_equal(status_of(spawn(use_with_a_limit, limits[i])), 0);
}

static bool use_as_a_guest(int expected)
{
    if (geteuid() == 0 && setuid(NOBODY) != 0)
        return false;
    stk_cache *cache = open_cache(100 * MIB);
    return use(cache, 0) == expected && use(cache, 1) == 0 && warns_once("Permission denied");
}

TEST(a_read_only_cache_is_read)
{
    stk_cache *cache = open_cache(100 * MIB);

    assert_int_equal(chmod(temp_folder, 0555), 0);
    assert_int_equal(status_of(spawn(use_as_a_guest, 0)), 0);
    assert_int_equal(chmod(temp_folder, 0755), 0);
    assert_int_equal(use(cache, 0), SIZE);
    for (int segment = 0; segment < 2; segment++)
        chmod(in_cache(stk_cache_segment_name(key_for(0), segment).text), 0444);
    assert_int_equal(chmod(in_cache("lock"), 0444) | chmod(in_cache(""), 0555), 0);
    assert_int_equal(status_of(spawn(use_as_a_guest, SIZE)), 0);
    chmod(in_cache(""), 0700);
    stk_cache_close(cache);
}

TEST(a_file_or_a_link_in_place_of_its_folder_is_left_alone)
{
    char path[128];

    snprintf(path, sizeof path, "%s/" STK_CACHE_FOLDER, temp_folder);
    for (int is_link = 0; is_link < 2; is_link++) {
        stk_cache *cache = open_cache(100 * MIB);
        assert_int_equal(is_link ? symlink(".", path) : mknod(path, S_IFREG | 0600, 0), 0);
        assert_true(use(cache, 0) == 0 && warns_once("Not a directory"));
        assert_int_equal(unlink(path), 0);
        stk_cache_close(cache);
    }
}

TEST(a_folder_that_is_removed_in_mid_run_costs_a_warning)
{
    stk_cache *cache = open_cache(100 * MIB);

    assert_int_equal(use(cache, 0), SIZE);
    assert_int_equal(remove_temp_folder(NULL), 0);
    assert_true(use(cache, 0) == 0 && use(cache, 1) == 0 && warns_once("No such file"));
    stk_cache_close(cache);
    cache = open_cache(100 * MIB);
    assert_int_equal(use(cache, 0), SIZE);
    stk_cache_close(cache);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_TEMP_FOLDER(a_damaged_or_cut_file_is_a_miss_until_it_is_written_again),
        WITH_TEMP_FOLDER(a_file_under_another_name_is_a_miss),
        WITH_TEMP_FOLDER(a_small_disk_is_not_filled_and_holds_the_latest),
        WITH_TEMP_FOLDER(a_write_that_finds_no_space_is_left_out),
        WITH_TEMP_FOLDER(a_limit_on_files_raises_no_signal),
        WITH_TEMP_FOLDER(a_read_only_cache_is_read),
        WITH_TEMP_FOLDER(a_file_or_a_link_in_place_of_its_folder_is_left_alone),
        WITH_TEMP_FOLDER(a_folder_that_is_removed_in_mid_run_costs_a_warning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
