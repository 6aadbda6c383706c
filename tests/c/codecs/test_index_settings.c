/* The JPEG index's place and budget: from options, the environment and `ulimit -v`. */
#include "index_stores.h"
#include "os/kernel_file.h"
#include "os/pages.h"
#include "os/quota.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

TEST(the_settings_are_checked)
{
    stk_index_store *store = NULL;

    for (const char *const *text = STK_WORDS("1G", "0", "-5", "many"); *text; text++) {
        setenv("STOKER_JPEG_INDEX_BYTES", *text, 1);
        assert_fails(stk_index_open(&(stk_options){0}, &store), STK_ERROR_ARGUMENT,
                     "STOKER_JPEG_INDEX_BYTES");
    }
    for (const char *const *text = STK_WORDS("off", "0", "False"); *text; text++) {
        setenv("STOKER_JPEG_INDEX", *text, 1);
        assert_null(open_store());
    }
}

static stk_jpeg_index_info describe(stk_options options)
{
    stk_jpeg_index_info info = {.size = sizeof info};

    options.size = sizeof options;
    assert_ok(stk_describe_jpeg_index_for(&options, &info));
    return info;
}

TEST(options_come_before_the_environment)
{
    stk_index_store *store = open_store();

    put_entries(store, 0, 10);
    stk_index_close(store);
    setenv("STOKER_JPEG_INDEX", "off", 1);
    assert_int_equal(describe((stk_options){0}).place, STK_JPEG_INDEX_OFF);
    assert_int_equal(describe((stk_options){.jpeg_index = "on"}).entries, 10);
    assert_int_equal(
        describe((stk_options){.jpeg_index = "on", .jpeg_index_group = index_file}).entries, 0);

    const stk_jpeg_index_info info =
        describe((stk_options){.jpeg_index = temp_folder, .jpeg_index_bytes = 70000});
    assert_int_equal(info.place, STK_JPEG_INDEX_FOLDER);
    assert_int_equal(info.budget, 70000);
    assert_fails(stk_index_open(&(stk_options){.jpeg_index = index_file}, &store), STK_ERROR_IO,
                 "jpeg_index: cannot open");
    assert_fails(stk_index_open(&(stk_options){.jpeg_index = "on", .jpeg_index_bytes = -1}, &store),
                 STK_ERROR_ARGUMENT, "jpeg_index_bytes");
}

/* These run in a child, since a limit cannot be lifted. */

enum { MB = 1 << 20, ROOM = 320 * MB };

static int64_t mapped_bytes(void)
{
    return stk_read_kernel_number("/proc/self", "status", "VmSize:") * 1024;
}

static void limit_address_space(int64_t bytes)
{
    if (setrlimit(RLIMIT_AS, &(struct rlimit){(rlim_t)bytes, (rlim_t)bytes}) != 0)
        abort();
}

/* Opens it as a pipeline with many decoders does. */
static bool leaves_room(int entries_before)
{
    stk_index_store *store = NULL;

    limit_address_space(mapped_bytes() + ROOM);
    for (int i = 0; i < 20; i++)
        store = open_store();
    const bool has_old = count_found(store, 100) == (uint64_t)entries_before;
    put_entries(store, 0, 100);
    return has_old && count_found(store, 100) == 100 && !stk_index_take_warning(store) &&
           stk_free_address_space() > ROOM - ROOM / 7;
}

TEST(the_default_budget_leaves_address_space)
{
    unsetenv("STOKER_JPEG_INDEX_BYTES");
    assert_int_equal(status_of(spawn(leaves_room, 0)), 0);
    setenv("STOKER_JPEG_INDEX", temp_folder, 1);
    assert_int_equal(status_of(spawn(leaves_room, 0)), 0);
}

TEST(a_large_file_is_mapped_in_part)
{
    unsetenv("STOKER_JPEG_INDEX_BYTES");
    stk_index_store *store = open_folder_store();
    put_entries(store, 0, 50);
    stk_index_close(store);

    assert_int_equal(truncate(index_file, ROOM - 20 * MB), 0);
    assert_int_equal(status_of(spawn(leaves_room, 50)), 0);
}

static int64_t common_limit;

/* Gives its index some entries, and stops. */
static bool hold_an_index(int is_limited)
{
    if (is_limited)
        limit_address_space(common_limit);
    put_entries(open_store(), 0, 10);
    return raise(SIGSTOP) == 0;
}

static bool finds_entries_if_it_has_room(int room)
{
    limit_address_space(common_limit);
    if (!stk_map_pages((size_t)(stk_free_address_space() - room), STK_PAGES_SPARSE))
        return false;
    stk_index_store *store = open_store();
    const bool has_room = room > ROOM / 2;

    return stk_index_describe(store).place == STK_JPEG_INDEX_SHARED &&
           count_found(store, 10) == (has_room ? 10 : 0) &&
           stk_free_address_space() > room - room / 7;
}

static bool has_an_index_of_its_own(int unused __attribute__((unused)))
{
    return count_found(open_store(), 10) == 0;
}

static bool beside_another_process(bool is_limited, bool (*work)(int), int argument)
{
    const pid_t other = spawn(hold_an_index, is_limited);

    assert_int_equal(waitpid(other, NULL, WUNTRACED), other);
    const int status = status_of(spawn(work, argument));
    kill(other, SIGCONT);
    return status_of(other) == 0 && status == 0;
}

TEST(only_an_index_that_fits_is_shared)
{
    unsetenv("STOKER_JPEG_INDEX_BYTES");
    common_limit = mapped_bytes() + ROOM;
    assert_true(beside_another_process(false, leaves_room, 0));
    assert_true(beside_another_process(true, finds_entries_if_it_has_room, ROOM * 3 / 4));
    assert_true(beside_another_process(true, finds_entries_if_it_has_room, ROOM / 4));
    assert_true(beside_another_process(true, has_an_index_of_its_own, 0));
}

static bool keeps_its_budget(int budget)
{
    limit_address_space(mapped_bytes() + ROOM);
    return describe((stk_options){.jpeg_index_bytes = budget}).budget == budget;
}

TEST(a_budget_that_was_given_is_obeyed)
{
    assert_int_equal(status_of(spawn(keeps_its_budget, ROOM / 2)), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_INDEX(the_settings_are_checked),
        WITH_INDEX(options_come_before_the_environment),
        WITH_INDEX(the_default_budget_leaves_address_space),
        WITH_INDEX(a_large_file_is_mapped_in_part),
        WITH_INDEX(only_an_index_that_fits_is_shared),
        WITH_INDEX(a_budget_that_was_given_is_obeyed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
