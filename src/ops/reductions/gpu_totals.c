#include "ops/reductions/gpu_totals.h"

#include "base/arith.h"
#include "tensor/type.h"

#include <math.h>

enum { TOTAL_SIZE = 8, WORD = 4, LEAST_FOR_WORDS = 64, MOST_FOR_WORDS = 1 << 30 };

int64_t stk_count_fold_parts(const stk_grouping *grouping)
{
    if (grouping->blocks == 0)
        return 0;
    if (grouping->group_size < LEAST_FOR_WORDS)
        return 1;
    return WORD * stk_ceil_div(grouping->group_size, (int64_t)WORD * STK_PART_SIZE);
}

static stk_type total_type(stk_fold_kind kind, stk_type type)
{
    if (kind == STK_FOLD_SUM || kind == STK_FOLD_SQUARES || stk_type_is_float(type))
        return STK_FLOAT64;
    return stk_type_is_signed_integer(type) ? STK_INT64 : STK_UINT64;
}

static size_t bytes_of(int64_t parts, int64_t groups)
{
    return (size_t)parts * (size_t)groups * TOTAL_SIZE;
}

stk_gpu_fold stk_begin_gpu_fold(stk_workspace *ws, stk_fold_kind kind, stk_type type,
                                int64_t groups, int64_t parts)
{
    const stk_address room = stk_device_scratch(ws, bytes_of(parts, groups));

    return (stk_gpu_fold){.type = type,
                          .partials = {room, 0, groups, kind, total_type(kind, type)}};
}

static stk_status enqueue_fold(stk_workspace *ws, const stk_fold_job *job)
{
    const stk_grouping *grouping = &job->grouping;
    const int64_t totals = job->out.parts * job->out.groups;

    if (job->type == STK_UINT8 && grouping->blocks == 1 && job->out.parts % WORD == 0 &&
        grouping->groups * grouping->group_size < MOST_FOR_WORDS)
        return stk_enqueue(ws, &stk_kernel_fold_bytes,
                           stk_ceil_div(totals / WORD, STK_FOLD_THREADS), job);
    return stk_enqueue(ws, grouping->blocks == 1 ? &stk_kernel_fold_block : &stk_kernel_fold_blocks,
                       stk_ceil_div(totals, STK_FOLD_THREADS), job);
}

stk_status stk_gpu_fold_in(stk_workspace *ws, stk_gpu_fold *fold, const stk_grouping *grouping,
                           stk_address elements)
{
    stk_fold_job job = {fold->partials, elements, fold->type, fold->centres, *grouping};

    job.out.data += bytes_of(fold->partials.parts, grouping->groups);
    job.out.parts = stk_count_fold_parts(grouping);
    fold->partials.parts += job.out.parts;
    return enqueue_fold(ws, &job);
}

/* Leaves the root of the number of parts, so that no thread has a long way to go. */
static stk_status merge_parts(stk_workspace *ws, stk_partials *partials)
{
    const int64_t parts = partials->parts, groups = partials->groups;
    const stk_tensor table = {.ndim = 2, .shape = {parts, groups}};
    stk_fold_job job = {
        .in = partials->data, .type = partials->type, .grouping = stk_group_along(&table, 1)};

    partials->parts = (int64_t)sqrt((double)parts);
    partials->data = stk_device_scratch(ws, bytes_of(partials->parts, groups));
    job.out = *partials;
    return enqueue_fold(ws, &job);
}

stk_status stk_finish_gpu_fold(stk_workspace *ws, const stk_gpu_fold *fold, stk_finish_job results)
{
    results.in = fold->partials;
    if (results.in.kind == STK_FOLD_SQUARES)
        results.in.kind = STK_FOLD_SUM;
    stk_barrier(ws);
    if (results.in.parts > STK_PART_SIZE)
        STK_TRY(merge_parts(ws, &results.in));
    stk_barrier(ws);
    STK_TRY(stk_enqueue(ws, &stk_kernel_finish_fold,
                        stk_ceil_div(results.in.groups, STK_FOLD_THREADS), &results));
    stk_barrier(ws);
    return STK_OK;
}
