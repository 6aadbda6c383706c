/* The JPEG index in a file. */
#include "index_stores.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NOBODY = 65534 };

TEST(a_folder_survives_kills)
{
    setenv("STOKER_JPEG_INDEX", temp_folder, 1);
    for (int trial = 0; trial < 20; trial++)
        kill_a_writer(100 * trial);

    stk_index_store *store = open_store();
    const uint64_t entries = (uint64_t)stk_index_describe(store).entries;
    assert_true(count_found(store, entries) + 20 >= entries && entries >= 10);
    put_entries(store, 0, entries);
    assert_int_equal(count_found(store, entries), entries);
    assert_null(stk_index_take_warning(store));
    stk_index_close(store);
}

static void fill_folder(uint64_t entries)
{
    stk_index_store *store = open_folder_store();

    put_entries(store, 0, entries);
    assert_int_equal(count_found(store, entries), entries);
    stk_index_close(store);
}

TEST(a_damaged_file_is_replaced)
{
    for (int trial = 0; trial < 3; trial++) {
        fill_folder(500);
        if (trial == 0)
            write_temp_file(index_file + strlen(temp_folder) + 1, "something else");
        else
            assert_int_equal(truncate(index_file, trial == 1 ? 100 : 50000), 0);

        stk_index_store *store = open_folder_store();
        assert_true(warns_once(store, "started afresh"));
        assert_int_equal(stk_index_describe(store).entries, 0);
        stk_index_close(store);
    }
}

TEST(a_file_may_be_cut_or_deleted_while_in_use)
{
    fill_folder(500);
    stk_index_store *store = open_folder_store();
    assert_int_equal(unlink(index_file), 0);
    put_entries(store, 500, 600);
    assert_int_equal(count_found(store, 600), 600);

    for (off_t size = 40000; size >= 0; size -= 20000) {
        assert_int_equal(ftruncate(store->descriptor, size), 0);
        put_entries(store, 0, 700);
        assert_int_equal(count_found(store, 700), 0);
    }
    assert_true(warns_once(store, "cut short"));
    stk_index_close(store);
}

static bool fill_the_disk(int room)
{
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){room, room});
    stk_index_store *store = open_folder_store();

    put_entries(store, 0, 1000);
    const uint64_t found = count_found(store, 1000);
    return warns_once(store, "no room") && found < 1000 && (found > 0) == (room > 1000);
}

TEST(a_full_disk_is_survived)
{
    assert_int_equal(status_of(spawn(fill_the_disk, 1000)), 0);
    assert_int_equal(status_of(spawn(fill_the_disk, 100000)), 0);
    fill_folder(1000);
}

static bool use_without_writing(int entries)
{
    if (geteuid() == 0 && setuid(NOBODY) != 0)
        return false;
    stk_index_store *store = open_folder_store();

    put_entries(store, 0, 2 * entries);
    return count_found(store, 2 * entries) == (uint64_t)entries && !stk_index_take_warning(store);
}

TEST(a_read_only_folder_is_read)
{
    fill_folder(100);
    assert_int_equal(chmod(index_file, 0444) | chmod(temp_folder, 0555), 0);
    assert_int_equal(status_of(spawn(use_without_writing, 100)), 0);
}

TEST(a_smaller_budget_does_not_harm_a_larger_index)
{
    setenv("STOKER_JPEG_INDEX_BYTES", "50000", 1);
    stk_index_store *small = open_folder_store();
    setenv("STOKER_JPEG_INDEX_BYTES", "5000000", 1);
    fill_folder(2000);

    put_entries(small, 0, 3000);
    assert_in_range(count_found(small, 3000), 100, 200);
    assert_null(stk_index_take_warning(small));
    stk_index_close(small);

    setenv("STOKER_JPEG_INDEX_BYTES", "50000", 1);
    small = open_folder_store();
    assert_int_equal(count_found(small, 3000), 2000);
    stk_index_close(small);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_INDEX(a_folder_survives_kills),
        WITH_INDEX(a_damaged_file_is_replaced),
        WITH_INDEX(a_file_may_be_cut_or_deleted_while_in_use),
        WITH_INDEX(a_full_disk_is_survived),
        WITH_INDEX(a_read_only_folder_is_read),
        WITH_INDEX(a_smaller_budget_does_not_harm_a_larger_index),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
