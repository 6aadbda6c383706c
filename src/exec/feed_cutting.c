/* A video that is fed becomes many batches of clips; see media/stages.h. */
#include "exec/internal.h"
#include "media/stages.h"

#include <stdatomic.h>

/* The batches of one video borrow from this. */
typedef struct {
    stk_clip_series series;
    atomic_int references;
} shared_series;

typedef struct {
    stk_feed *at;
    int count;
    size_t capacity;
} feed_list;

static void release_series(void *context)
{
    shared_series *shared = context;

    if (atomic_fetch_sub(&shared->references, 1) > 1)
        return;
    stk_free(shared->series.block);
    stk_free(shared->series.clips);
    stk_free(shared);
}

static void release_feed(const stk_feed *feed)
{
    if (feed->release)
        feed->release(feed->context);
}

/* Takes the feed over, even if it fails. */
static stk_status push(feed_list *list, stk_feed feed)
{
    const stk_status status = STK_RESERVE(list->at, list->capacity, list->count + 1);

    if (status == STK_OK)
        list->at[list->count++] = feed;
    else
        release_feed(&feed);
    return status;
}

static stk_status push_batches(feed_list *list, const char *name, shared_series *shared, int size)
{
    for (int64_t first = 0; first < shared->series.count; first += size) {
        shared->references++;
        STK_TRY(push(list, (stk_feed){name, shared->series.clips + first,
                                      (int)STK_MIN(size, shared->series.count - first),
                                      release_series, .context = shared}));
    }
    return STK_OK;
}

static stk_status cut(feed_list *list, const stk_feed *feed, const stk_instance *node,
                      int batch_size)
{
    shared_series *shared = NULL;

    if (feed->count != 1 || feed->on_gpu)
        return stk_fail(STK_ERROR_DATA,
                        "expected a batch of one file's bytes in host memory, but "
                        "got %d samples%s",
                        feed->count, feed->on_gpu ? " on a GPU" : "");
    STK_TRY(STK_NEW(shared, 1));
    atomic_init(&shared->references, 1);
    stk_status status =
        node->call->op->stages->cut(node->call->args, node->state, feed->samples, &shared->series);
    if (status == STK_OK)
        status = push_batches(list, feed->name, shared, batch_size);
    release_series(shared);
    return status;
}

/* Takes the feed over, even if it fails. */
static stk_status add_feed(const stk_executor *executor, feed_list *list, const stk_feed *feed)
{
    const stk_input_queue *input = stk_find_input_queue(executor, feed->name);
    const stk_instance *node = input ? &input->node->instance : NULL;

    if (!node || !node->call->op->stages)
        return push(list, *feed);
    const stk_status status = cut(list, feed, node, executor->plan->options.batch_size);
    release_feed(feed);
    return stk_error_in_node(status, node);
}

stk_status stk_executor_feed(stk_executor *executor, const stk_feed *feeds, int count)
{
    feed_list list = {0};
    stk_status status = STK_OK;

    for (int i = 0; i < count; i++)
        if (status == STK_OK)
            status = add_feed(executor, &list, &feeds[i]);
        else
            release_feed(&feeds[i]);
    if (status == STK_OK)
        status = stk_feed_batches(executor, list.at, list.count);
    else
        for (int i = 0; i < list.count; i++)
            release_feed(&list.at[i]);
    stk_free(list.at);
    return status;
}
