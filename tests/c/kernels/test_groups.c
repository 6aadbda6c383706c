/* The kernels that work on groups of elements, against one element at a time. */
#include "testing.h"

#include "base/arith.h"
#include "kernels/convert/convert.h"
#include "kernels/normalize/standardize.h"
#include "kernels/reduce/fold.h"
#include "tensor/type.h"

#include <math.h>
#include <stdlib.h>

enum { TRIALS = 600, MOST_ELEMENTS = 20000 };

typedef struct {
    stk_random random;
    stk_tensor tensor;
    unsigned axes;
    stk_grouping grouping;
    int64_t volume;
    guarded elements;
    double *values, *centres;
} trial;

static double *random_numbers(stk_random *random, int64_t count)
{
    double *numbers = calloc((size_t)count + 1, sizeof *numbers);

    assert_non_null(numbers);
    for (int64_t i = 0; i < count; i++)
        numbers[i] = 400 * stk_random_uniform(random) - 100;
    return numbers;
}

static guarded guarded_elements(trial *t, stk_type type, int64_t count)
{
    return guarded_alloc((size_t)count * stk_type_size(type), random_between(&t->random, 0, 1));
}

static trial begin_trial(int number, stk_type type)
{
    trial t = {.random = test_random((uint64_t)number), .tensor.type = type};

    t.tensor.ndim = (int)random_between(&t.random, 0, STK_MAX_RANK);
    t.volume = 1;
    for (int axis = t.tensor.ndim - 1; axis >= 0; axis--) {
        const int64_t longest = random_between(&t.random, 0, 2) ? 3 : 1000;
        t.tensor.shape[axis] =
            random_between(&t.random, 1, STK_MIN(longest, MOST_ELEMENTS / t.volume));
        t.volume *= t.tensor.shape[axis];
    }
    t.axes = (unsigned)random_between(&t.random, 0, (1 << t.tensor.ndim) - 1);
    t.grouping = stk_group_along(&t.tensor, t.axes);
    t.centres = random_numbers(&t.random, t.grouping.groups);
    t.values = random_numbers(&t.random, t.volume);
    t.elements = guarded_elements(&t, type, t.volume);
    stk_convert(t.elements.data, type, t.values, STK_FLOAT64, t.volume);
    stk_convert(t.values, STK_FLOAT64, t.elements.data, type, t.volume);
    return t;
}

static void end_trial(const trial *t)
{
    guarded_free(t->elements);
    free(t->values);
    free(t->centres);
}

static int64_t group_of(const trial *t, int64_t element)
{
    int64_t group = 0, step = 1;

    for (int axis = t->tensor.ndim - 1; axis >= 0; element /= t->tensor.shape[axis--]) {
        if (t->axes >> axis & 1)
            continue;
        group += element % t->tensor.shape[axis] * step;
        step *= t->tensor.shape[axis];
    }
    return group;
}

static double number_at(guarded memory, stk_type type, int64_t index)
{
    double number = 0;

    stk_convert(&number, STK_FLOAT64, (char *)memory.data + (size_t)index * stk_type_size(type),
                type, 1);
    return number;
}

static guarded fold_with(stk_simd level, trial *t, stk_fold fold)
{
    const guarded totals = guarded_elements(t, stk_fold_total_type(&fold), t->grouping.groups);

    fold.totals = totals.data;
    stk_fold_start(&fold, t->grouping.groups);
    stk_fold_in_with(level, &fold, &t->grouping, t->elements.data);
    return totals;
}

static void check_totals(trial *t, const stk_fold *fold, guarded totals)
{
    double *expected = random_numbers(&t->random, t->grouping.groups);

    for (int64_t i = 0; i < t->grouping.groups; i++)
        expected[i] = fold->kind == STK_FOLD_MIN || fold->kind == STK_FOLD_MAX ? NAN : 0;
    for (int64_t i = 0; i < t->volume; i++) {
        const int64_t group = group_of(t, i);
        const double x = t->values[i], total = expected[group];
        expected[group] = fold->kind == STK_FOLD_MIN       ? fmin(total, x)
                          : fold->kind == STK_FOLD_MAX     ? fmax(total, x)
                          : fold->kind == STK_FOLD_SQUARES ? total + pow(x - t->centres[group], 2)
                                                           : total + x;
    }
    for (int64_t i = 0; i < t->grouping.groups; i++)
        assert_true(fabs(number_at(totals, stk_fold_total_type(fold), i) - expected[i]) <=
                    1e-11 * (1 + fabs(expected[i])));
    free(expected);
}

TEST(folds_are_right_and_the_same_at_every_level)
{
    for (int number = 0; number < TRIALS; number++) {
        const stk_fold_kind kind = (stk_fold_kind)(number % STK_FOLD_KINDS);
        const stk_type type = stk_fold_input_type(kind, (stk_type)(number % STK_TYPE_COUNT));
        trial t = begin_trial(number, type);
        const stk_fold fold = {kind, type, NULL, kind == STK_FOLD_SQUARES ? t.centres : NULL};
        const guarded portable = fold_with(STK_SIMD_NONE, &t, fold);
        const guarded best = fold_with(stk_simd_level(), &t, fold);

        check_totals(&t, &fold, portable);
        assert_memory_equal(portable.data, best.data,
                            (size_t)t.grouping.groups * stk_type_size(stk_fold_total_type(&fold)));
        guarded_free(portable);
        guarded_free(best);
        end_trial(&t);
    }
}

TEST(standardizing_follows_the_formula)
{
    static const stk_type results[] = {STK_FLOAT32, STK_FLOAT64, STK_INT16, STK_INT64, STK_FLOAT32};

    for (int number = 0; number < TRIALS / 2; number++) {
        trial t = begin_trial(number, (stk_type)(number % STK_TYPE_COUNT));
        const stk_type type = results[(size_t)number % STK_COUNT(results)];
        double *factors = random_numbers(&t.random, t.grouping.groups);
        const guarded out = guarded_elements(&t, type, t.volume);
        const stk_standardization job = {t.tensor.type, type, t.centres, factors, 7};

        for (int64_t i = 0; i < t.grouping.groups; i++)
            factors[i] /= 100;
        stk_standardize(&job, &t.grouping, out.data, t.elements.data);
        for (int64_t i = 0; i < t.volume; i++) {
            const int64_t group = group_of(&t, i);
            const double expected = (t.values[i] - t.centres[group]) * factors[group] + 7;
            assert_true(fabs(number_at(out, type, i) - expected) <
                        1e-3 + 0.5 * stk_type_is_integer(type));
        }
        guarded_free(out);
        free(factors);
        end_trial(&t);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(folds_are_right_and_the_same_at_every_level),
        cmocka_unit_test(standardizing_follows_the_formula),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
