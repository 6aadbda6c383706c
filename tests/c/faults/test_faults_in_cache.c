/* The disk cache never fails. Whichever call does, it gives the right bytes or none, keeps to its
 * budget, and works again afterwards. */
#include "caches.h"
#include "sweep.h"

#include "base/alloc.h"

enum { BUDGET = 400000, SIZE = PAGE + 100 };

static int64_t use(stk_cache *cache, int number)
{
    const stk_cached_object object = object_of(number, 1, SIZE);
    stk_cache_lock lock;

    require(stk_cache_try_lock(cache, object.key, 0, SIZE, &lock), "a lock is left");
    store(cache, &object, 0, PAGE);
    store(cache, &object, PAGE, SIZE - PAGE);
    stk_cache_unlock(&lock);
    stk_cache_store_record(cache, object.key, "text");
    char *text = stk_cache_load_record(cache, object.key);
    require(!text || strcmp(text, "text") == 0, "a record is wrong");
    stk_free(text);
    const int64_t got = load(cache, &object, 1, SIZE - 1);
    require(got >= 0, "bytes are wrong");
    return got;
}

static void fill_and_evict(const void *unused)
{
    static const stk_options options = {.cache = temp_folder, .cache_bytes = BUDGET};
    stk_cache *cache = NULL;

    (void)unused;
    INSIST(stk_cache_open(&options, &cache));
    for (int i = 0; i < 7; i++)
        use(cache, i);
    recover();
    require(bytes_on_disk() <= BUDGET, "it is above its budget");
    require(use(cache, 7) == SIZE - 1 && has_record(cache, 7, "text"), "it has stopped working");
    expect_number((uint64_t)stk_cache_budget(cache));
    stk_cache_close(cache);
    remove_temp_folder(NULL);
}

TEST(filling_and_evicting)
{
    assert_true(make_temp_folder(NULL) == 0 && remove_temp_folder(NULL) == 0);
    sweep("the disk cache", fill_and_evict, NULL);
    conclude(ALL_KINDS & ~KIND(NO_THREAD));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(filling_and_evicting)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
