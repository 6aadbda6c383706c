#include "workspace/kept_samples.h"

#include "base/alloc.h"

#include <pthread.h>

enum { CHAINS = 1021 };

typedef struct entry {
    struct entry *next;
    int64_t index;
    stk_batch *outputs; /* NULL until it has been read */
} entry;

struct stk_kept_samples {
    pthread_mutex_t lock;
    entry *chains[CHAINS];
};

stk_status stk_kept_samples_create(stk_kept_samples **kept)
{
    STK_TRY(STK_NEW(*kept, 1));
    pthread_mutex_init(&(*kept)->lock, NULL);
    return STK_OK;
}

void stk_kept_samples_destroy(stk_kept_samples *kept)
{
    if (!kept)
        return;
    stk_clear_kept_samples(kept);
    pthread_mutex_destroy(&kept->lock);
    stk_free(kept);
}

static stk_batch *unlink_entry(entry **link)
{
    entry *found = *link;
    stk_batch *outputs = found->outputs;

    *link = found->next;
    stk_free(found);
    return outputs;
}

void stk_clear_kept_samples(stk_kept_samples *kept)
{
    pthread_mutex_lock(&kept->lock);
    for (entry **chain = kept->chains; chain < kept->chains + CHAINS; chain++)
        while (*chain)
            stk_batch_release(unlink_entry(chain));
    pthread_mutex_unlock(&kept->lock);
}

/* Takes the lock. Gives the link to the sample's entry, or the end of its chain. */
static entry **lock_and_find(stk_kept_samples *kept, int64_t index)
{
    entry **link = &kept->chains[index % CHAINS];

    pthread_mutex_lock(&kept->lock);
    while (*link && (*link)->index != index)
        link = &(*link)->next;
    return link;
}

stk_status stk_expect_sample(stk_kept_samples *kept, int64_t index)
{
    entry **link = lock_and_find(kept, index);
    const stk_status status = *link ? STK_OK : STK_NEW(*link, 1);

    if (status == STK_OK)
        (*link)->index = index;
    pthread_mutex_unlock(&kept->lock);
    return status;
}

bool stk_is_expected(stk_kept_samples *kept, int64_t index)
{
    const entry *found = *lock_and_find(kept, index);
    const bool is_expected = found && !found->outputs;

    pthread_mutex_unlock(&kept->lock);
    return is_expected;
}

void stk_keep_sample(stk_kept_samples *kept, int64_t index, stk_batch *outputs)
{
    entry *found = *lock_and_find(kept, index);
    const bool is_expected = found && !found->outputs;

    if (is_expected)
        found->outputs = outputs;
    pthread_mutex_unlock(&kept->lock);
    if (!is_expected)
        stk_batch_release(outputs);
}

stk_batch *stk_take_kept_sample(stk_kept_samples *kept, int64_t index)
{
    entry **link = lock_and_find(kept, index);
    stk_batch *outputs = *link ? unlink_entry(link) : NULL;

    pthread_mutex_unlock(&kept->lock);
    return outputs;
}
