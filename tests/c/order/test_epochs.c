#include "orders.h"

#include "order/sampler.h"

enum { SOURCES = 3, LONGEST = 20, MAX_BATCH = 7 };

static stk_order random_order(stk_random *random, int64_t *lengths)
{
    for (int i = 0; i < SOURCES; i++)
        lengths[i] = random_between(random, 1, LONGEST);
    stk_order order = {.shuffles = random_between(random, 0, 1),
                       .seed = random_between(random, 0, 99),
                       .world_size = (int)random_between(random, 1, 4),
                       .batch_size = (int)random_between(random, 1, MAX_BATCH),
                       .last_batch = (stk_last_batch)random_between(random, 0, 1)};
    give_sources(&order, lengths, (int)random_between(random, 1, SOURCES));
    return order;
}

/* Gives the number of steps. */
static int count_samples(const stk_order *order, int seen[SOURCES][LONGEST])
{
    stk_position at = {.epoch = 3};
    stk_pick picks[MAX_BATCH];
    int steps = 0;

    for (int count = 0; (count = stk_order_step(order, &at, picks)); steps++)
        for (int i = 0; i < count; i++)
            seen[picks[i].source->id][picks[i].index] += picks[i].valid;
    return steps;
}

TEST(ranks_share_sources_of_different_lengths_exactly)
{
    for (uint64_t trial = 0; trial < 300; trial++) {
        stk_random random = test_random(trial);
        int64_t lengths[SOURCES];
        int seen[SOURCES][LONGEST] = {0};
        stk_order order = random_order(&random, lengths);

        for (; order.rank < order.world_size; order.rank++)
            assert_int_equal(count_samples(&order, seen), stk_count_steps(&order, order.length));
        for (int source = 0; source < SOURCES; source++)
            for (int i = 0; i < LONGEST; i++)
                assert_int_equal(seen[source][i],
                                 source < order.sources->count && i < lengths[source]);
        stk_order_destroy(&order);
    }
}

TEST(substitutes_go_through_the_whole_source_and_stay_in_it)
{
    stk_order order = {0};
    give_sources(&order, (const int64_t[]){5, LONGEST}, 2);
    const stk_pick bad = stk_pick_number(&order.sources->at[1], 4, 77);
    stk_pick pick = bad;
    bool seen[LONGEST] = {0};

    for (int i = 0; i < LONGEST; i++) {
        pick = stk_substitute_for(7, pick);
        assert_true(pick.source->id == 1 && pick.ticket == bad.ticket && !pick.valid &&
                    !seen[pick.index]);
        seen[pick.index] = true;
    }
    assert_int_equal(pick.index, 4);
    stk_order_destroy(&order);
}

/* Steps of 1, 2, 4 and 8 indices, each of which is its own place. */
static stk_status doubling(void *context, int64_t epoch, int64_t place, int64_t *indices, int most,
                           int *count)
{
    *count = epoch == 0 && place < *(int64_t *)context ? (int)place + 1 : 0;
    for (int i = 0; i < *count && i < most; i++)
        indices[i] = place + i;
    return STK_OK;
}

TEST(a_step_may_have_any_size_up_to_the_batch_size)
{
    static const int sizes[] = {2, 4, 0};
    int64_t end = 7, indices[MAX_BATCH];
    const stk_loader_options options = {.batch_sampler = doubling, .sampler_context = &end};
    stk_order order = {.world_size = 1, .batch_size = MAX_BATCH};
    stk_sampler sampler = {.options = &options, .indices = indices};
    stk_position at = {.place = 1};
    stk_pick picks[MAX_BATCH];
    int count = 0;

    give_sources(&order, (const int64_t[]){LONGEST}, 1);
    for (int step = 0; step < 3; step++) {
        assert_ok(stk_sampler_step(&sampler, &order, &at, picks, &count));
        assert_int_equal(count, sizes[step]);
        for (int i = 0; i < count; i++)
            assert_int_equal(picks[i].ticket, picks[i].index);
    }
    end = LONGEST;
    sampler.is_exhausted = false;
    assert_fails(stk_sampler_step(&sampler, &order, &at, picks, &count), STK_ERROR_INDEX,
                 "gave 8 indices");
    stk_order_destroy(&order);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_share_sources_of_different_lengths_exactly),
        cmocka_unit_test(substitutes_go_through_the_whole_source_and_stay_in_it),
        cmocka_unit_test(a_step_may_have_any_size_up_to_the_batch_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
