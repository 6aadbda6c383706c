#include "testing.h"

#include "base/address.h"
#include "base/arith.h"
#include "base/error.h"

#include <stdio.h>

TEST(secrets_go_and_the_rest_of_a_text_stays)
{
    static const char *const cases[][2] = {
        {"https://me:pw@host:8443/a.tar?sig=x&b=2", "https://host:8443/a.tar"},
        {"https://token@host/a@2x.png", "https://host/a@2x.png"},
        {"HTTPS://me:p@w@host/a?x", "HTTPS://host/a"},
        {"s3://KEY:se/cr+et@bucket/a", "s3://bucket/a"},
        {"https://me:p?w@host/a?x", "https://host/a"},
        {"s3://bucket/a?X-Amz-Signature=x", "s3://bucket/a"},
        {"cannot read \"http://h/a b?se=00:00:00 x\": 403", "cannot read \"http://h/a b\": 403"},
        {"'http://h/a?it's=x': not http://[::1]:80/b?x, or",
         "'http://h/a': not http://[::1]:80/b, or"},
        {"\"http://h/a\"b?x\"", "\"http://h/a\"b\""},
        {"http://h/a?x at index 3", "http://h/a at index 3"},
        {"/data/zip::ftp://me:pw@h/a", "/data/zip::ftp://h/a"},
        {"\"https://me:passw...\" is too long", "\"https://\" is too long"},
        {"s3://bucket/what?.jpg"},
        {"/data/me:pw@a.jpg?sig=1"},
        {"abfs://container@account/a"},
        {"mem://a:b"},
        {"http://host:80: did you mean 'a'?"},
        {"\"http://h/a\" or \"b?c\""},
        {"http://host:{80,81}/a\n  in node 'b?c'"},
    };
    char shown[PATH_MAX];

    for (size_t i = 0; i < STK_COUNT(cases); i++)
        assert_string_equal(stk_without_secrets(cases[i][0], shown),
                            cases[i][1] ? cases[i][1] : cases[i][0]);
}

TEST(a_text_that_is_cut_anywhere_has_no_secret)
{
    static const char text[] = "from \"https://me:ZZ/ZZ@h/a b?X=ZZ&y=ZZ\" to http://me:ZZ@h:1/?ZZ.";

    for (int length = 0; length < (int)sizeof text; length++) {
        stk_fail(STK_ERROR_IO, "%.*s", length, text);
        stk_error_set_sample(STK_ERROR_IO, 0, 0, text + 6);
        assert_null(strchr(stk_last_error(), 'Z'));
    }
}

TEST(any_text_is_hidden_within_its_bounds)
{
    static const char *const pieces[] = {"://", "http", "s3", ":", "@", "/", "?",   "\"",
                                         "'",   " ",    "\n", "1", "a", "&", "sig="};

    for (uint64_t trial = 0; trial < 3000; trial++) {
        stk_random random = test_random(trial);
        char text[128] = "", *end = text, identity[PATH_MAX];
        for (int64_t i = random_between(&random, 0, 20); i > 0; i--)
            end = stpcpy(end, pieces[random_between(&random, 0, STK_COUNT(pieces) - 1)]);
        const size_t length = (size_t)(end - text);
        const guarded memory = guarded_alloc(length + 1, trial % 2);
        assert_true(strlen(stk_address_identity(text, identity)) <= length);
        stk_hide_secrets(memcpy(memory.data, text, length + 1));
        assert_memory_equal(memory.data, text, strcspn(text, ":"));
        guarded_free(memory);
    }
}

TEST(an_identity_outlasts_a_new_signature)
{
    static const char *const cases[][2] = {
        {"https://me:pw@h/a?X-Amz-Date=1&id=7&X-Amz-Signature=2&v=3", "https://h/a?id=7&v=3"},
        {"https://h/a?sv=1&se=2&sig=3", "https://h/a"},
        {"s3://bucket/a?sig=3", "s3://bucket/a?sig=3"},
        {"a?sig=3", "a?sig=3"},
    };
    char identity[PATH_MAX];

    for (size_t i = 0; i < STK_COUNT(cases); i++)
        assert_string_equal(stk_address_identity(cases[i][0], identity), cases[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(secrets_go_and_the_rest_of_a_text_stays),
        cmocka_unit_test(a_text_that_is_cut_anywhere_has_no_secret),
        cmocka_unit_test(any_text_is_hidden_within_its_bounds),
        cmocka_unit_test(an_identity_outlasts_a_new_signature),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
