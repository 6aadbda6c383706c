#include "testing.h"

#include "api/storages.h"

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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_gets_the_schemes_that_nobody_has_until_it_is_removed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
