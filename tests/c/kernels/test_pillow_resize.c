/* Pillow's resizing on random tasks. That the pixels are Pillow's is tested from Python. */
#include "testing.h"

#include "kernels/pillow_resize/pillow_resize.h"

static stk_pillow_axis random_axis(stk_random *random, stk_pixel_span *wanted)
{
    stk_pillow_axis axis = {0};

    axis.in_extent = random_between(random, 1, 90);
    axis.out_extent = random_between(random, 1, 90);
    axis.filter = (stk_interp)random_between(random, STK_NEAREST, STK_LANCZOS3);
    axis.antialias = random_between(random, 0, 3) > 0;
    axis.as_torch = random_between(random, 0, 1);
    wanted->first = random_between(random, 0, 1) * random_between(random, 0, axis.out_extent - 1);
    wanted->count = random_between(random, 1, axis.out_extent - wanted->first);
    return axis;
}

static guarded allocate_rows(stk_byte_rows *rows, int64_t count, int64_t length, bool guard_start)
{
    const guarded memory = guarded_alloc((size_t)(count * length), guard_start);

    *rows = (stk_byte_rows){memory.data, length, count, length};
    return memory;
}

static guarded resize(stk_pillow_task task, stk_simd level, bool guard_start)
{
    const guarded result =
        allocate_rows(&task.out, task.rows.count, task.columns.count * task.channels, guard_start);
    const guarded scratch = guarded_alloc(stk_pillow_resize_scratch_size(&task), guard_start);

    stk_pillow_resize(&task, scratch.data, level);
    guarded_free(scratch);
    return result;
}

TEST(vector_loops_equal_portable_ones)
{
    for (uint64_t trial = 0; trial < 2000; trial++) {
        stk_random random = test_random(trial);
        const bool guard_start = trial & 1;
        stk_pillow_task task = {.channels = random_between(&random, 1, 4), .down_first = trial & 2};

        task.y = random_axis(&random, &task.rows);
        task.x = random_axis(&random, &task.columns);
        const int64_t height = stk_pillow_source(&task.y, task.rows).count;
        const int64_t length = stk_pillow_source(&task.x, task.columns).count * task.channels;
        const guarded in = allocate_rows(&task.in, height, length, guard_start);

        fill_randomly(&random, in.data, (size_t)(height * length));
        const guarded plain = resize(task, STK_SIMD_NONE, guard_start);
        const guarded vector = resize(task, stk_simd_level(), guard_start);
        assert_memory_equal(plain.data, vector.data,
                            (size_t)(task.rows.count * task.columns.count * task.channels));
        guarded_free(vector);
        guarded_free(plain);
        guarded_free(in);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(vector_loops_equal_portable_ones)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
