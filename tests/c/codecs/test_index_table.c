/* The JPEG index's entries. */
#include "base/arith.h"
#include "index_stores.h"
#include "kernels/checksum/content_hash.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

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

    assert_int_equal(get_entry(store, 7), 0);
    put_entry(store, 7, 5);
    put_entry(store, 7, 3);
    assert_int_equal(get_entry(store, 7), 5);
    put_entry(store, 7, CAPACITY);
    assert_int_equal(get_entry(store, 7), CAPACITY);
    assert_int_equal(stk_index_get(store, key_of(7), words, CAPACITY + 1), 0);
    assert_int_equal(stk_index_describe(store).entries, 1);
    assert_null(stk_index_take_warning(store));
    stk_index_close(store);

    store = open_store();
    assert_int_equal(get_entry(store, 7), CAPACITY);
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
        put_entries(store, done, count);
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
    stk_index_store *stores[] = {open_store(), open_folder_store()};

    for (size_t i = 0; i < STK_COUNT(stores); i++) {
        put_entry(stores[i], 0, 1);
        put_entries(stores[i], 1, 1000);
        put_entry(stores[i], 0, CAPACITY);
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
            put_entry(store, n, count);
            if (get_entry(store, n) < count)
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
    assert_int_equal(stk_index_describe(store).entries, 6000);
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
        put_entries(store, 0, ENTRIES);
        /* Small numbers are links that look right. */
        for (int64_t hits = random_between(&random, 1, 5000); hits > 0; hits--)
            cells[random_between(&random, trial % 4 ? 4 : 0, SIZE / 4 - 1)] =
                trial % 3 ? random_between(&random, 0, SIZE / 8) : stk_random_bits(&random);
        assert_true(count_found(store, 2 * ENTRIES) <= ENTRIES);
        put_entries(store, 0, 2 * ENTRIES);
        count_found(store, 2 * ENTRIES);
        stk_index_close(store);
        guarded_free(block);
    }
}

TEST(a_damaged_entry_and_a_loop_are_mended)
{
    stk_index_store *store = open_store();
    stk_index_entry *first = (stk_index_entry *)(store->header + 1);

    put_entry(store, 0, CAPACITY);
    for (int bit = 0; bit < (CAPACITY + 1) * 64; bit++) {
        *(bit < 64 ? &first->seal : &first->words[bit / 64 - 1]) ^= UINT64_C(1) << bit % 64;
        assert_int_equal(get_entry(store, 0), 0);
        put_entry(store, 0, 2);
        assert_int_equal(get_entry(store, 0), 2);
        put_entry(store, 0, CAPACITY);
    }
    assert_true(warns_once(store, "damaged"));

    for (size_t i = 0; i < STK_COUNT(store->header->roots); i++)
        store->header->roots[i] = first->children[i % 4] = sizeof(stk_index_header) / 8;
    assert_int_equal(get_entry(store, 1), 0);
    put_entries(store, 1, 50);
    assert_int_equal(count_found(store, 50), 50);
    stk_index_close(store);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_vector_hash_equals_the_portable_one),
        WITH_INDEX(an_entry_only_grows),
        WITH_INDEX(memory_is_taken_as_entries_come),
        WITH_INDEX(nothing_is_added_past_the_budget),
        WITH_INDEX(threads_lose_nothing),
        cmocka_unit_test(damage_gives_no_wrong_word_and_no_stray_access),
        WITH_INDEX(a_damaged_entry_and_a_loop_are_mended),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
