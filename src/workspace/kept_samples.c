#include "workspace/kept_samples.h"

#include "base/alloc.h"
#include "base/error.h"

#include <pthread.h>

enum { CHAINS = 1021 };

typedef struct entry {
    struct entry *next;
    int64_t index;
    int expected;
    stk_kept_sample sample;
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

static void free_sample(stk_kept_sample sample)
{
    stk_batch_release(sample.outputs);
    stk_error_free(sample.error);
}

static void remove_entry(entry **link)
{
    entry *found = *link;

    *link = found->next;
    free_sample(found->sample);
    stk_free(found);
}

void stk_clear_kept_samples(stk_kept_samples *kept)
{
    pthread_mutex_lock(&kept->lock);
    for (entry **chain = kept->chains; chain < kept->chains + CHAINS; chain++)
        while (*chain)
            remove_entry(chain);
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

    if (status == STK_OK) {
        (*link)->index = index;
        (*link)->expected++;
    }
    pthread_mutex_unlock(&kept->lock);
    return status;
}

void stk_drop_sample(stk_kept_samples *kept, int64_t index)
{
    entry **link = lock_and_find(kept, index);

    if (*link && --(*link)->expected == 0)
        remove_entry(link);
    pthread_mutex_unlock(&kept->lock);
}

static bool is_empty(const entry *found)
{
    return found && !found->sample.outputs && !found->sample.error;
}

bool stk_is_awaited(stk_kept_samples *kept, int64_t index)
{
    const bool is_awaited = is_empty(*lock_and_find(kept, index));

    pthread_mutex_unlock(&kept->lock);
    return is_awaited;
}

void stk_keep_sample(stk_kept_samples *kept, int64_t index, stk_kept_sample sample)
{
    entry *found = *lock_and_find(kept, index);

    if (is_empty(found))
        found->sample = sample;
    else
        free_sample(sample);
    pthread_mutex_unlock(&kept->lock);
}

stk_status stk_find_kept_sample(stk_kept_samples *kept, int64_t index, stk_batch **outputs)
{
    const entry *found = *lock_and_find(kept, index);
    const stk_kept_sample sample = found ? found->sample : (stk_kept_sample){0};
    const stk_status status = sample.error ? stk_error_raise(sample.error) : STK_OK;

    *outputs = sample.outputs ? stk_batch_retain(sample.outputs) : NULL;
    pthread_mutex_unlock(&kept->lock);
    return status;
}
