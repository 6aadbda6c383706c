#include "testing.h"

#include "base/error.h"

#include <errno.h>
#include <pthread.h>

static void count_release(void *count)
{
    ++*(int *)count;
}

static void *fail_on_a_thread(void *releases)
{
    errno = ESTALE;
    stk_status status = stk_error_prefix(stk_fail_errno("cannot read"), "header: ");

    status = stk_attach_payload(status, releases, count_release);
    status = stk_error_set_node(status, "readers.file", "reader", "train.py:7");
    return (void *)stk_error_save(stk_error_set_sample(status, 2, 17, "a.jpg"));
}

TEST(an_error_crosses_threads_in_parts)
{
    pthread_t thread;
    void *saved = NULL;
    int releases = 0;

    assert_int_equal(pthread_create(&thread, NULL, fail_on_a_thread, &releases), 0);
    pthread_join(thread, &saved);
    assert_int_equal(stk_error_prefix(stk_error_raise(saved), "step 3: "), STK_ERROR_IO);
    stk_error_free(saved);

    const stk_error *error = stk_last_error_info();
    assert_true(error->flags == STK_RETRYABLE && error->system_code == ESTALE);
    assert_true(error->sample == 2 && error->index == 17 && error->payload == &releases);
    assert_string_equal(error->cause, "header: cannot read: Stale file handle");
    assert_string_equal(stk_last_error(), "step 3: readers.file: a.jpg: header: cannot read: Stale "
                                          "file handle\n  in node 'reader', defined at train.py:7");
    assert_int_equal(releases, 0);
    stk_clear_error();
    assert_int_equal(releases, 1);
}

TEST(a_new_error_has_nothing_of_the_last_but_may_quote_it)
{
    int releases = 0;

    stk_attach_payload(stk_fail(STK_ERROR_DATA, "first"), &releases, count_release);
    stk_error_set_node(stk_flag_error(STK_ERROR_DATA, STK_TRUNCATED), "op", "node", NULL);
    stk_fail(STK_ERROR_STATE, "after %s", stk_last_error_info()->cause);
    const stk_error *error = stk_last_error_info();
    assert_true(releases == 1 && !error->flags && !error->node && !error->payload);
    assert_string_equal(stk_last_error(), "after first");
}

TEST(cleaning_up_leaves_the_error_alone)
{
    int releases = 0;

    stk_fail(STK_ERROR_DATA, "the cause");
    stk_keep_error(true);
    stk_attach_payload(stk_error_suffix(stk_fail_errno("other"), "!"), &releases, count_release);
    stk_keep_error(false);
    assert_true(releases == 1 && stk_last_error_info()->status == STK_ERROR_DATA);
    assert_string_equal(stk_last_error(), "the cause");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_error_crosses_threads_in_parts),
        cmocka_unit_test(a_new_error_has_nothing_of_the_last_but_may_quote_it),
        cmocka_unit_test(cleaning_up_leaves_the_error_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
