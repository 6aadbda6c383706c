#include "testing.h"

#include "kernels/checksum/crc32c.h"

/* The examples of RFC 3720, and the usual check value. */
TEST(known_sums_are_right)
{
    uint8_t zeros[32] = {0}, rising[32];

    for (int i = 0; i < 32; i++)
        rising[i] = (uint8_t)i;
    for (int best = 0; best < 2; best++) {
        const stk_simd level = best ? stk_simd_level() : STK_SIMD_NONE;

        assert_int_equal(stk_crc32c_with(level, zeros, 32), 0x8A9136AA);
        assert_int_equal(stk_crc32c_with(level, rising, 32), 0x46DD794E);
        assert_int_equal(stk_crc32c_with(level, (const uint8_t *)"123456789", 9), 0xE3069283);
    }
}

TEST(the_hardware_kernel_equals_the_portable_one)
{
    if (stk_simd_level() == STK_SIMD_NONE)
        skip();
    for (uint64_t trial = 0; trial < 300; trial++) {
        stk_random random = test_random(trial);
        const size_t bytes = (size_t)random_between(&random, 0, trial & 2 ? 40 : 40000);
        const guarded memory = guarded_alloc(bytes, trial & 1);

        fill_randomly(&random, memory.data, bytes);
        assert_int_equal(stk_crc32c(memory.data, bytes),
                         stk_crc32c_with(STK_SIMD_NONE, memory.data, bytes));
        guarded_free(memory);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_sums_are_right),
        cmocka_unit_test(the_hardware_kernel_equals_the_portable_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
