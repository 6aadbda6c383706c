#include "os/simd.h"

#include "base/env.h"

#include <pthread.h>
#include <strings.h>
#include <sys/auxv.h>

static stk_simd level;

static void detect_simd(void)
{
    const char *setting = stk_env_text("STOKER_SIMD");
    if (setting && strcasecmp(setting, "none") == 0)
        return;
#if defined(STK_BUILDS_AVX2)
    /* No processor has these four and lacks F16C or MOVBE, which not all compilers can ask about.
     */
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2"))
        level = STK_SIMD_AVX2;
#elif defined(STK_BUILDS_NEON)
    if (getauxval(AT_HWCAP) & HWCAP_CRC32)
        level = STK_SIMD_NEON;
#endif
}

stk_simd stk_simd_level(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, detect_simd);
    return level;
}
