#include "testing.h"

#include "api/storages.h"

#include <stoker/stoker.h>

static stk_status refuse(void *context, stk_request *request)
{
    return stk_fail(STK_ERROR_IO, "%s has no %s", (const char *)context, request->name);
}

TEST(it_gets_the_schemes_that_nobody_has_until_it_is_removed)
{
    const stk_storage *found = NULL;

    assert_fails(stk_set_fallback_service(&(stk_storage){.size = sizeof(stk_storage)}),
                 STK_ERROR_ARGUMENT, "needs request");
    assert_ok(stk_set_fallback_service(
        &(stk_storage){sizeof(stk_storage), .context = "ours", .request = refuse}));
    assert_ok(stk_find_storage("gs", &found));
    assert_fails(found->request(found->context, &(stk_request){.name = "gs://a"}), STK_ERROR_IO,
                 "ours has no gs://a");
    assert_true(stk_find_storage("s3", &found) != STK_OK || found->request != refuse);
    assert_ok(stk_set_fallback_service(NULL));
    assert_ok(stk_find_storage("gs", &found));
    assert_null(found);
}

static stk_status report_missing(void *context __attribute__((unused)), stk_request *request)
{
    return stk_flag_error(stk_fail(STK_ERROR_IO, "there is no %s", request->name), STK_NOT_FOUND);
}

static void count_call(void *context)
{
    ++*(int *)context;
}

TEST(its_idle_connections_are_closed_when_its_user_ends)
{
    const stk_storage *storage = NULL;
    int calls = 0;

    assert_ok(stk_set_fallback_service(&(stk_storage){sizeof(stk_storage), .context = &calls,
                                                      .request = report_missing,
                                                      .close_idle = count_call}));
    assert_ok(stk_storage_create(&(stk_options){.size = sizeof(stk_options)}, &storage));
    assert_fails(storage->stat(storage->context, "gs://a/b", &(stk_file_info){0}), STK_ERROR_IO,
                 "there is no gs://a/b");
    assert_int_equal(calls, 0);
    stk_storage_destroy(storage);
    assert_int_equal(calls, 1);
    assert_ok(stk_set_fallback_service(NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_gets_the_schemes_that_nobody_has_until_it_is_removed),
        cmocka_unit_test(its_idle_connections_are_closed_when_its_user_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
