#include "testing.h"

#include "base/arith.h"
#include "order/shards.h"

enum { MOST_SAMPLES = 60, TRIALS = 300 };

static stk_shard_order make_order(stk_shard_args args, int64_t count)
{
    stk_shard_order order;

    assert_ok(stk_check_shard_args(&args));
    assert_ok(stk_shard_order_init(&order, &args, count));
    return order;
}

static stk_shard_order random_order(stk_random *random, stk_shard_args args)
{
    const int64_t count = random_between(random, 1, MOST_SAMPLES);

    args.num_shards = random_between(random, 1, STK_MIN(count, 9));
    args.shard_id = random_between(random, 0, args.num_shards - 1);
    args.pad_last_batch = random_between(random, 0, 1);
    args.stick_to_shard = !args.shuffle_after_epoch && random_between(random, 0, 1);
    return make_order(args, count);
}

/* A reader that counts its way through the epochs, as the reference for the closed forms. */
typedef struct {
    int64_t start, size, length; /* of the current epoch's shard; `length` includes padding */
    uint64_t first_ticket;
} epoch_span;

static epoch_span count_to_epoch(const stk_shard_order *order, int batch_size, int epoch)
{
    const int64_t shards = order->args.num_shards;
    int64_t shard = order->args.shard_id;
    epoch_span span = {0};

    for (int passed = 0; passed <= epoch; passed++) {
        span.first_ticket += (uint64_t)span.length;
        span.start = shard * order->count / shards;
        span.length = span.size = (shard + 1) * order->count / shards - span.start;
        while (order->args.pad_last_batch &&
               (span.length * shards < order->count || span.length % batch_size))
            span.length++;
        if (!order->args.stick_to_shard)
            shard = (shard + 1) % shards;
    }
    return span;
}

static void assert_batches_of_three(stk_shard_args args, const char *expected)
{
    const stk_shard_order order = make_order(args, 10);
    uint64_t ticket = 0;

    for (; *expected; expected++)
        if (*expected != ' ')
            assert_int_equal(stk_shard_order_index(&order, 1, 3, ticket++), *expected - '0');
}

TEST(ten_samples_in_three_shards_come_as_in_dali)
{
    assert_batches_of_three((stk_shard_args){.num_shards = 3}, "012 345 678 901");
    assert_batches_of_three((stk_shard_args){.num_shards = 3, .pad_last_batch = true},
                            "012 222 345 555 678 999 012 222");
    assert_batches_of_three(
        (stk_shard_args){.shard_id = 2, .num_shards = 3, .stick_to_shard = true}, "678 967 896");
    assert_batches_of_three(
        (stk_shard_args){.num_shards = 3, .stick_to_shard = true, .pad_last_batch = true},
        "012 222 012 222");
}

TEST(any_ticket_reads_what_counting_up_to_it_would)
{
    for (uint64_t trial = 0; trial < TRIALS; trial++) {
        stk_random random = test_random(trial);
        const stk_shard_order order = random_order(&random, (stk_shard_args){0});
        const int batch_size = (int)random_between(&random, 1, 8);

        for (int epoch = 0; epoch < 20; epoch++) {
            const epoch_span span = count_to_epoch(&order, batch_size, epoch);
            for (int64_t i = 0; i < span.length; i++)
                assert_int_equal(stk_shard_order_index(&order, trial, batch_size,
                                                       span.first_ticket + (uint64_t)i),
                                 span.start + STK_MIN(i, span.size - 1));
        }
    }
}

/* Each rank has a key of its own, as when the rank is added to the seed. */
static void assert_ranks_read_each_sample_once(stk_shard_order order, int batch_size, int epoch)
{
    int reads[MOST_SAMPLES] = {0};

    for (int64_t rank = 0; rank < order.args.num_shards; rank++) {
        order.args.shard_id = rank;
        const epoch_span span = count_to_epoch(&order, batch_size, epoch);
        int64_t last = -1;
        for (int64_t i = 0; i < span.length; i++) {
            const int64_t index = stk_shard_order_index(&order, (uint64_t)rank, batch_size,
                                                        span.first_ticket + (uint64_t)i);
            assert_in_range(index, 0, order.count - 1);
            if (i < span.size)
                reads[last = index]++;
            else
                assert_int_equal(index, last);
        }
    }
    for (int64_t index = 0; index < order.count; index++)
        assert_int_equal(reads[index], 1);
}

TEST(shuffling_ranks_read_each_sample_once_an_epoch)
{
    for (uint64_t trial = 0; trial < TRIALS; trial++) {
        stk_random random = test_random(trial);
        const stk_shard_order order =
            random_order(&random, (stk_shard_args){.random_shuffle = trial % 2,
                                                   .shuffle_after_epoch = !(trial % 2)});

        assert_ranks_read_each_sample_once(order, (int)random_between(&random, 1, 8),
                                           (int)random_between(&random, 0, 20));
    }
}

TEST(a_huge_data_set_does_not_overflow)
{
    const int64_t size = INT64_C(1) << 30, shards = INT32_MAX;
    const stk_shard_order order =
        make_order((stk_shard_args){.shard_id = shards - 1, .num_shards = shards}, size * shards);

    assert_int_equal(stk_shard_order_index(&order, 0, 1, 5), size * (shards - 1) + 5);
    assert_int_equal(stk_shard_order_index(&order, 0, 1, (uint64_t)size + 5), 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ten_samples_in_three_shards_come_as_in_dali),
        cmocka_unit_test(any_ticket_reads_what_counting_up_to_it_would),
        cmocka_unit_test(shuffling_ranks_read_each_sample_once_an_epoch),
        cmocka_unit_test(a_huge_data_set_does_not_overflow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
