/* The JPEG index among processes. */
#include "index_stores.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/shm.h>
#include <unistd.h>

enum { RANKS = 6, EACH = 200 };

static pthread_barrier_t *barrier;

static bool be_a_rank(int rank)
{
    stk_index_store *store = NULL;

    pthread_barrier_wait(barrier);
    const bool opened = stk_index_open(&(stk_options){0}, &store) == STK_OK;
    if (opened)
        put_entries(store, rank * EACH, (rank + 1) * EACH);
    pthread_barrier_wait(barrier);
    return opened && count_found(store, RANKS * EACH) == RANKS * EACH &&
           !stk_index_take_warning(store);
}

TEST(processes_that_start_together_share)
{
    pthread_barrierattr_t shared;

    barrier = memory_for_children(sizeof *barrier);
    pthread_barrierattr_init(&shared);
    pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(barrier, &shared, RANKS);
    for (int trial = 0; trial < 20; trial++) {
        pid_t ranks[RANKS];

        setenv("STOKER_JPEG_INDEX", trial % 2 ? temp_folder : "", 1);
        unlink(index_file);
        for (int rank = 0; rank < RANKS; rank++)
            ranks[rank] = spawn(be_a_rank, rank);
        for (int rank = 0; rank < RANKS; rank++)
            assert_int_equal(status_of(ranks[rank]), 0);
    }
}

static int segments_of_size(size_t size)
{
    struct shmid_ds segment;
    int count = 0;

    for (int i = shmctl(0, SHM_INFO, &segment); i >= 0; i--)
        count += shmctl(i, SHM_STAT, &segment) >= 0 && segment.shm_segsz == size;
    return count;
}

static mapped_store last;

/* Makes a segment under the key that this test's group uses. */
static int occupy_key(int mode)
{
    last = kill_a_writer(0);
    assert_int_equal(segments_of_size(last.size), 0);
    const int id = shmget((key_t)(last.mark >> 33) | 1, last.size, IPC_CREAT | IPC_EXCL | mode);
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
    assert_int_equal(segments_of_size(last.size), 1);
    assert_int_equal(stk_index_describe(store).place, STK_JPEG_INDEX_SHARED);
    stk_index_close(store);
}

TEST(a_segment_that_others_could_write_is_not_used)
{
    const int id = occupy_key(0666);
    stk_index_store *store = open_store();

    assert_int_equal(shmctl(id, IPC_RMID, NULL), 0);
    assert_int_equal(stk_index_describe(store).place, STK_JPEG_INDEX_PRIVATE);
    put_entries(store, 0, 10);
    assert_int_equal(count_found(store, 10), 10);
    stk_index_close(store);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_INDEX(processes_that_start_together_share),
        WITH_INDEX(a_segment_that_a_kill_left_is_taken_over),
        WITH_INDEX(a_segment_that_others_could_write_is_not_used),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
