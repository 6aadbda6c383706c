/* Comparing a kernel with its portable twin shows nothing unless another kernel was chosen. */
#include "testing.h"

#include "kernels/jpeg/pixels.h"
#include "kernels/resample/loops.h"

#if defined(__aarch64__)
#define LEVEL STK_SIMD_NEON
#define NATIVE(name) name##_neon
#elif defined(__x86_64__)
#define LEVEL STK_SIMD_AVX2
#define NATIVE(name) name##_avx2
#endif

TEST(the_kernels_are_those_of_this_processor)
{
    const stk_simd level = stk_simd_level();

    if (level == STK_SIMD_NONE)
        skip();
#if defined(LEVEL)
    assert_int_equal(level, LEVEL);
    assert_int_equal(STK_BY_SIMD(level, STK_SIMD_AVX2, STK_SIMD_NEON, STK_SIMD_NONE), LEVEL);
    assert_ptr_equal(stk_jpeg_kernels_for(level), &NATIVE(stk_jpeg_kernels));
    assert_ptr_equal(stk_resample_loops_for(level), &NATIVE(stk_resample_loops));
#endif
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_kernels_are_those_of_this_processor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
