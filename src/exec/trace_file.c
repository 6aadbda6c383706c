/* STOKER_TRACE: a pipeline's timeline, from its build to its stop. */
#include "base/address.h"
#include "base/compose.h"
#include "base/env.h"
#include "base/error.h"
#include "exec/profile.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct stk_trace_file {
    char *path;
    FILE *out; /* open from the start, so that a bad path fails the build */
    stk_profile *profile;
};

/* "%p" stands for the process. Its later pipelines get a number before the extension. */
static stk_status write_path(FILE *out, const void *context)
{
    static atomic_int traces;
    const int number = traces++;
    const char *at = context, *dot = strrchr(at, '.');
    const char *extension = dot && !strchr(dot, '/') ? dot : at + strlen(at);

    for (; at < extension; at++) {
        if (at[0] == '%' && at[1] == 'p') {
            fprintf(out, "%d", getpid());
            at++;
        } else {
            fputc(*at, out);
        }
    }
    if (number > 0)
        fprintf(out, ".%d", number);
    fputs(extension, out);
    return STK_OK;
}

stk_status stk_begin_trace_file(stk_executor *executor)
{
    const char *pattern = stk_env_text("STOKER_TRACE");

    if (!pattern)
        return STK_OK;
    STK_TRY(stk_error_prefix(stk_refuse_address(pattern), "STOKER_TRACE: "));
    STK_TRY(STK_NEW(executor->trace_file, 1));
    struct stk_trace_file *file = executor->trace_file;
    STK_TRY(stk_compose(write_path, pattern, &file->path));
    file->out = fopen(file->path, "we");
    if (!file->out)
        return stk_fail_errno("STOKER_TRACE: cannot write '%s'", file->path);
    return stk_executor_profile(executor, &file->profile);
}

static stk_status write_and_close(const struct stk_trace_file *file)
{
    stk_status status = STK_OK;

    if (file->profile) {
        stk_profile_stop(file->profile);
        status = stk_write_trace(file->out, file->profile);
    }
    STK_TRY(stk_finish_file(file->out, file->path));
    return status;
}

/* Stopping a pipeline must not fail over this. */
void stk_end_trace_file(stk_executor *executor)
{
    const stk_options *options = &executor->plan->options;
    const struct stk_trace_file *file = executor->trace_file;

    if (!file)
        return;
    if (file->out && stk_error_prefix(write_and_close(file), "STOKER_TRACE: ") != STK_OK &&
        options->warn)
        stk_send_warning(options, stk_last_error_info());
    stk_profile_destroy(file->profile);
    stk_free(file->path);
    stk_free(file);
    executor->trace_file = NULL;
}
