/* What went wrong in an iteration, kept so that the number of threads does not matter. */
#include "base/shortage.h"
#include "exec/internal.h"

#include <stdlib.h>

stk_failure stk_failure_at(stk_status status, int unit, int item)
{
    stk_failure failure = {.status = status, .unit = unit, .item = item};

    if (status != STK_OK && !(failure.message = stk_strdup(stk_last_error())))
        failure.status = STK_ERROR_MEMORY;
    return failure;
}

stk_failure stk_take_failure(stk_thread_context *context, const stk_task *task, stk_status status)
{
    stk_failure failure = stk_failure_at(status, task->unit, context->sample);

    failure.loading = context->failed_to_load && !stk_is_shortage(failure.status);
    failure.source = context->failed_source;
    context->failed_to_load = false;
    context->failed_source = NULL;
    return failure;
}

static void free_failure(const stk_failure *failure)
{
    stk_free(failure->message);
    stk_free(failure->source);
}

static int compare(const void *one, const void *other)
{
    const stk_failure *a = one, *b = other;

    return a->unit != b->unit ? a->unit - b->unit : a->item - b->item;
}

void stk_keep_failure(stk_failures *failures, stk_failure failure)
{
    if (failures->first.status == STK_OK || compare(&failure, &failures->first) < 0) {
        const stk_failure later = failures->first;
        failures->first = failure;
        failure = later;
    }
    /* One that finds no room is met again when the iteration is. */
    if (failure.loading &&
        STK_RESERVE(failures->others, failures->capacity, failures->other_count + 1) == STK_OK)
        failures->others[failures->other_count++] = failure;
    else
        free_failure(&failure);
}

void stk_sort_failures(stk_failures *failures)
{
    if (failures->other_count > 0)
        qsort(failures->others, failures->other_count, sizeof *failures->others, compare);
}

void stk_free_failures(const stk_failures *failures)
{
    free_failure(&failures->first);
    for (size_t i = 0; i < failures->other_count; i++)
        free_failure(&failures->others[i]);
    stk_free(failures->others);
}
