#include "testing.h"

#include "base/alloc.h"
#include "formats/shards/table.h"
#include "storage/local.h"
#include "storage/open_files.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { SHARDS = 5, THREADS = 6, READS = 3000 };

/* Shard n holds the one byte n. */
typedef struct {
    char folder[32];
    const stk_storage *storage;
    stk_shard_table table;
    stk_open_files files;
    atomic_int seeds, wrong_reads;
} fixture;

static int set_up(void **state)
{
    fixture *f = *state = stk_calloc(1, sizeof *f);
    char pattern[64];

    assert_non_null(mkdtemp(memcpy(f->folder, "/tmp/stoker-XXXXXX", sizeof "/tmp/stoker-XXXXXX")));
    snprintf(pattern, sizeof pattern, "%s/{1..%d}", f->folder, SHARDS);
    assert_ok(stk_storage_create(&(stk_options){.size = sizeof(stk_options)}, &f->storage));
    assert_ok(stk_shard_table_init(&f->table, f->storage,
                                   &(stk_shard_source){.paths = {STK_WORDS(pattern), 1}}));
    for (int i = 0; i < SHARDS; i++) {
        FILE *file = fopen(f->table.shards[i].file.path, "wb");
        assert_int_equal(fputc(i, file), i);
        fclose(file);
    }
    return 0;
}

static int tear_down(void **state)
{
    fixture *f = *state;

    for (int i = 0; i < SHARDS; i++)
        unlink(f->table.shards[i].file.path);
    const int failed = rmdir(f->folder);
    stk_shard_table_free(&f->table);
    stk_storage_destroy(f->storage);
    stk_free(f);
    return failed;
}

static void *read_randomly(void *context)
{
    fixture *f = context;
    stk_random random = test_random((uint64_t)f->seeds++);

    for (int i = 0; i < READS; i++) {
        const int64_t sample = random_between(&random, 0, SHARDS - 1);
        uint8_t byte = SHARDS;
        const stk_shard *shard = &f->table.shards[sample];
        const stk_status status = stk_open_files_read(&f->files, shard->file.path, 1, 0, &byte, 1);
        f->wrong_reads += status != STK_OK || byte != sample;
    }
    return NULL;
}

static void threads_share_too_few_descriptors(void **state)
{
    fixture *f = *state;
    pthread_t threads[THREADS];

    stk_open_files_init(&f->files, &stk_local_storage);
    f->files.idle.capacity = 2;
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, read_randomly, f), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    stk_open_files_destroy(&f->files);
    assert_int_equal(f->wrong_reads, 0);
}

static stk_status scan_until_cancelled(stk_shard_table *table, stk_shard *shard,
                                       stk_task_control *control, void *context)
{
    (void)table, (void)shard, (void)context;
    while (!control->is_cancelled)
        usleep(1000);
    return stk_fail(STK_ERROR_STATE, "cancelled");
}

static stk_status refuse_second_report(void *context, double done)
{
    return ++*(int *)context < 2 ? STK_OK : stk_fail(STK_ERROR_CALLBACK, "enough at %g", done);
}

static void the_listener_can_end_a_scan(void **state)
{
    fixture *f = *state;
    int reports = 0;

    assert_fails(stk_for_each_shard(&f->table, scan_until_cancelled, NULL,
                                    (stk_scan_listener){refuse_second_report, &reports}),
                 STK_ERROR_CALLBACK, "enough at 0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(threads_share_too_few_descriptors, set_up, tear_down),
        cmocka_unit_test_setup_teardown(the_listener_can_end_a_scan, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
