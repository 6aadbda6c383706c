/* Mapped files. */
#include "children.h"
#include "os/mapped_file.h"
#include "temp_folder.h"

#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { SIZE = 1 << 20 };

static int open_temp_file(const char *name)
{
    char path[128];

    snprintf(path, sizeof path, "%s/%s", temp_folder, name);
    return open(path, O_RDWR | O_CREAT, 0600);
}

TEST(a_mapping_is_shared_where_it_suits)
{
    write_temp_file("a", "text");
    const int first = open_temp_file("a"), again = open_temp_file("a"), other = open_temp_file("b");
    char *start = stk_map_file(first, SIZE, true);
    void *apart[] = {stk_map_file(other, SIZE, true), stk_map_file(again, SIZE, false),
                     stk_map_file(again, 2 * SIZE, true)};

    for (int i = 0; i < 3; i++) {
        assert_true(apart[i] && apart[i] != start);
        stk_unmap_file(apart[i]);
    }
    assert_ptr_equal(stk_map_file(again, SIZE / 2, true), start);
    stk_unmap_file(start);
    assert_string_equal(start, "text");
    stk_unmap_file(start);
    assert_int_equal(msync(start, SIZE, MS_ASYNC), -1);
    assert_int_equal(close(first) | close(again) | close(other), 0);
}

/* cmocka sets its own handler around each test, so ours is kept from before. */
static struct sigaction library_handler;

static bool read_past_the_end(int is_ours)
{
    const int descriptor = open_temp_file("empty");
    volatile char *bytes = is_ours ? stk_map_file(descriptor, SIZE, true)
                                   : mmap(NULL, SIZE, PROT_READ, MAP_SHARED, descriptor, 0);

    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    sigaction(SIGBUS, &library_handler, NULL);
    return bytes[SIZE / 2] == 0 && stk_map_file(descriptor, SIZE, true) != bytes;
}

static atomic_int *crash_reports;

/* As crash reporters do, it returns to the fault, which is then to be fatal. */
static void report_once(int number __attribute__((unused)))
{
    if (atomic_fetch_add(crash_reports, 1) > 0)
        _exit(1);
}

TEST(only_our_bus_errors_are_absorbed)
{
    assert_int_equal(status_of(spawn(read_past_the_end, true)), 0);
    assert_int_equal(atomic_load(crash_reports), 0);
    assert_int_equal(WTERMSIG(status_of(spawn(read_past_the_end, false))), SIGBUS);
    assert_int_equal(atomic_load(crash_reports), 1);
}

int main(void)
{
    crash_reports = memory_for_children(sizeof *crash_reports);
    sigaction(SIGBUS, &(struct sigaction){.sa_handler = report_once, .sa_flags = SA_RESETHAND},
              NULL);
    stk_map_file(-1, 1, false);
    sigaction(SIGBUS, NULL, &library_handler);

    const struct CMUnitTest tests[] = {
        WITH_TEMP_FOLDER(a_mapping_is_shared_where_it_suits),
        WITH_TEMP_FOLDER(only_our_bus_errors_are_absorbed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
