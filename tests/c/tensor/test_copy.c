#include "testing.h"

#include "tensor/copy.h"
#include "tensor/restride.h"
#include "tensor/tensor.h"

#include <stdlib.h>

enum { UNTOUCHED = 0xA5 };

typedef struct {
    stk_tensor view;
    guarded memory;
    size_t bytes;
} placed;

static bool one_in(stk_random *random, uint64_t n)
{
    return stk_random_below(random, n) == 0;
}

static stk_type random_type(stk_random *random)
{
    static const stk_type types[] = {STK_UINT8, STK_UINT8, STK_INT16, STK_FLOAT32, STK_INT64};

    return types[stk_random_below(random, sizeof types / sizeof *types)];
}

/* Mostly a long axis, an axis of three, and perhaps some short ones. */
static stk_tensor random_model(stk_random *random)
{
    stk_tensor model = {.type = random_type(random), .ndim = (int)random_between(random, 1, 4)};

    for (int axis = 0; axis < model.ndim; axis++)
        model.shape[axis] = random_between(random, 1, model.ndim == 2 ? 40 : 4);
    if (one_in(random, 2))
        model.shape[stk_random_below(random, (uint64_t)model.ndim)] = 3;
    model.shape[stk_random_below(random, (uint64_t)model.ndim)] = random_between(random, 1, 150);
    return model;
}

/* Lays the axes out in any order, with some of them reversed and gaps after some. */
static placed place(stk_random *random, const stk_tensor *model, bool in_order)
{
    placed p = {.view = *model, .bytes = stk_type_size(model->type)};
    int order[STK_MAX_RANK] = {0};
    int64_t stride = (int64_t)p.bytes;

    for (int i = 0; i < model->ndim; i++) {
        const int other = in_order ? i : (int)random_between(random, 0, i);

        order[i] = order[other];
        order[other] = i;
    }
    for (int i = model->ndim - 1; i >= 0; i--) {
        p.view.strides[order[i]] = stride;
        p.bytes += (size_t)((model->shape[order[i]] - 1) * stride);
        stride *= model->shape[order[i]] + one_in(random, 6);
    }
    p.memory = guarded_alloc(p.bytes, one_in(random, 2));
    p.view.data = p.memory.data;
    for (int axis = 0; axis < model->ndim; axis++)
        if (one_in(random, in_order ? 12 : 3))
            stk_tensor_reverse(&p.view, axis);
    return p;
}

/* Where byte number `index` of the tensor's dense form lies. */
static char *byte_of(const stk_tensor *tensor, size_t index)
{
    const size_t size = stk_type_size(tensor->type);
    char *at = (char *)tensor->data + index % size;
    int64_t element = (int64_t)(index / size);

    for (int axis = tensor->ndim - 1; axis >= 0; axis--) {
        at += element % tensor->shape[axis] * tensor->strides[axis];
        element /= tensor->shape[axis];
    }
    return at;
}

static void check_level(stk_simd level)
{
    for (uint64_t trial = 0; trial < 6000; trial++) {
        stk_random random = test_random(trial);
        const stk_tensor model = random_model(&random);
        placed from = place(&random, &model, false);
        const placed to = place(&random, &model, !one_in(&random, 8));
        char *expected = malloc(to.bytes);

        assert_non_null(expected);
        if (one_in(&random, 6))
            from.view.strides[stk_random_below(&random, (uint64_t)model.ndim)] = 0;
        fill_randomly(&random, from.memory.data, from.bytes);
        memset(to.memory.data, UNTOUCHED, to.bytes);
        memset(expected, UNTOUCHED, to.bytes);
        for (size_t i = 0; i < stk_tensor_bytes(&model); i++)
            expected[byte_of(&to.view, i) - (char *)to.memory.data] = *byte_of(&from.view, i);
        stk_tensor_copy_with(level, &to.view, &from.view);
        if (memcmp(to.memory.data, expected, to.bytes) != 0)
            fail_msg("trial %d differs", (int)trial);
        free(expected);
        guarded_free(from.memory);
        guarded_free(to.memory);
    }
}

TEST(the_portable_copy_moves_each_element_and_nothing_else)
{
    check_level(STK_SIMD_NONE);
}

TEST(the_vector_copy_does_the_same)
{
    if (stk_simd_level() == STK_SIMD_NONE)
        skip();
    check_level(stk_simd_level());
}

/* Splits the bytes of `base` into a random type and three random extents. */
static stk_tensor random_reshaping(stk_random *random, const stk_tensor *base)
{
    stk_tensor view = {.type = random_type(random), .ndim = 3};

    if (stk_tensor_bytes(base) % stk_type_size(view.type))
        view.type = base->type;
    view.shape[0] = (int64_t)(stk_tensor_bytes(base) / stk_type_size(view.type));
    for (int axis = 1; axis < view.ndim; axis++) {
        view.shape[axis] = random_between(random, 1, 6);
        while (view.shape[0] % view.shape[axis])
            view.shape[axis]--;
        view.shape[0] /= view.shape[axis];
    }
    return view;
}

TEST(a_reshaped_view_visits_the_same_bytes_and_is_aligned)
{
    int strided_views = 0;

    for (uint64_t trial = 0; trial < 2000; trial++) {
        stk_random random = test_random(trial);
        const stk_tensor model = random_model(&random);
        const placed base = place(&random, &model, one_in(&random, 2));
        stk_tensor view = random_reshaping(&random, &model);
        const size_t size = stk_type_size(view.type);

        if (stk_tensor_restride(&view, &base.view)) {
            for (size_t i = 0; i < stk_tensor_bytes(&view); i++)
                if (byte_of(&view, i) != byte_of(&base.view, i) ||
                    (uintptr_t)byte_of(&view, i) % size != i % size)
                    fail_msg("trial %d differs", (int)trial);
            strided_views += !stk_tensor_is_dense(&view);
        }
        guarded_free(base.memory);
    }
    assert_true(strided_views > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_portable_copy_moves_each_element_and_nothing_else),
        cmocka_unit_test(the_vector_copy_does_the_same),
        cmocka_unit_test(a_reshaped_view_visits_the_same_bytes_and_is_aligned),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
