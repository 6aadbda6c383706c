#include "base/arith.h"
#include "kernels/common/block_reader.h"
#include "kernels/elementwise/elementwise.h"
#include "testing.h"

static size_t result_size(int operation, size_t operand_size)
{
    static const size_t converted[] = {2, 4, 8, 2, 4, 8};

    if (operation >= STK_TO_16_BITS)
        return converted[operation - STK_TO_16_BITS];
    return operation >= STK_EQUAL ? 1 : operand_size;
}

/* No NaN, as which of two NaNs an operation passes on is the compiler's choice. */
static void fill_operand(stk_random *random, int kind, void *data, int count, size_t size)
{
    fill_randomly(random, data, (size_t)count * size);
    for (int i = 0; i < count; i++) {
        if (kind == STK_BOOL)
            ((uint8_t *)data)[i] &= 1;
        else if (kind == STK_FLOAT32)
            ((float *)data)[i] = (float)(3 * stk_random_normal(random));
        else if (kind == STK_FLOAT64)
            ((double *)data)[i] = 3 * stk_random_normal(random);
        else if (kind != STK_FLOAT16 && random_between(random, 0, 1))
            memcpy((char *)data + i * size, &(int64_t){random_between(random, 1, 70)}, size);
    }
}

static void compare_loops(int operation, int kind, uint64_t trial)
{
    stk_random random = test_random(trial);
    const int count = (int)random_between(&random, 1, 150);
    const size_t size = kind < STK_TYPE_COUNT ? stk_type_size(kind) : 8;
    const size_t out_bytes = count * result_size(operation, size);
    guarded in[2], out[2];

    for (int i = 0; i < 2; i++) {
        in[i] = guarded_alloc(count * size, trial % 2);
        out[i] = guarded_alloc(out_bytes, trial % 2);
        fill_operand(&random, kind, in[i].data, count, size);
    }
    stk_elementwise_loop *portable = stk_elementwise_loops_portable.at[operation][kind];
    stk_elementwise_loop *best = stk_elementwise_loops_for(stk_simd_level())->at[operation][kind];
    const bool defined = portable(out[0].data, in[0].data, in[1].data, count);
    assert_int_equal(best(out[1].data, in[0].data, in[1].data, count), defined);
    if (defined)
        assert_memory_equal(out[0].data, out[1].data, out_bytes);
    for (int i = 0; i < 2; i++) {
        guarded_free(in[i]);
        guarded_free(out[i]);
    }
}

TEST(vector_loops_equal_portable_ones)
{
    uint64_t trial = 0;

    for (int operation = 0; operation < STK_OPERATION_COUNT; operation++)
        for (int kind = 0; kind < STK_OPERAND_KINDS; kind++)
            for (int i = 0; i < 4 && stk_elementwise_loops_portable.at[operation][kind]; i++)
                compare_loops(operation, kind, trial++);
}

/* Broadcasts, reverses or shortens each axis of a dense tensor, or leaves it. */
static void distort(stk_random *random, stk_tensor *view)
{
    for (int axis = 0; axis < view->ndim; axis++) {
        const int64_t how = random_between(random, 0, 4);
        if (how == 0) {
            view->strides[axis] = 0;
        } else if (how == 1) {
            view->data = (char *)view->data + (view->shape[axis] - 1) * view->strides[axis];
            view->strides[axis] *= -1;
        } else if (how == 2) {
            view->shape[axis] = random_between(random, 1, view->shape[axis]);
        }
    }
}

static void compare_reading(uint64_t trial)
{
    stk_random random = test_random(trial);
    const int block = (int)random_between(&random, 1, 50);
    stk_tensor view = {.type = (stk_type)random_between(&random, STK_UINT8, STK_UINT64),
                       .ndim = (int)random_between(&random, 0, 4)};
    const size_t size = stk_type_size(view.type);
    stk_block_reader reader;

    for (int axis = 0; axis < view.ndim; axis++)
        view.shape[axis] = random_between(&random, 1, 6);
    stk_tensor_set_dense_strides(&view);
    const guarded memory = guarded_alloc(stk_tensor_bytes(&view), trial % 2);
    const guarded room = guarded_alloc(size * 2 * block, trial % 2);
    fill_randomly(&random, view.data = memory.data, stk_tensor_bytes(&view));
    distort(&random, &view);

    stk_tensor dense = view;
    const guarded expected = guarded_alloc(stk_tensor_bytes(&dense), false);
    dense.data = expected.data;
    stk_tensor_set_dense_strides(&dense);
    stk_tensor_copy(&dense, &view);

    stk_block_reader_init(&reader, &view, block, room.data);
    for (int64_t start = 0, volume = stk_tensor_volume(&view); start < volume; start += block) {
        const int count = (int)STK_MIN(block, volume - start);
        assert_memory_equal(stk_read_block(&reader, start, count),
                            (char *)dense.data + start * size, count * size);
    }
    guarded_free(memory);
    guarded_free(room);
    guarded_free(expected);
}

TEST(blocks_equal_a_dense_copy)
{
    for (uint64_t trial = 0; trial < 2000; trial++)
        compare_reading(trial);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(vector_loops_equal_portable_ones),
        cmocka_unit_test(blocks_equal_a_dense_copy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
