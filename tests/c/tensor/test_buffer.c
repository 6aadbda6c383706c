#include "tensor/arena.h"
#include "testing.h"

#include <sys/mman.h>

#if !STK_RECYCLE_MEMORY
#include <sanitizer/asan_interface.h>
#endif

TEST(buffers_hold_what_was_asked_for)
{
    stk_pool *pool = NULL;

    assert_ok(stk_pool_create(&pool));
    for (uint64_t trial = 0; trial < 200; trial++) {
        stk_random random = test_random(trial);
        const int64_t boundary = random_between(&random, 4, 8) << random_between(&random, 0, 22);
        const size_t bytes = (size_t)(boundary + random_between(&random, -1, 1));
        stk_buffer *buffer = NULL;
        assert_ok(stk_pool_take(pool, bytes, &buffer));
        assert_int_equal((uintptr_t)buffer->data % STK_CACHE_LINE, 0);
        ((volatile char *)buffer->data)[bytes - 1] = 1;
        stk_buffer_release(buffer);
    }
    stk_pool_destroy(pool);
}

static bool is_mapped(void *data)
{
    unsigned char resident = 0;
    return mincore(data, 1, &resident) == 0;
}

TEST(a_pool_recycles_and_in_time_gives_back)
{
    stk_pool *pool = NULL;
    stk_buffer *buffer = NULL;

    if (!STK_RECYCLE_MEMORY)
        skip();
    assert_ok(stk_pool_create(&pool));
    assert_ok(stk_pool_take(pool, 1 << 20, &buffer));
    char *data = buffer->data;
    *data = 7;
    for (int i = 0; i < 100; i++) {
        stk_buffer_release(buffer);
        stk_pool_age(pool);
        assert_ok(stk_pool_take(pool, 1 << 20, &buffer));
        assert_int_equal(*(char *)buffer->data, 7);
    }
    stk_buffer_release(buffer);
    assert_true(is_mapped(data));
    for (int i = 0; i < 32; i++)
        stk_pool_age(pool);
    assert_false(is_mapped(data));
    stk_pool_destroy(pool);
}

TEST(an_impossible_size_is_an_error)
{
    stk_pool *pool = NULL;
    stk_buffer *buffer = NULL;

    assert_ok(stk_pool_create(&pool));
    assert_fails(stk_pool_take(pool, SIZE_MAX, &buffer), STK_ERROR_MEMORY, "out of memory");
    stk_pool_destroy(pool);
}

TEST(an_arena_never_hands_out_the_same_bytes_twice)
{
    enum { PIECES = 40 };
    stk_arena arena = {0};

    assert_ok(stk_pool_create(&arena.pool));
    for (uint64_t trial = 0; trial < 20; trial++) {
        stk_random random = test_random(trial);
        char *pieces[PIECES];
        size_t sizes[PIECES];
        for (int i = 0; i < PIECES; i++) {
            sizes[i] = (size_t)random_between(&random, 1, 1 << random_between(&random, 0, 17));
            pieces[i] = memset(stk_arena_take(&arena, sizes[i]), i, sizes[i]);
        }
        for (int i = 0; i < PIECES; i++)
            assert_true(pieces[i][0] == i && pieces[i][sizes[i] - 1] == i);
        stk_arena_reset(&arena);
    }
    stk_arena_destroy(&arena);
    stk_pool_destroy(arena.pool);
}

static bool is_poisoned(const char *address)
{
#if STK_RECYCLE_MEMORY
    (void)address;
    skip();
    return false;
#else
    return __asan_address_is_poisoned(address);
#endif
}

static void assert_fenced(const char *data, size_t bytes)
{
    assert_true(is_poisoned(data - 1) && is_poisoned(data + bytes));
    assert_false(is_poisoned(data) || is_poisoned(data + bytes - 1));
}

/* What was released stays poisoned even when as much is taken again. */
TEST(asan_sees_overruns_and_late_uses_of_pools_and_arenas)
{
    static const size_t sizes[] = {1, 63, 64, 257, 5000, (1 << 17) + 1, (1 << 22) + 1};
    stk_arena arena = {0};

    (void)is_poisoned(""); /* Without ASan, this skips the test. */
    assert_ok(stk_pool_create(&arena.pool));
    for (size_t i = 0; i < STK_COUNT(sizes); i++) {
        stk_buffer *buffer = NULL;
        assert_ok(stk_pool_take(arena.pool, sizes[i], &buffer));
        const char *pieces[] = {buffer->data, stk_arena_take(&arena, sizes[i]),
                                stk_arena_take(&arena, sizes[i])};
        for (size_t piece = 0; piece < STK_COUNT(pieces); piece++)
            assert_fenced(pieces[piece], sizes[i]);

        stk_buffer_release(buffer);
        stk_arena_reset(&arena);
        assert_fenced(stk_arena_take(&arena, sizes[i]), sizes[i]);
        for (size_t piece = 0; piece < STK_COUNT(pieces); piece++)
            assert_true(is_poisoned(pieces[piece]));
    }
    stk_arena_destroy(&arena);
    stk_pool_destroy(arena.pool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(buffers_hold_what_was_asked_for),
        cmocka_unit_test(a_pool_recycles_and_in_time_gives_back),
        cmocka_unit_test(an_impossible_size_is_an_error),
        cmocka_unit_test(an_arena_never_hands_out_the_same_bytes_twice),
        cmocka_unit_test(asan_sees_overruns_and_late_uses_of_pools_and_arenas),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
