#include "testing.h"

#include "kernels/lookup/lookup.h"

enum { MOST_PIXELS = 300, MOST_CHANNELS = 5 };

static void check_level(stk_simd level)
{
    for (uint64_t trial = 0; trial < 1000; trial++) {
        stk_random random = test_random(trial);
        const int64_t pixels = random_between(&random, 0, MOST_PIXELS);
        const int64_t channels = random_between(&random, 1, MOST_CHANNELS);
        const size_t bytes = (size_t)(pixels * channels);
        const guarded in = guarded_alloc(bytes, trial & 1), out = guarded_alloc(bytes, trial & 2);
        uint8_t *from = in.data, *to = trial & 4 ? in.data : out.data;
        uint8_t expected[MOST_PIXELS * MOST_CHANNELS];
        stk_byte_table tables[MOST_CHANNELS];

        fill_randomly(&random, tables, sizeof tables);
        fill_randomly(&random, from, bytes);
        for (int64_t i = 0; i < pixels * channels; i++)
            expected[i] = tables[i % channels].at[from[i]];
        stk_lookup_with(level, to, from, pixels, channels, tables);
        if (memcmp(to, expected, bytes) != 0)
            fail_msg("trial %d differs", (int)trial);
        guarded_free(in);
        guarded_free(out);
    }
}

TEST(the_portable_kernel_gives_each_entry)
{
    check_level(STK_SIMD_NONE);
}

TEST(the_vector_kernel_gives_each_entry)
{
    if (stk_simd_level() == STK_SIMD_NONE)
        skip();
    check_level(stk_simd_level());
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_portable_kernel_gives_each_entry),
        cmocka_unit_test(the_vector_kernel_gives_each_entry),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
