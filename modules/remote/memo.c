#include "memo.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER; /* guards all memos */

static void lock(void)
{
    pthread_mutex_lock(&mutex);
}

static void unlock(void)
{
    pthread_mutex_unlock(&mutex);
}

__attribute__((constructor)) static void hold_the_lock_across_fork(void)
{
    pthread_atfork(lock, unlock, unlock);
}

double monotonic_seconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static memo_entry *slot_of(memo *table, uint64_t key)
{
    return &table->slots[(key >> 32) % MEMO_SLOTS];
}

void memo_put(memo *table, uint64_t key, const void *value, size_t bytes, double seconds)
{
    memo_entry entry = {key, monotonic_seconds() + seconds, bytes, NULL};

    if (bytes > 0 && (entry.value = malloc(bytes)))
        memcpy(entry.value, value, bytes);
    else if (bytes > 0)
        entry = (memo_entry){0};
    lock();
    void *old = slot_of(table, key)->value;
    *slot_of(table, key) = entry;
    unlock();
    free(old);
}

bool memo_get(memo *table, uint64_t key, void *value)
{
    const memo_entry *entry = slot_of(table, key);
    const double now = monotonic_seconds();

    lock();
    const bool found = entry->key == key && now < entry->expiry;
    if (found && value)
        memcpy(value, entry->value, entry->bytes);
    unlock();
    return found;
}

void memo_forget(memo *table, uint64_t key)
{
    memo_put(table, key, NULL, 0, -INFINITY);
}

void memo_add(memo *table, uint64_t key)
{
    memo_put(table, key, NULL, 0, INFINITY);
}

bool memo_has(memo *table, uint64_t key)
{
    return memo_get(table, key, NULL);
}
