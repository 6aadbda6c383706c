#include "base/cpu.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/auxv.h>
#include <time.h>

static stk_simd level;

static void detect_simd(void)
{
    const char *setting = getenv("STOKER_SIMD");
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

int stk_core_count(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

void stk_pin_thread(int nth)
{
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) != 0)
        return;
    int to_skip = nth % CPU_COUNT(&cores);
    for (int core = 0; core < CPU_SETSIZE; core++)
        if (CPU_ISSET(core, &cores) && to_skip-- != 0)
            CPU_CLR(core, &cores);
    sched_setaffinity(0, sizeof cores, &cores);
}

int64_t stk_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}
