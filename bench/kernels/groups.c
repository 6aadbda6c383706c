/* Times folding and standardizing a 224x224x3 image that is in cache. Prints the least CPU time
 * over many repeats. */
#include "base/arith.h"
#include "kernels/normalize/standardize.h"
#include "kernels/reduce/fold.h"
#include "timer.h"

#include <stdio.h>

enum { SIDE = 224, VOLUME = SIDE * SIDE * 3, REPEATS = 10 };

static float elements[VOLUME], results[VOLUME];
static double totals[VOLUME], centres[VOLUME];

static double time_fold(stk_simd level, stk_fold_kind kind, stk_type type,
                        const stk_grouping *grouping)
{
    const stk_fold fold = {kind, type, totals, kind == STK_FOLD_SQUARES ? centres : NULL};
    timer t = {0};

    while (keep_timing(&t)) {
        for (int i = 0; i < REPEATS; i++) {
            stk_fold_start(&fold, grouping->groups);
            stk_fold_in_with(level, &fold, grouping, elements);
        }
    }
    return t.least / REPEATS;
}

static double time_standardizing(stk_type type, const stk_grouping *grouping)
{
    const stk_standardization job = {type, STK_FLOAT32, centres, centres, 1};
    timer t = {0};

    while (keep_timing(&t))
        stk_standardize(&job, grouping, results, elements);
    return t.least;
}

int main(void)
{
    static const stk_type types[] = {STK_UINT8, STK_FLOAT32};
    static const stk_fold_kind kinds[] = {STK_FOLD_MIN, STK_FOLD_SUM, STK_FOLD_SQUARES};
    static const struct {
        const char *names;
        unsigned mask;
    } axes[] = {{"HWC", 7}, {"HW", 3}, {"WC", 6}, {"H", 1}, {"C", 4}};
    const stk_tensor image = {.ndim = 3, .shape = {SIDE, SIDE, 3}};

    printf("microseconds, portable and best\n%-12s%18s%18s%18s%13s\n", "", "min", "sum", "squares",
           "standardize");
    for (size_t type = 0; type < STK_COUNT(types); type++) {
        for (size_t i = 0; i < STK_COUNT(axes); i++) {
            const stk_grouping grouping = stk_group_along(&image, axes[i].mask);
            printf("%-8s%-4s", stk_type_name(types[type]), axes[i].names);
            for (size_t kind = 0; kind < STK_COUNT(kinds); kind++)
                printf("%10.1f%8.1f", time_fold(STK_SIMD_NONE, kinds[kind], types[type], &grouping),
                       time_fold(stk_simd_level(), kinds[kind], types[type], &grouping));
            printf("%13.1f\n", time_standardizing(types[type], &grouping));
        }
    }
    return 0;
}
