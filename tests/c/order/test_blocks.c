#include "orders.h"

#include "base/alloc.h"

enum { MOST_CUTS = 6, MOST_BATCH = 24 };

static stk_order order_of(const shard_list *data, stk_random *random)
{
    stk_order order = {true, .seed = 7};

    order.world_size = (int)random_between(random, 1, 12);
    order.batch_size = (int)random_between(random, 1, MOST_BATCH);
    order.last_batch = (stk_last_batch)random_between(random, 0, 1);
    give_sources(&order, &data->length, 1);
    give_blocks(&order, 0, blocks_of(data), data->shape);
    return order;
}

/* Each sample must be in the window that is announced for it. Gives the position afterwards. */
static stk_position run_rank(const stk_order *order, stk_position at, int64_t steps, uint8_t *seen)
{
    stk_window_walk announced = {.end = at};
    stk_block_window window = {0};
    stk_pick picks[MOST_BATCH];

    while (steps-- > 0) {
        const int64_t place = at.place;
        const int count = stk_order_step(order, &at, picks);
        assert_in_range(count, order->last_batch == STK_LAST_BATCH_PAD ? order->batch_size : 1,
                        order->batch_size);
        for (int i = 0; i < count && picks[i].valid; i++) {
            if (place + (int64_t)i * order->world_size == announced.end.place)
                assert_true(stk_next_window(order, 0, &announced, &window));
            assert_true(is_in_window(order->blocks[0], &window, picks[i].index));
            for (int k = 0; k < picks[i].near_count; k++)
                assert_true(is_in_window(order->blocks[0], &window, picks[i].near[k]));
            assert_int_equal(picks[i].ticket, at.epoch << STK_PLACE_BITS | picks[i].index);
            seen[picks[i].index]++;
        }
    }
    return at;
}

TEST(an_epoch_is_exact_through_any_changes_of_the_world)
{
    for (uint64_t seed = 0; seed < 400; seed++) {
        stk_random random = test_random(seed);
        const shard_list data = random_shards(&random, 200);
        uint8_t *seen = stk_calloc((size_t)data.length, 1);
        stk_order earlier = {.world_size = 1};
        stk_position at = {3, 0}, next = at;
        for (int part = 1; at.place < data.length; part++, at = next) {
            stk_order order = order_of(&data, &random);
            resume_from(&order, &earlier, at);
            const int64_t left = stk_steps_left(&order, at);
            const int64_t steps = part == MOST_CUTS ? left : random_between(&random, 0, left);
            for (order.rank = 0; order.rank < order.world_size; order.rank++)
                next = run_rank(&order, at, steps, seen);
            stk_order_destroy(&earlier);
            earlier = order;
        }
        for (int64_t i = 0; i < data.length; i++)
            assert_int_equal(seen[i], 1);
        stk_order_destroy(&earlier);
        stk_free(seen);
    }
}

TEST(a_place_between_two_steps_is_refused)
{
    const stk_cut first = {.world_size = 4}, present = {.place = 6, .world_size = 2};
    stk_history *history = NULL;

    assert_fails(stk_history_create(0, &first, 1, present, 0, &history), STK_ERROR_DATA,
                 "cannot be at that place");
}

/* A billion samples. */

enum { SHARDS = 100000, PER_SHARD = 10000, RANKS = 1024, BATCH = 256 };

static int64_t even_shard_end(const void *state, int64_t position)
{
    (void)state;
    return (position / PER_SHARD + 1) * PER_SHARD;
}

typedef struct {
    int32_t covered; /* samples from its start */
    int rank;        /* that came last */
} shard_use;

/* A rank reads each shard from its start, and on from there. Gives the samples that it fetches. */
static int64_t follow_rank(const stk_order *order, shard_use *uses, int64_t *own)
{
    stk_window_walk walk = {0};
    stk_block_window window;
    int64_t fetched = 0;

    while (stk_next_window(order, 0, &walk, &window))
        for (const stk_slice *slice = window.slices; slice < window.slices + window.count;
             slice++) {
            shard_use *use = &uses[slice->begin / PER_SHARD];
            const int32_t begin = (int32_t)(slice->begin % PER_SHARD);
            const int32_t end = begin + (int32_t)(slice->end - slice->begin);
            assert_int_equal(begin, use->covered);
            fetched += end - (use->rank == order->rank ? use->covered : 0);
            *use = (shard_use){end, order->rank};
        }
    *own = walk.end.place / RANKS;
    return fetched;
}

TEST(a_thousand_ranks_fetch_a_billion_samples_about_once)
{
    const int64_t length = (int64_t)SHARDS * PER_SHARD;
    const stk_reader_info reader = {.epoch_size = length, .sample_bytes = 25000, .run_length = 128};
    stk_order order = {true, .world_size = RANKS, .batch_size = BATCH};
    shard_use *uses = stk_calloc(SHARDS, sizeof *uses);
    int64_t fetched = 0, own = 0;

    give_sources(&order, &length, 1);
    give_blocks(&order, 0, (stk_block_source){NULL, length, even_shard_end, NULL},
                stk_choose_block_shape(&reader, SHARDS, 1));
    for (; order.rank < RANKS; order.rank++) {
        fetched += follow_rank(&order, uses, &own);
        assert_in_range(own, length / RANKS, length / RANKS + 1);
    }
    for (int i = 0; i < SHARDS; i++)
        assert_int_equal(uses[i].covered, PER_SHARD);
    print_message("fetched %.4f times the data\n", (double)fetched / (double)length);
    assert_in_range(fetched, length, length + length / 100);
    stk_order_destroy(&order);
    stk_free(uses);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_epoch_is_exact_through_any_changes_of_the_world),
        cmocka_unit_test(a_place_between_two_steps_is_refused),
        cmocka_unit_test(a_thousand_ranks_fetch_a_billion_samples_about_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
