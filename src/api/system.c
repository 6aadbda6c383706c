/* What this build finds on this machine. */
#include "base/arith.h"
#include "base/sized.h"
#include "device/driver.h"
#include "os/cpu_share.h"
#include "os/simd.h"
#include "storage/cache.h"

#include <stoker/stoker.h>
#include <string.h>

static stk_status count_gpus(stk_system_info *info)
{
    const stk_driver *driver = NULL;

    STK_TRY(stk_load_driver(&driver));
    STK_TRY(stk_check_driver(driver, "cuDriverGetVersion",
                             driver->cuDriverGetVersion(&info->driver_version)));
    return stk_check_driver(driver, "cuDeviceGetCount", driver->cuDeviceGetCount(&info->gpus));
}

stk_status stk_describe_system(stk_system_info *info)
{
    static _Thread_local stk_cache_settings cache;
    const stk_cpu_limits cpus = stk_read_cpu_limits();
    stk_system_info full = {.simd = STK_BY_SIMD(stk_simd_level(), "AVX2", "NEON", "none"),
                            .cores = STK_MAX(CPU_COUNT(&cpus.allowed), 1),
                            .threads = stk_thread_share(&cpus),
                            .nvcc =
                                strcmp(STK_NVCC_VERSION, "none") != 0 ? STK_NVCC_VERSION : NULL};
    stk_device_mode mode = STK_REAL_GPU;

    STK_TRY(STK_CHECK_SIZE(stk_system_info, info));
    STK_TRY(stk_read_device_mode(&mode));
    STK_TRY(stk_cache_read_settings(&(stk_options){0}, &cache));
    full.cache = cache.budget ? cache.folder : NULL;
    full.cache_bytes = cache.budget;
    full.simulated = mode == STK_SIMULATED_GPU;
    if (mode == STK_NO_GPU)
        full.why_no_gpu = "STOKER_DEVICE is cpu";
    else if (count_gpus(&full) != STK_OK)
        full.why_no_gpu = stk_last_error();
    stk_narrow(info, &full);
    return STK_OK;
}
