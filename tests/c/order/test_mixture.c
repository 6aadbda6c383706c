#include "testing.h"

#include "base/alloc.h"
#include "order/mixture.h"

#include <stdlib.h>

enum { MOST_SOURCES = 12, TURNS = 3000 };

/* Weights of very different sizes, some of them zero, with a period that is short or very long. */
static stk_mixture *random_mixture(stk_random *random)
{
    const int count = (int)random_between(random, 1, MOST_SOURCES);
    const int64_t scale = random_between(random, 0, 1) ? 1 : INT64_C(1) << 30;
    int64_t weights[MOST_SOURCES];
    stk_mixture *mixture = NULL;

    for (int i = 0; i < count; i++) {
        const int64_t most = scale << random_between(random, 0, 6);
        weights[i] =
            i > 0 && random_between(random, 0, 9) == 0 ? 0 : random_between(random, scale, most);
    }
    assert_ok(stk_mixture_create(weights, count, &mixture));
    return mixture;
}

TEST(every_count_is_the_share_rounded_up_or_down)
{
    for (uint64_t trial = 0; trial < 200; trial++) {
        stk_random random = test_random(trial);
        stk_mixture *mixture = random_mixture(&random);
        stk_mixture_cursor *cursor = NULL;
        int64_t counts[MOST_SOURCES] = {0};
        assert_ok(stk_cursor_create(mixture, &cursor));
        for (int64_t turn = 0; turn < TURNS; turn++) {
            const stk_turn next = stk_turn_at(cursor, turn);
            assert_int_equal(next.count, counts[next.source]++);
            for (int i = 0; i < mixture->count; i++)
                assert_true(llabs(counts[i] * mixture->period - (turn + 1) * mixture->weights[i]) <
                            mixture->period);
        }
        stk_free(cursor);
        stk_free(mixture);
    }
}

TEST(a_jump_to_any_turn_finds_what_a_walk_does)
{
    for (uint64_t trial = 0; trial < 200; trial++) {
        stk_random random = test_random(trial);
        stk_mixture *mixture = random_mixture(&random);
        const int64_t first = trial % 2 ? 0 : random_between(&random, 0, INT64_C(1) << 60);
        stk_mixture_cursor *cursor = NULL;
        stk_turn walked[TURNS];
        assert_ok(stk_cursor_create(mixture, &cursor));
        for (int i = 0; i < TURNS; i++)
            walked[i] = stk_turn_at(cursor, first + i);
        for (int jump = 0; jump < 40; jump++) {
            const int64_t i = random_between(&random, 0, TURNS - 1);
            const stk_turn found = stk_turn_at(cursor, first + i);
            assert_true(found.source == walked[i].source && found.count == walked[i].count);
            assert_int_equal(stk_find_turn(cursor, found), first + i);
        }
        stk_free(cursor);
        stk_free(mixture);
    }
}

TEST(useless_weights_are_refused)
{
    stk_mixture *mixture = NULL;

    assert_fails(stk_mixture_create((int64_t[]){0, 0}, 2, &mixture), STK_ERROR_ARGUMENT, "zero");
    assert_fails(stk_mixture_create((int64_t[]){INT64_MAX, 2}, 2, &mixture), STK_ERROR_ARGUMENT,
                 "too large");
    assert_fails(stk_mixture_create((int64_t[]){INT64_C(1) << 40, 1}, 2, &mixture),
                 STK_ERROR_ARGUMENT, "less than one part");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_count_is_the_share_rounded_up_or_down),
        cmocka_unit_test(a_jump_to_any_turn_finds_what_a_walk_does),
        cmocka_unit_test(useless_weights_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
