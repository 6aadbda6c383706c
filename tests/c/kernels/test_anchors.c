#include "testing.h"

#include "kernels/anchors/anchors.h"

enum { MOST_ANCHORS = 700, BOXES = 6 };

/* On a coarse grid, so that overlaps often tie. */
static void draw_box(stk_random *random, float *box)
{
    for (int axis = 0; axis < 2; axis++) {
        box[axis] = (float)random_between(random, 0, 9) / 10;
        box[axis + 2] = box[axis] + (float)random_between(random, 1, 5) / 10;
    }
}

static void match_all(stk_simd level, stk_random random, const stk_anchors *anchors,
                      stk_matches matches)
{
    float box[4];

    stk_clear_matches(anchors, matches, 0.25f);
    for (int32_t i = 0; i < BOXES; i++) {
        draw_box(&random, box);
        stk_match_box(level, anchors, box, i, matches);
    }
}

TEST(the_vector_kernel_equals_the_portable_one)
{
    if (stk_simd_level() == STK_SIMD_NONE)
        skip();
    for (uint64_t trial = 0; trial < 300; trial++) {
        stk_random random = test_random(trial);
        const int64_t count = random_between(&random, 1, MOST_ANCHORS);
        const size_t bytes = (size_t)count * sizeof(float);
        const guarded columns = guarded_alloc(STK_ANCHOR_COLUMNS * bytes, trial & 1);
        const guarded overlap = guarded_alloc(bytes, trial & 2),
                      box = guarded_alloc(bytes, trial & 4);
        float rows[4 * MOST_ANCHORS], expected_overlap[MOST_ANCHORS];
        int32_t expected_box[MOST_ANCHORS];

        for (int64_t i = 0; i < count; i++)
            draw_box(&random, rows + 4 * i);
        const stk_anchors anchors = stk_arrange_anchors(columns.data, rows, count);
        match_all(STK_SIMD_NONE, random, &anchors, (stk_matches){expected_overlap, expected_box});
        match_all(stk_simd_level(), random, &anchors, (stk_matches){overlap.data, box.data});
        assert_memory_equal(overlap.data, expected_overlap, bytes);
        assert_memory_equal(box.data, expected_box, bytes);
        guarded_free(columns);
        guarded_free(overlap);
        guarded_free(box);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_vector_kernel_equals_the_portable_one)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
