/* Folding each group of a tensor's elements into one total. */
#ifndef STK_KERNELS_REDUCE_FOLD_H
#define STK_KERNELS_REDUCE_FOLD_H

#include "kernels/reduce/grouping.h"
#include "os/simd.h"

typedef enum stk_fold_kind {
    STK_FOLD_MIN, /* these two skip NaNs */
    STK_FOLD_MAX,
    STK_FOLD_SUM,         /* in double precision, which is exact for integers of up to 16 bits */
    STK_FOLD_SQUARES,     /* the same, of the squared distances from each group's centre */
    STK_FOLD_INTEGER_SUM, /* modulo 2^64 */
    STK_FOLD_KINDS,
} stk_fold_kind;

typedef struct stk_fold {
    stk_fold_kind kind;
    stk_type type;         /* of the elements: one that stk_fold_input_type() gives */
    void *totals;          /* one for each group */
    const double *centres; /* the same; only for STK_FOLD_SQUARES */
} stk_fold;

/* What elements of `type` have to be converted to. */
stk_type stk_fold_input_type(stk_fold_kind kind, stk_type type);
stk_type stk_fold_total_type(const stk_fold *fold);

/* Sets the totals to those of no elements. Any number of tensors may then be folded in. */
void stk_fold_start(const stk_fold *fold, int64_t groups);
void stk_fold_in_with(stk_simd level, const stk_fold *fold, const stk_grouping *grouping,
                      const void *elements);

static inline void stk_fold_in(const stk_fold *fold, const stk_grouping *grouping,
                               const void *elements)
{
    stk_fold_in_with(stk_simd_level(), fold, grouping, elements);
}

#endif
