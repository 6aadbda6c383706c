/* Working out an epoch's batches. Going backwards, a bucket's samples fill its batches from the
 * last to the first, so one sweep gives each sample its batch. */
#include "base/arith.h"
#include "order/buckets.h"
#include "order/shares.h"

enum { CONSUMED = -1, NOT_WANTED = -1 };

/* One sweep, over the samples that were left at a cut. */
typedef struct {
    const stk_order *order;
    const stk_cut *cut;
    int64_t unopened, dealt; /* batches */
    int64_t steps_done;      /* before the next cut */
    stk_batch_list *list;    /* to fill, if there is no next cut */
} sweep;

/* The step of the batch that has this number, if the sweep has a use for it. */
static int32_t step_of(const sweep *s, int64_t batch)
{
    const int64_t ranks = s->cut->world_size;

    if (s->dealt == 0 || batch >= s->dealt)
        return NOT_WANTED;
    const int64_t rank =
        s->order->blocks ? stk_share_holding(s->dealt, ranks, batch) : batch % ranks;
    const int64_t step =
        s->order->blocks ? batch - stk_share_start(s->dealt, ranks, rank) : batch / ranks;
    return (s->list ? rank == s->order->rank : step < s->steps_done) ? (int32_t)step : NOT_WANTED;
}

static void open_batch(sweep *s, int bucket, int32_t count, int32_t last_place)
{
    const int32_t step = step_of(s, --s->unopened);

    s->order->buckets->open[bucket] = (struct stk_open_batch){count, step};
    if (!s->list || step == NOT_WANTED)
        return;
    s->list->batches[step] = (struct stk_listed_batch){-1, count, last_place};
    s->list->batch_count++;
}

/* Counts the batches, and opens the short ones, which come last. */
static void begin_sweep(sweep *s)
{
    const stk_buckets *buckets = s->order->buckets;
    const int32_t *sizes = s->cut->batch_sizes;
    struct stk_open_batch *open = buckets->open;
    int64_t whole = 0;

    for (int i = 0; i < buckets->count; i++)
        open[i].missing = 0;
    for (int64_t place = 0; place < s->order->length; place++)
        if (buckets->bucket_at[place] != CONSUMED)
            open[buckets->bucket_at[place]].missing++;
    for (int i = 0; i < buckets->count; i++) {
        whole += open[i].missing / sizes[i];
        s->unopened += stk_ceil_div(open[i].missing, sizes[i]);
    }
    s->dealt = s->cut->drops ? whole - whole % s->cut->world_size : s->unopened;
    for (int i = buckets->count - 1; i >= 0; i--)
        if ((open[i].missing %= sizes[i]) > 0)
            open_batch(s, i, open[i].missing, (int32_t)s->order->length);
}

static void add_sample(stk_batch_list *list, int32_t place, int32_t step)
{
    struct stk_listed_batch *batch = &list->batches[step];

    list->samples[list->sample_count] = (struct stk_listed_sample){place, batch->first_sample};
    batch->first_sample = list->sample_count++;
}

static void run_sweep(sweep *s)
{
    const stk_buckets *buckets = s->order->buckets;

    begin_sweep(s);
    for (int32_t place = (int32_t)s->order->length - 1; place >= 0; place--) {
        const int bucket = buckets->bucket_at[place];
        if (bucket == CONSUMED)
            continue;
        struct stk_open_batch *open = &buckets->open[bucket];
        if (open->missing == 0)
            open_batch(s, bucket, s->cut->batch_sizes[bucket], place);
        open->missing--;
        if (open->step == NOT_WANTED)
            continue;
        if (s->list)
            add_sample(s->list, place, open->step);
        else
            buckets->bucket_at[place] = CONSUMED;
    }
}

const stk_batch_list *stk_list_batches(const stk_order *order, int64_t epoch)
{
    stk_batch_list *list = &order->buckets->lists[epoch % 2];
    stk_cut only;
    int count = 0;

    if (list->epoch == epoch)
        return list;
    const stk_cut *cut = stk_cuts_of(order, epoch, &only, &count);
    for (stk_position at = {epoch, 0}; at.place < order->length; at.place++)
        order->buckets->bucket_at[at.place] = stk_pick_at(order, at).bucket;
    for (; --count > 0; cut++)
        run_sweep(
            &(sweep){order, cut, .steps_done = (cut[1].place - cut->place) / cut->world_size});
    *list = (stk_batch_list){epoch, cut->place, .batches = list->batches, .samples = list->samples};
    sweep last = {order, cut, .list = list};
    run_sweep(&last);
    list->steps = (int32_t)stk_ceil_div(last.dealt, order->world_size);
    return list;
}
