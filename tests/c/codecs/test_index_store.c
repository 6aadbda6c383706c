#include "base/arith.h"
#include "codecs/index/internal.h"
#include "kernels/checksum/content_hash.h"
#include "os/mapped_file.h"
#include "os/quota.h"
#include "testing.h"

#include <fcntl.h>
#include <ftw.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CAPACITY = 24, ENTRY = sizeof(stk_index_entry) + CAPACITY * 8, NOBODY = 65534 };

static char folder[64], file[128];

/* Each test has a folder and a group of its own. */
static int set_up(void **state __attribute__((unused)))
{
    strcpy(folder, "/tmp/stoker-index-XXXXXX");
    assert_non_null(mkdtemp(folder));
    snprintf(file, sizeof file, "%s/jpeg-index-v%d", folder, STK_INDEX_VERSION);
    unsetenv("STOKER_JPEG_INDEX");
    setenv("STOKER_JPEG_INDEX_BYTES", "16000000", 1);
    return setenv("STOKER_JPEG_INDEX_GROUP", folder, 1);
}

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static int tear_down(void **state __attribute__((unused)))
{
    chmod(folder, 0700);
    return nftw(folder, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

/* Entry number `n` has a key and words that follow from `n`. */

static stk_index_key key_of(uint64_t n)
{
    return stk_index_key_of(&n, sizeof n);
}

static uint64_t word_of(uint64_t n, size_t i)
{
    return (n + 1) * UINT64_C(0x9E3779B97F4A7C15) + i;
}

static void put(stk_index_store *store, uint64_t n, size_t count)
{
    uint64_t words[CAPACITY];

    for (size_t i = 0; i < count; i++)
        words[i] = word_of(n, i);
    stk_index_put(store, key_of(n), words, count, CAPACITY);
}

/* Aborts on a wrong word, since other threads and processes cannot use cmocka. */
static size_t get(stk_index_store *store, uint64_t n)
{
    uint64_t words[CAPACITY];
    const size_t count = stk_index_get(store, key_of(n), words, CAPACITY);

    for (size_t i = 0; i < count; i++)
        if (words[i] != word_of(n, i))
            abort();
    return count;
}

static void put_all(stk_index_store *store, uint64_t first, uint64_t end)
{
    for (uint64_t n = first; n < end; n++)
        put(store, n, CAPACITY);
}

static uint64_t count_found(stk_index_store *store, uint64_t end)
{
    uint64_t found = 0;

    for (uint64_t n = 0; n < end; n++)
        found += get(store, n) == CAPACITY;
    return found;
}

static stk_index_store *open_store(void)
{
    stk_index_store *store = NULL;

    assert_ok(stk_index_open(&(stk_options){0}, &store));
    return store;
}

static stk_index_store *open_folder(void)
{
    setenv("STOKER_JPEG_INDEX", folder, 1);
    return open_store();
}

static bool warns_once(stk_index_store *store, const char *words)
{
    const char *warning = stk_index_take_warning(store);

    return warning && strstr(warning, words) && !stk_index_take_warning(store);
}

static pid_t spawn(bool (*work)(int), int argument)
{
    const pid_t child = fork();

    assert_true(child >= 0);
    if (child == 0)
        _exit(work(argument) ? 0 : 1);
    return child;
}

static int status_of(pid_t child)
{
    int status = -1;

    assert_int_equal(waitpid(child, &status, 0), child);
    return status;
}

static void *memory_for_children(size_t bytes)
{
    return mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

/* The table. */

TEST(the_vector_hash_equals_the_portable_one)
{
    for (int trial = 0; trial < 200; trial++) {
        stk_random random = test_random(trial);
        const size_t size = random_between(&random, 0, trial % 2 ? 300 : 9000);
        const guarded content = guarded_alloc(size, trial % 3 == 0);
        uint64_t portable[2], best[2];

        fill_randomly(&random, content.data, size);
        stk_content_hash_for(STK_SIMD_NONE)(content.data, size, portable);
        stk_content_hash_for(stk_simd_level())(content.data, size, best);
        assert_memory_equal(portable, best, sizeof best);
        guarded_free(content);
    }
    /* xxHash's published value. Keys are stored, so they must not change with its version. */
    assert_int_equal(stk_index_key_of("", 0).high, 0x99AA06D3014798D8);
    assert_int_equal(stk_index_key_of("", 0).low, 0x6001C324468D497F);
}

TEST(an_entry_only_grows)
{
    stk_index_store *store = open_store();
    uint64_t words[CAPACITY + 1];

    assert_int_equal(get(store, 7), 0);
    put(store, 7, 5);
    put(store, 7, 3);
    assert_int_equal(get(store, 7), 5);
    put(store, 7, CAPACITY);
    assert_int_equal(get(store, 7), CAPACITY);
    assert_int_equal(stk_index_get(store, key_of(7), words, CAPACITY + 1), 0);
    assert_int_equal(stk_index_describe(store).entries, 1);
    assert_null(stk_index_take_warning(store));
    stk_index_close(store);

    store = open_store();
    assert_int_equal(get(store, 7), CAPACITY);
    stk_index_close(store);
}

static size_t resident_bytes(const stk_index_store *store)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    static unsigned char resident[1 << 13];
    size_t bytes = 0;

    assert_true(store->size / page < sizeof resident);
    assert_int_equal(mincore(store->header, store->size, resident), 0);
    for (size_t i = 0; i < store->size / page; i++)
        bytes += (resident[i] & 1) * page;
    return bytes;
}

TEST(memory_is_taken_as_entries_come)
{
    stk_index_store *store = open_store();

    for (uint64_t done = 0, count = 2500; count < 60000; done = count, count *= 2) {
        put_all(store, done, count);
        assert_int_equal(count_found(store, count + 100), count);
        const size_t used = (size_t)stk_index_describe(store).bytes;
        assert_true(used <= count * (CAPACITY * 8 + STK_INDEX_OVERHEAD));
        assert_true(resident_bytes(store) < used + (size_t)sysconf(_SC_PAGESIZE));
    }
    stk_index_close(store);
}

TEST(nothing_is_added_past_the_budget)
{
    setenv("STOKER_JPEG_INDEX_BYTES", "50000", 1);
    stk_index_store *stores[] = {open_store(), open_folder()};

    for (size_t i = 0; i < STK_COUNT(stores); i++) {
        put(stores[i], 0, 1);
        put_all(stores[i], 1, 1000);
        put(stores[i], 0, CAPACITY);
        assert_int_equal(count_found(stores[i], 1000), (50000 - sizeof(stk_index_header)) / ENTRY);
        assert_null(stk_index_take_warning(stores[i]));
    }
    assert_true(stk_index_file_size(stores[1]) <= 50000);
    stk_index_close(stores[0]);
    stk_index_close(stores[1]);
}

static void *grow_entries(void *store)
{
    for (size_t count = 6; count <= CAPACITY; count += 6)
        for (uint64_t n = 0; n < 6000; n++) {
            put(store, n, count);
            if (get(store, n) < count)
                abort();
        }
    return NULL;
}

TEST(threads_lose_nothing)
{
    stk_index_store *store = open_store();
    pthread_t threads[4];

    for (size_t i = 0; i < STK_COUNT(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, grow_entries, store), 0);
    for (size_t i = 0; i < STK_COUNT(threads); i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(count_found(store, 6000), 6000);
    assert_null(stk_index_take_warning(store));
    stk_index_close(store);
}

TEST(damage_gives_no_wrong_word_and_no_stray_access)
{
    enum { ENTRIES = 300, SIZE = sizeof(stk_index_header) + ENTRIES * 3 / 2 * ENTRY };

    for (int trial = 0; trial < 200; trial++) {
        stk_random random = test_random(trial);
        const guarded block = guarded_alloc(SIZE, trial % 2);
        uint32_t *cells = block.data;
        stk_index_store *store = NULL;

        assert_ok(stk_index_open_block(&store, block.data, SIZE));
        put_all(store, 0, ENTRIES);
        /* Small numbers are links that look right. */
        for (int64_t hits = random_between(&random, 1, 5000); hits > 0; hits--)
            cells[random_between(&random, trial % 4 ? 4 : 0, SIZE / 4 - 1)] =
                trial % 3 ? random_between(&random, 0, SIZE / 8) : stk_random_bits(&random);
        assert_true(count_found(store, 2 * ENTRIES) <= ENTRIES);
        put_all(store, 0, 2 * ENTRIES);
        count_found(store, 2 * ENTRIES);
        stk_index_close(store);
        guarded_free(block);
    }
}

TEST(a_damaged_entry_and_a_loop_are_mended)
{
    stk_index_store *store = open_store();
    stk_index_entry *first = (stk_index_entry *)(store->header + 1);

    put(store, 0, CAPACITY);
    for (int bit = 0; bit < (CAPACITY + 1) * 64; bit++) {
        *(bit < 64 ? &first->seal : &first->words[bit / 64 - 1]) ^= UINT64_C(1) << bit % 64;
        assert_int_equal(get(store, 0), 0);
        put(store, 0, 2);
        assert_int_equal(get(store, 0), 2);
        put(store, 0, CAPACITY);
    }
    assert_true(warns_once(store, "damaged"));

    for (size_t i = 0; i < STK_COUNT(store->header->roots); i++)
        store->header->roots[i] = first->children[i % 4] = sizeof(stk_index_header) / 8;
    assert_int_equal(get(store, 1), 0);
    put_all(store, 1, 50);
    assert_int_equal(count_found(store, 50), 50);
    stk_index_close(store);
}

/* Settings. */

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

static void write_text(const char *name, const char *text)
{
    char path[256];

    snprintf(path, sizeof path, "%s/%s", folder, name);
    for (char *slash = path + strlen(folder); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *stream = fopen(path, "w");
    assert_non_null(stream);
    fputs(text, stream);
    fclose(stream);
}

TEST(the_least_limit_counts)
{
    write_text("proc/meminfo", "MemTotal: 900 kB\nMemAvailable:   800 kB\n");
    assert_int_equal(stk_available_memory(folder), 800 << 10);

    write_text("proc/self/cgroup", "5:cpu:/other\n4:blkio,memory:/box/job\n0::/a/b/c\n");
    write_text("proc/self/mountinfo", "1 0 0:1 / /v2 rw shared:4 - cgroup2 cgroup2 rw\n"
                                      "2 0 0:2 /box /v1 rw - cgroup cgroup rw,blkio,memory\n"
                                      "3 0 0:3 / /cpu rw - cgroup cgroup rw,cpu\n");
    write_text("cpu/memory.limit_in_bytes", "1\n");
    write_text("v2/a/b/c/memory.max", "max\n");
    write_text("v2/a/b/memory.max", "70000\n");
    write_text("v2/a/memory.max", "60000\n");
    write_text("v1/job/memory.limit_in_bytes", "9223372036854771712\n");
    assert_int_equal(stk_available_memory(folder), 60000);
    write_text("v2/memory.high", "50000\n");
    assert_int_equal(stk_available_memory(folder), 50000);
    write_text("v1/memory.limit_in_bytes", "40000\n");
    assert_int_equal(stk_available_memory(folder), 40000);
    write_text("v1/job/memory.limit_in_bytes", "30000\n");
    assert_int_equal(stk_available_memory(folder), 30000);
}

/* Processes. */

enum { RANKS = 6, EACH = 200 };

static struct {
    pthread_barrier_t barrier;
    uint64_t mark;
    size_t size;
} * board;

static bool be_a_rank(int rank)
{
    stk_index_store *store = NULL;

    pthread_barrier_wait(&board->barrier);
    const bool opened = stk_index_open(&(stk_options){0}, &store) == STK_OK;
    if (opened)
        put_all(store, rank * EACH, (rank + 1) * EACH);
    pthread_barrier_wait(&board->barrier);
    return opened && count_found(store, RANKS * EACH) == RANKS * EACH &&
           !stk_index_take_warning(store);
}

TEST(processes_that_start_together_share)
{
    pthread_barrierattr_t shared;

    pthread_barrierattr_init(&shared);
    pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(&board->barrier, &shared, RANKS);
    for (int trial = 0; trial < 20; trial++) {
        pid_t ranks[RANKS];

        setenv("STOKER_JPEG_INDEX", trial % 2 ? folder : "", 1);
        unlink(file);
        for (int rank = 0; rank < RANKS; rank++)
            ranks[rank] = spawn(be_a_rank, rank);
        for (int rank = 0; rank < RANKS; rank++)
            assert_int_equal(status_of(ranks[rank]), 0);
    }
}

static bool write_until_killed(int unused __attribute__((unused)))
{
    stk_index_store *store = open_store();

    board->mark = store->mark;
    board->size = store->size;
    put_all(store, 0, 10);
    raise(SIGSTOP);
    for (uint64_t n = 0; n < UINT32_MAX; n++)
        put(store, n / CAPACITY, n % CAPACITY + 1);
    return false;
}

static void kill_a_writer(int microseconds)
{
    const pid_t child = spawn(write_until_killed, 0);

    assert_int_equal(waitpid(child, NULL, WUNTRACED), child);
    kill(child, SIGCONT);
    usleep(microseconds);
    kill(child, SIGKILL);
    assert_int_equal(WTERMSIG(status_of(child)), SIGKILL);
}

static int segments_of_size(size_t size)
{
    struct shmid_ds segment;
    int count = 0;

    for (int i = shmctl(0, SHM_INFO, &segment); i >= 0; i--)
        count += shmctl(i, SHM_STAT, &segment) >= 0 && segment.shm_segsz == size;
    return count;
}

/* Makes a segment under the key that this test's group uses. */
static int occupy_key(int mode)
{
    kill_a_writer(0);
    assert_int_equal(segments_of_size(board->size), 0);
    const int id = shmget((key_t)(board->mark >> 33) | 1, board->size, IPC_CREAT | IPC_EXCL | mode);
    assert_true(id >= 0);
    return id;
}

TEST(a_segment_that_a_kill_left_is_taken_over)
{
    const int id = occupy_key(0600);
    stk_index_store *store = open_store();
    struct shmid_ds segment;

    assert_int_equal(shmctl(id, IPC_STAT, &segment), 0);
    assert_true(segment.shm_perm.mode & SHM_DEST);
    assert_int_equal(segments_of_size(board->size), 1);
    assert_int_equal(stk_index_describe(store).place, STK_JPEG_INDEX_SHARED);
    stk_index_close(store);
}

TEST(a_segment_that_others_could_write_is_not_used)
{
    const int id = occupy_key(0666);
    stk_index_store *store = open_store();

    assert_int_equal(shmctl(id, IPC_RMID, NULL), 0);
    assert_int_equal(stk_index_describe(store).place, STK_JPEG_INDEX_PRIVATE);
    put_all(store, 0, 10);
    assert_int_equal(count_found(store, 10), 10);
    stk_index_close(store);
}

/* Folders. */

TEST(a_folder_survives_kills)
{
    setenv("STOKER_JPEG_INDEX", folder, 1);
    for (int trial = 0; trial < 20; trial++)
        kill_a_writer(100 * trial);

    stk_index_store *store = open_store();
    const uint64_t entries = (uint64_t)stk_index_describe(store).entries;
    assert_true(count_found(store, entries) + 20 >= entries && entries >= 10);
    put_all(store, 0, entries);
    assert_int_equal(count_found(store, entries), entries);
    assert_null(stk_index_take_warning(store));
    stk_index_close(store);
}

static void fill_folder(uint64_t entries)
{
    stk_index_store *store = open_folder();

    put_all(store, 0, entries);
    assert_int_equal(count_found(store, entries), entries);
    stk_index_close(store);
}

TEST(a_damaged_file_is_replaced)
{
    for (int trial = 0; trial < 3; trial++) {
        fill_folder(500);
        if (trial == 0)
            write_text(file + strlen(folder) + 1, "something else");
        else
            assert_int_equal(truncate(file, trial == 1 ? 100 : 50000), 0);

        stk_index_store *store = open_folder();
        assert_true(warns_once(store, "started afresh"));
        assert_int_equal(stk_index_describe(store).entries, 0);
        stk_index_close(store);
    }
}

TEST(a_file_may_be_cut_or_deleted_while_in_use)
{
    fill_folder(500);
    stk_index_store *store = open_folder();
    assert_int_equal(unlink(file), 0);
    put_all(store, 500, 600);
    assert_int_equal(count_found(store, 600), 600);

    for (off_t size = 40000; size >= 0; size -= 20000) {
        assert_int_equal(ftruncate(store->descriptor, size), 0);
        put_all(store, 0, 700);
        assert_int_equal(count_found(store, 700), 0);
    }
    assert_true(warns_once(store, "cut short"));
    stk_index_close(store);
}

/* cmocka sets its own handler around each test, so ours is kept from before. */
static struct sigaction library_handler;

static bool read_past_the_end(int is_ours)
{
    enum { SIZE = 1 << 20 };
    const int descriptor = open(file, O_RDWR | O_CREAT, 0600);
    volatile char *bytes = is_ours ? stk_map_file(descriptor, SIZE, true)
                                   : mmap(NULL, SIZE, PROT_READ, MAP_SHARED, descriptor, 0);

    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    sigaction(SIGBUS, &library_handler, NULL);
    return bytes[SIZE / 2] == 0;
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

static bool fill_the_disk(int room)
{
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){room, room});
    stk_index_store *store = open_folder();

    put_all(store, 0, 1000);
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
    stk_index_store *store = open_folder();

    put_all(store, 0, 2 * entries);
    return count_found(store, 2 * entries) == (uint64_t)entries && !stk_index_take_warning(store);
}

TEST(a_read_only_folder_is_read)
{
    fill_folder(100);
    assert_int_equal(chmod(file, 0444) | chmod(folder, 0555), 0);
    assert_int_equal(status_of(spawn(use_without_writing, 100)), 0);
}

TEST(a_smaller_budget_does_not_harm_a_larger_index)
{
    setenv("STOKER_JPEG_INDEX_BYTES", "50000", 1);
    stk_index_store *small = open_folder();
    setenv("STOKER_JPEG_INDEX_BYTES", "5000000", 1);
    fill_folder(2000);

    put_all(small, 0, 3000);
    assert_in_range(count_found(small, 3000), 100, 200);
    assert_null(stk_index_take_warning(small));
    stk_index_close(small);

    setenv("STOKER_JPEG_INDEX_BYTES", "50000", 1);
    small = open_folder();
    assert_int_equal(count_found(small, 3000), 2000);
    stk_index_close(small);
}

int main(void)
{
    board = memory_for_children(sizeof *board);
    crash_reports = memory_for_children(sizeof *crash_reports);
    sigaction(SIGBUS, &(struct sigaction){.sa_handler = report_once, .sa_flags = SA_RESETHAND},
              NULL);
    stk_map_file(-1, 1, false);
    sigaction(SIGBUS, NULL, &library_handler);

#define WITH_FOLDER(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_vector_hash_equals_the_portable_one),
        WITH_FOLDER(an_entry_only_grows),
        WITH_FOLDER(memory_is_taken_as_entries_come),
        WITH_FOLDER(nothing_is_added_past_the_budget),
        WITH_FOLDER(threads_lose_nothing),
        cmocka_unit_test(damage_gives_no_wrong_word_and_no_stray_access),
        WITH_FOLDER(a_damaged_entry_and_a_loop_are_mended),
        WITH_FOLDER(the_settings_are_checked),
        WITH_FOLDER(the_least_limit_counts),
        WITH_FOLDER(processes_that_start_together_share),
        WITH_FOLDER(a_segment_that_a_kill_left_is_taken_over),
        WITH_FOLDER(a_segment_that_others_could_write_is_not_used),
        WITH_FOLDER(a_folder_survives_kills),
        WITH_FOLDER(a_damaged_file_is_replaced),
        WITH_FOLDER(a_file_may_be_cut_or_deleted_while_in_use),
        WITH_FOLDER(only_our_bus_errors_are_absorbed),
        WITH_FOLDER(a_full_disk_is_survived),
        WITH_FOLDER(a_read_only_folder_is_read),
        WITH_FOLDER(a_smaller_budget_does_not_harm_a_larger_index),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
