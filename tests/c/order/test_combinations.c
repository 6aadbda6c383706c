/* Mixes, selections, blocks and buckets, in every combination and through changes of the world. */
#include "orders.h"

#include "order/buckets.h"

#include <string.h>

enum {
    SOURCES = 3,
    LONGEST_SHARD = 12,
    LONGEST = MOST_SHARDS * LONGEST_SHARD,
    ALL = SOURCES * LONGEST
};
enum { BUCKETS = 5, MOST_BATCH = 12, MOST_PARTS = 4, EPOCHS = 3 };

/* What all ranks of all worlds agree on. */
typedef struct {
    int count;
    shard_list shards[SOURCES];
    int64_t lengths[SOURCES], weights[SOURCES], epoch_size, selected[ALL];
    int32_t buckets[ALL];
    bool shuffles, by_blocks[SOURCES];
    stk_loader_options options;
} data_set;

static bool flip(stk_random *random)
{
    return random_between(random, 0, 1);
}

static void make_data(stk_random *random, data_set *data)
{
    const bool selects = flip(random), has_blocks = flip(random);
    int64_t all = 0, chosen = 0;

    *data =
        (data_set){(int)random_between(random, 1, SOURCES), .shuffles = has_blocks || flip(random)};
    for (int s = 0; s < data->count; s++) {
        data->shards[s] = random_shards(random, LONGEST_SHARD);
        data->lengths[s] = data->shards[s].length;
        data->weights[s] = random_between(random, s == 0, 9);
        data->by_blocks[s] = has_blocks && (s == 0 || flip(random));
        for (int64_t i = 0; i < data->lengths[s]; i++, all++) {
            data->buckets[all] =
                (int32_t)random_between(random, 0, random_between(random, 0, BUCKETS - 1));
            if (i == 0 || flip(random))
                data->selected[chosen++] = all;
        }
    }
    data->epoch_size = flip(random) ? 0 : random_between(random, 1, 2 * all);
    data->options = (stk_loader_options){.select = selects ? data->selected : NULL,
                                         .select_length = chosen,
                                         .buckets = flip(random) ? data->buckets : NULL,
                                         .buckets_length = all,
                                         .bucket_count = BUCKETS};
}

static stk_order order_of(const data_set *data, stk_random *random, int world_size)
{
    stk_order order = {data->shuffles, .seed = 5, .world_size = world_size};
    int32_t sizes[BUCKETS];

    order.batch_size = (int)random_between(random, 1, MOST_BATCH);
    order.last_batch = (stk_last_batch)flip(random);
    assert_ok(stk_sources_create(data->lengths, data->count, &data->options, &order.sources));
    assert_ok(stk_order_mix(&order, data->weights, data->epoch_size));
    for (int s = 0; s < data->count; s++)
        if (data->by_blocks[s])
            give_blocks(&order, s, blocks_of(&data->shards[s]), data->shards[s].shape);
    for (int i = 0; i < BUCKETS; i++)
        sizes[i] = (int32_t)random_between(random, 1, order.batch_size);
    if (data->options.buckets)
        assert_ok(stk_buckets_create(&order, BUCKETS, sizes, &order.buckets));
    return order;
}

/* How often each sample came, and the sum of its tickets. */
typedef struct {
    int64_t times[ALL];
    uint64_t tickets[ALL];
} tally;

static void check_batch(const stk_order *order, const stk_pick *picks, int count)
{
    const int most =
        order->buckets ? order->buckets->batch_sizes[picks[0].bucket] : order->batch_size;

    assert_in_range(count, order->last_batch == STK_LAST_BATCH_PAD ? most : 1, most);
    for (int i = 0; order->buckets && i < count; i++)
        assert_int_equal(picks[i].source->buckets[picks[i].index], picks[0].bucket);
}

/* Gives the position afterwards. */
static stk_position run_world(stk_order *order, stk_position start, int64_t steps, tally *seen)
{
    const int64_t left = stk_steps_left(order, start);
    stk_position at = start;
    stk_pick picks[MOST_BATCH];

    for (order->rank = 0; order->rank < order->world_size; order->rank++) {
        if (order->buckets)
            stk_forget_batches(order->buckets);
        assert_int_equal(stk_steps_left(order, at = start), left);
        for (int64_t step = 0; step < steps; step++) {
            const int count = stk_order_step(order, &at, picks);
            check_batch(order, picks, count);
            for (const stk_pick *pick = picks; pick < picks + count; pick++) {
                seen->times[pick->source->first_index + pick->index] += pick->valid;
                seen->tickets[pick->source->first_index + pick->index] +=
                    pick->valid * pick->ticket;
            }
        }
    }
    order->rank = 0;
    return at;
}

static void run_in_parts(const data_set *data, stk_random *random, int64_t epoch, tally *seen)
{
    stk_position at = {epoch, 0};
    stk_order earlier = order_of(data, random, 1);

    for (int part = 1; part <= MOST_PARTS; part++) {
        stk_order order = order_of(data, random, (int)random_between(random, 1, 7));
        if (order.blocks || order.buckets)
            resume_from(&order, &earlier, at);
        const int64_t left = stk_steps_left(&order, at);
        at = run_world(&order, at, part == MOST_PARTS ? left : random_between(random, 0, left),
                       seen);
        stk_order_destroy(&earlier);
        earlier = order;
    }
    stk_order_destroy(&earlier);
}

/* No selected sample has come twice more than another, and no other has come at all. */
static void check_passes(const stk_source *source, const tally *seen)
{
    int64_t least = INT64_MAX, most = 0, rest = 0;

    for (int64_t i = 0; i < source->full_length; i++)
        rest += seen->times[source->first_index + i];
    for (int64_t number = 0; number < source->length; number++) {
        const int64_t times = seen->times[source->first_index + stk_index_of(source, number)];
        least = times < least ? times : least;
        most = times > most ? times : most;
        rest -= times;
    }
    assert_true(most - least <= 1 && rest == 0);
}

TEST(an_epoch_has_the_same_samples_and_tickets_however_it_is_dealt)
{
    static data_set data;
    static tally alone, in_parts;

    for (uint64_t trial = 0; trial < 300; trial++) {
        stk_random random = test_random(trial);
        make_data(&random, &data);
        stk_order order = order_of(&data, &random, 1);
        alone = in_parts = (tally){0};
        for (stk_position at = {0}; at.epoch < EPOCHS; at.epoch++) {
            run_world(&order, at, stk_steps_left(&order, at), &alone);
            run_in_parts(&data, &random, at.epoch, &in_parts);
            assert_memory_equal(&alone, &in_parts, sizeof alone);
            for (int s = 0; s < data.count; s++)
                check_passes(&order.sources->at[s], &alone);
        }
        int64_t total = 0;
        for (int i = 0; i < ALL; i++)
            total += alone.times[i];
        assert_int_equal(total, EPOCHS * order.length);
        stk_order_destroy(&order);
    }
}

static void note_kept(const void *context, const stk_pick *pick)
{
    ((bool *)context)[pick->index] = true;
}

/* For each index: the place from which it would no longer be at hand. */
static void follow_windows(const stk_order *order, int source, int64_t *until)
{
    stk_window_walk walk = {0};
    stk_block_window window;

    memset(until, 0, LONGEST * sizeof *until);
    while (stk_next_window(order, source, &walk, &window)) {
        bool kept[LONGEST] = {0};
        if (order->buckets)
            stk_visit_window(order, source, &walk, note_kept, kept);
        for (int64_t i = 0; i < order->sources->at[source].full_length; i++) {
            const bool is_in = is_in_window(order->blocks[source], &window, i);
            assert_true(is_in || !kept[i]);
            if (kept[i] || (is_in && !order->buckets))
                until[i] = kept[i] ? INT64_MAX : walk.end.place;
        }
    }
}

TEST(each_sample_is_in_a_window_that_lasts_until_its_step_or_is_kept)
{
    static data_set data;
    int64_t until[LONGEST];
    stk_pick picks[MOST_BATCH];

    for (uint64_t trial = 0; trial < 200; trial++) {
        stk_random random = test_random(trial);
        make_data(&random, &data);
        /* With buckets, a rank does without the windows of which it has very little. */
        stk_order order = order_of(&data, &random, data.options.buckets ? 1 : 3);
        order.rank = order.world_size / 2;
        for (int s = 0; s < data.count; s++) {
            if (!data.by_blocks[s])
                continue;
            follow_windows(&order, s, until);
            stk_position at = {0}, start = at;
            for (int count = 0; (count = stk_order_step(&order, &at, picks)); start = at)
                for (const stk_pick *pick = picks; pick < picks + count; pick++)
                    assert_true(!pick->valid || pick->source->id != s ||
                                until[pick->index] > start.place);
        }
        stk_order_destroy(&order);
    }
}

TEST(substitutes_are_selected_and_of_the_bucket_while_it_has_any)
{
    const int32_t buckets[] = {0, 1, 0, 1, 0, 1, 0, 1};
    const stk_loader_options options = {.select = (int64_t[]){7, 0, 1, 2, 3},
                                        .select_length = 5,
                                        .buckets = buckets,
                                        .buckets_length = 8,
                                        .bucket_count = 2};
    stk_sources *sources = NULL;
    unsigned first = 0, all = 0;

    assert_ok(stk_sources_create((int64_t[]){8}, 1, &options, &sources));
    stk_pick pick = stk_pick_number(sources->at, 0, 3);
    for (int i = 0; !stk_has_tried_all(&pick); i++) {
        pick = stk_substitute_for(1, pick);
        all |= 1U << pick.index;
        first |= i < 2 ? 1U << pick.index : 0;
        assert_int_equal(pick.bucket, 1);
    }
    assert_int_equal(first, 1 << 1 | 1 << 3);
    assert_int_equal(all, 1 << 7 | 15);
    stk_sources_release(sources);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_epoch_has_the_same_samples_and_tickets_however_it_is_dealt),
        cmocka_unit_test(each_sample_is_in_a_window_that_lasts_until_its_step_or_is_kept),
        cmocka_unit_test(substitutes_are_selected_and_of_the_bucket_while_it_has_any),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
