/* What went wrong in an iteration, kept so that the number of threads does not matter. */
#include "base/error.h"
#include "exec/internal.h"

#include <stdlib.h>

stk_failure stk_save_failure(stk_status status, int unit, int item)
{
    return (stk_failure){status == STK_OK ? NULL : stk_error_save(status), unit, item, 0};
}

static int compare(const void *one, const void *other)
{
    const stk_failure *a = one, *b = other;

    if (a->unit != b->unit)
        return a->unit - b->unit;
    return a->item != b->item ? a->item - b->item : a->attempt - b->attempt;
}

stk_status stk_add_failure(stk_failure_list *list, stk_failure failure)
{
    if (STK_RESERVE(list->at, list->capacity, list->count + 1) != STK_OK) {
        stk_error_free(failure.error);
        return STK_ERROR_MEMORY;
    }
    list->at[list->count++] = failure;
    return STK_OK;
}

void stk_keep_failure(stk_failures *failures, stk_failure failure)
{
    if (!failures->first.error || compare(&failure, &failures->first) < 0) {
        const stk_failure later = failures->first;
        failures->first = failure;
        failure = later;
    }
    if (stk_is_bad_sample(failure.error))
        stk_add_failure(&failures->others, failure); /* If that fails, a second run meets it. */
    else
        stk_error_free(failure.error);
}

static void sort_list(stk_failure_list *list)
{
    if (list->count > 0)
        qsort(list->at, list->count, sizeof *list->at, compare);
}

void stk_sort_failures(stk_failures *failures)
{
    sort_list(&failures->others);
    sort_list(&failures->replaced);
}

void stk_free_failure_list(const stk_failure_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        stk_error_free(list->at[i].error);
    stk_free(list->at);
}

void stk_free_failures(const stk_failures *failures)
{
    stk_error_free(failures->first.error);
    stk_free_failure_list(&failures->others);
    stk_free_failure_list(&failures->replaced);
}
