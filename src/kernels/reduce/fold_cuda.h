/* Folds on the GPU. Of a group that is cut into n parts, part p has members p, p + n and so on, and
 * one thread folds it. The parts' totals are merged in a set order by later launches, with no
 * atomics, so a result is the same in every run. */
#ifndef STK_KERNELS_REDUCE_FOLD_CUDA_H
#define STK_KERNELS_REDUCE_FOLD_CUDA_H

#include "kernels/reduce/fold.h"

#include <stoker/kernel.h>

enum { STK_FOLD_THREADS = 128, STK_PART_SIZE = 64 };

typedef struct stk_centres {
    stk_address data; /* 0 if they are zeros */
    stk_type type;
    bool per_group; /* or else there is one for all */
} stk_centres;

/* Totals of 8 bytes: a row for each part, with a column for each group. */
typedef struct stk_partials {
    stk_address data;
    int64_t parts, groups;
    stk_fold_kind kind;
    stk_type type; /* float64, int64 or uint64 */
} stk_partials;

typedef struct stk_fold_job {
    stk_partials out;
    stk_address in;
    stk_type type;
    stk_centres centres;
    stk_grouping grouping;
} stk_fold_job;

/* Of a total in float64, the result is total / divisor. Then, as the flags say, it becomes
 * sqrt(result + epsilon), and scale / result. An integer type drops its fraction. */
typedef struct stk_finish_job {
    stk_partials in;
    stk_address out;
    stk_type type;
    bool takes_root, inverts;
    double divisor, epsilon, scale;
} stk_finish_job;

/* A thread for each part of each group, of a tensor that is one block or several. */
extern const stk_kernel stk_kernel_fold_block, stk_kernel_fold_blocks;
/* A thread for four of them, in a single block of fewer than 2^30 bytes. The parts are a multiple
 * of four, and have at most STK_PART_SIZE members. */
extern const stk_kernel stk_kernel_fold_bytes;
/* A thread for each group. */
extern const stk_kernel stk_kernel_finish_fold;

#endif
