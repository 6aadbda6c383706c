#include "testing.h"

#include "base/arith.h"
#include "formats/file_list.h"
#include "formats/folder.h"
#include "storage/local.h"
#include "storage/retry.h"

#include <stoker/storage.h>

#include <fnmatch.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static char scratch_folder[] = P_tmpdir "/stoker-formats-XXXXXX";

static int enter_scratch_folder(void **state __attribute__((unused)))
{
    return mkdtemp(scratch_folder) ? chdir(scratch_folder) : -1;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *where)
{
    (void)facts, (void)kind, (void)where;
    return remove(path);
}

static int remove_scratch_folder(void **state __attribute__((unused)))
{
    return nftw(scratch_folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void write_file(const char *path, const void *content, size_t size)
{
    FILE *file = fopen(path, "wb");

    assert_non_null(file);
    assert_int_equal(fwrite(content, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

static void assert_entry(const stk_path_table *table, size_t index, const char *full,
                         const char *listed, int32_t label)
{
    stk_path path;

    assert_true(index < table->count);
    stk_path_table_get(table, index, &path);
    assert_string_equal(path.full, full);
    assert_string_equal(path.listed, listed);
    assert_int_equal(table->entries[index].label, label);
}

/* Fills `text` with up to `most` characters of the alphabet. */
static void random_text(stk_random *random, const char *alphabet, int most, char *text)
{
    for (int64_t left = random_between(random, 0, most); left > 0; left--)
        *text++ = alphabet[stk_random_below(random, strlen(alphabet))];
    *text = '\0';
}

TEST(a_file_that_shrinks_after_it_was_opened_is_an_error)
{
    stk_file file;
    char content[10];

    write_file("shrinking", "0123456789", 10);
    assert_ok(stk_file_open(&file, &stk_local_storage, "shrinking"));
    assert_int_equal(file.size, 10);
    assert_int_equal(truncate("shrinking", 6), 0);
    assert_ok(stk_file_read(&file, 2, content, 4));
    assert_memory_equal(content, "2345", 4);
    assert_fails(stk_file_read(&file, 0, content, file.size), STK_ERROR_IO,
                 "\"shrinking\" is cut short: it has no data at offset 6");
    stk_file_close(&file);
}

TEST(a_table_puts_its_root_before_relative_paths_only)
{
    stk_path_table table;

    assert_ok(stk_path_table_init(&table, "root", 4));
    assert_ok(stk_path_table_add(&table, "a/b/x", 1));
    assert_ok(stk_path_table_add(&table, "a/y", -2));
    assert_ok(stk_path_table_add(&table, "z", 3));
    assert_ok(stk_path_table_add(&table, "/z", 4));
    assert_entry(&table, 0, "root/a/b/x", "a/b/x", 1);
    assert_entry(&table, 1, "root/a/y", "a/y", -2);
    assert_entry(&table, 2, "root/z", "z", 3);
    assert_entry(&table, 3, "/z", "/z", 4);
    stk_path_table_free(&table);
}

TEST(a_table_takes_the_longest_path_that_can_be_opened)
{
    char name[PATH_MAX] = {0};
    stk_path_table table;
    stk_path path;

    assert_ok(stk_path_table_init(&table, "r/", 2));
    memset(name, 'x', PATH_MAX - 2);
    assert_fails(stk_path_table_add(&table, name, 0), STK_ERROR_ARGUMENT, "is longer than");
    assert_ok(stk_path_table_add(&table, name + 1, 0));
    stk_path_table_get(&table, 0, &path);
    assert_int_equal(strlen(path.full), PATH_MAX - 1);
    stk_path_table_free(&table);
}

TEST(a_table_needs_little_beyond_the_names_however_long_the_folder)
{
    enum { FILES = 20000, NAME_LENGTH = 10 };
    stk_path_table table;
    char path[256];

    assert_ok(stk_path_table_init(&table, "", 0));
    for (int i = 0; i < FILES; i++) {
        snprintf(path, sizeof path, "%0200d/%06d.jpg", i / 1000, i);
        assert_ok(stk_path_table_add(&table, path, 0));
    }
    assert_in_range((table.text_capacity + table.capacity * sizeof *table.entries) / FILES,
                    NAME_LENGTH, NAME_LENGTH + 50);
    stk_path_table_free(&table);
}

TEST(a_filter_agrees_with_fnmatch)
{
    char pattern[8] = "*", name[8];
    const char *const patterns[] = {pattern};

    for (uint64_t trial = 0; trial < 20000; trial++) {
        stk_random random = test_random(trial);
        const stk_name_filter filter = {{patterns, 1}, trial % 2};

        random_text(&random, "aaAAb..*?[]\\", 3, pattern + 1);
        random_text(&random, "aAb.*", 5, name);
        assert_int_equal(stk_filter_takes_file(&filter, name),
                         fnmatch(pattern, name, filter.case_sensitive ? 0 : FNM_CASEFOLD) == 0);
    }
}

TEST(a_listing_says_what_it_left_out)
{
    const char *const folders[] = {"set", "set/a", "set/b", "set/c", "set/c/deep"};
    const char *const files[] = {"set/top.jpg", "set/a/x.jpg", "set/b/x.txt", "set/c/deep/y.JPG"};
    const stk_name_filter jpegs = {.patterns = {STK_WORDS("*.jpg"), 1}};
    stk_folder_findings found;
    stk_labels labels = {0};
    stk_path_table table;

    for (size_t i = 0; i < STK_COUNT(folders); i++)
        assert_int_equal(mkdir(folders[i], 0700), 0);
    for (size_t i = 0; i < STK_COUNT(files); i++)
        write_file(files[i], "", 0);
    assert_int_equal(symlink("nowhere", "set/ab"), 0);
    assert_int_equal(symlink("..", "set/c/deep/loop"), 0);

    assert_ok(stk_path_table_init(&table, "set", 3));
    assert_ok(
        stk_list_classes(&table, &labels, &stk_local_storage, (stk_name_filter){0}, jpegs, &found));
    assert_int_equal(table.count, 2);
    assert_entry(&table, 0, "set/a/x.jpg", "a/x.jpg", 0);
    assert_entry(&table, 1, "set/c/deep/y.JPG", "c/deep/y.JPG", 2);
    assert_int_equal(found.classes, 3);
    assert_string_equal(found.empty_classes.example, "b");
    assert_string_equal(found.loose_files.example, "top.jpg");
    assert_string_equal(found.other_files.example, "b/x.txt");
    assert_string_equal(found.broken_links.example, "ab");
    assert_int_equal(labels.count, 3);
    assert_string_equal(labels.names[2], "c");
    stk_labels_free(&labels);
    stk_path_table_free(&table);
}

TEST(any_bytes_are_a_list_or_an_error_that_names_it)
{
    /* The terminator counts, for zeros make a text look like UTF-16. */
    static const char alphabet[] = "aa./111-  \t,,;\"\"\n\r\xFF\xFE\xD8\xDC";
    int accepted = 0;

    for (uint64_t trial = 0; trial < 3000; trial++) {
        stk_random random = test_random(trial);
        const size_t size = (size_t)random_between(&random, 0, 12);
        stk_path_table table;
        char text[12];

        for (size_t i = 0; i < size; i++)
            text[i] = alphabet[stk_random_below(&random, sizeof alphabet)];
        write_file("list", text, size);
        assert_ok(stk_path_table_init(&table, "", 0));
        if (stk_read_file_list(&table, &(stk_labels){0}, NULL, &stk_local_storage, "list") ==
            STK_OK) {
            assert_true(table.count > 0);
            accepted++;
        } else {
            assert_non_null(strstr(stk_last_error(), "\"list\""));
        }
        stk_path_table_free(&table);
        assert_int_equal(remove("list"), 0);
    }
    assert_true(accepted > 0);
}

typedef struct {
    stk_backoff backoff;
    int calls;
} impatient_user;

/* Opening and reading the list take fewer calls than this. */
static bool cancel_at_the_tenth_call(void *context, const char *task __attribute__((unused)),
                                     double done __attribute__((unused)))
{
    impatient_user *user = context;

    user->backoff.next_report_ns = 0; /* The next is due at once. */
    return ++user->calls < 10;
}

TEST(a_build_can_be_cancelled_while_a_long_list_is_parsed)
{
    impatient_user user = {0};
    const stk_options options = {.progress = cancel_at_the_tenth_call, .progress_context = &user};
    FILE *list = fopen("list", "w");
    stk_retrying wrapper;
    stk_path_table table;

    assert_non_null(list);
    for (int i = 0; i < 100000; i++)
        fputs("a.jpg 0\n", list);
    assert_int_equal(fclose(list), 0);
    stk_backoff_init(&user.backoff, &options);
    user.backoff.next_report_ns = 0;
    stk_retrying_init(&wrapper, &stk_local_storage, &user.backoff);
    assert_ok(stk_path_table_init(&table, "", 0));
    assert_fails(stk_read_file_list(&table, &(stk_labels){0}, NULL, &wrapper.storage, "list"),
                 STK_ERROR_CALLBACK, "cancelled");
    assert_in_range(table.count, 1, 99999);
    stk_path_table_free(&table);
    stk_backoff_destroy(&user.backoff);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_that_shrinks_after_it_was_opened_is_an_error),
        cmocka_unit_test(a_table_puts_its_root_before_relative_paths_only),
        cmocka_unit_test(a_table_takes_the_longest_path_that_can_be_opened),
        cmocka_unit_test(a_table_needs_little_beyond_the_names_however_long_the_folder),
        cmocka_unit_test(a_filter_agrees_with_fnmatch),
        cmocka_unit_test(a_listing_says_what_it_left_out),
        cmocka_unit_test(any_bytes_are_a_list_or_an_error_that_names_it),
        cmocka_unit_test(a_build_can_be_cancelled_while_a_long_list_is_parsed),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, remove_scratch_folder);
}
