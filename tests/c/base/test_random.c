#include "testing.h"

#include "base/random.h"

/* The vectors published with Random123. */
TEST(philox_gives_the_known_answers)
{
    uint32_t words[4];

    stk_philox(0, 0, 0, words);
    assert_memory_equal(words, ((uint32_t[]){0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}), 16);
    stk_philox(UINT64_MAX, UINT64_MAX, UINT64_MAX, words);
    assert_memory_equal(words, ((uint32_t[]){0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}), 16);
}

TEST(a_permutation_takes_each_place_once)
{
    for (uint64_t count = 1; count < 300; count += 7) {
        bool seen[300] = {false};
        for (uint64_t place = 0; place < count; place++) {
            const uint64_t target = stk_permute(count, count, place);
            assert_true(target < count && !seen[target]);
            seen[target] = true;
        }
    }
}

TEST(all_orders_of_a_small_set_are_equally_likely)
{
    enum { EXPECTED = 200, ORDERS = 24 };
    int counts[256] = {0};
    double chi_square = 0;
    int orders = 0;

    for (uint64_t trial = 0; trial < (uint64_t)EXPECTED * ORDERS; trial++) {
        uint64_t order = 0;
        for (uint64_t place = 0; place < 4; place++)
            order = order * 4 + stk_permute(stk_derive_key(1, trial), 4, place);
        counts[order]++;
    }
    for (int order = 0; order < 256; order++) {
        const double excess = counts[order] ? counts[order] - EXPECTED : 0;
        orders += counts[order] > 0;
        chi_square += excess * excess / EXPECTED;
    }
    assert_int_equal(orders, ORDERS);
    assert_true(chi_square < 49.7); /* p = 0.001 at 23 degrees of freedom */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(philox_gives_the_known_answers),
        cmocka_unit_test(a_permutation_takes_each_place_once),
        cmocka_unit_test(all_orders_of_a_small_set_are_equally_likely),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
