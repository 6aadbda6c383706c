/* STOKER_SIM_KERNELS=ptx. The interpreter is opened when it is first asked for, and stays open. */
#include "base/env.h"
#include "base/error.h"
#include "base/random.h"
#include "device/sim/internal.h"
#include "os/library.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

/* Under the simulator's lock. */
static const stk_ptx_tool *tool;
static bool wanted;
static char profile[PATH_MAX];

static stk_status open_tool(const stk_ptx_tool **opened)
{
    void *library = stk_open_sibling_library(STK_PTX_LIBRARY);

    if (!library && !(library = dlopen(STK_PTX_LIBRARY, RTLD_NOW)))
        return stk_fail(STK_ERROR_DEVICE,
                        "STOKER_SIM_KERNELS=ptx needs the PTX interpreter, which only a build from "
                        "source with nvcc has: %s",
                        dlerror());
    *opened = dlsym(library, STK_PTX_SYMBOL);
    if (!*opened || (*opened)->version != STK_PTX_VERSION)
        return stk_fail(STK_ERROR_DEVICE, STK_PTX_LIBRARY " is of another version of Stoker");
    return STK_OK;
}

stk_status sim_configure_kernels(void)
{
    const char *mode = stk_env_secure_text("STOKER_SIM_KERNELS");
    const char *path = stk_env_secure_text("STOKER_SIM_PROFILE");
    const bool is_ptx = mode && !strcmp(mode, "ptx");
    const stk_ptx_tool *opened = NULL;

    if (mode && !is_ptx && strcmp(mode, "c") != 0)
        return stk_fail(STK_ERROR_ARGUMENT, "STOKER_SIM_KERNELS must be c or ptx, not '%s'", mode);
    if (path && !is_ptx)
        return stk_fail(STK_ERROR_ARGUMENT, "STOKER_SIM_PROFILE needs STOKER_SIM_KERNELS=ptx");
    if (path && strlen(path) >= sizeof profile)
        return stk_fail(STK_ERROR_ARGUMENT, "STOKER_SIM_PROFILE is too long for a path");
    if (is_ptx)
        STK_TRY(open_tool(&opened));
    pthread_mutex_lock(&sim.lock);
    wanted = is_ptx;
    if (!tool && opened)
        tool = opened;
    snprintf(profile, sizeof profile, "%s", path ? path : "");
    pthread_mutex_unlock(&sim.lock);
    return STK_OK;
}

cu_result sim_load_ptx(const stk_kernel *kernel, ptx_program **program)
{
    char message[STK_PTX_MESSAGE_SIZE];

    if (!wanted || (*program = tool->load(kernel, *profile ? profile : NULL, message)))
        return 0;
    sim_report_hazard(sim_current_device(), "%s", message);
    return STK_CU_INVALID_VALUE;
}

void sim_unload_ptx(ptx_program *program)
{
    if (program)
        tool->unload(program);
}

bool sim_run_ptx(const sim_operation *operation, char message[STK_PTX_MESSAGE_SIZE])
{
    const stk_ptx_launch launch = {.records = operation->from,
                                   .columns = operation->columns,
                                   .rows = operation->rows,
                                   .permute = stk_permute,
                                   .key = operation->clock.ticks[operation->stream],
                                   .map = sim_map_for_ptx};

    return tool->run(operation->program, &launch, message);
}
