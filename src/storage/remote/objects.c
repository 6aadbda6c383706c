#include "base/address.h"
#include "base/alloc.h"
#include "base/error.h"
#include "os/entropy.h"
#include "storage/remote/remote.h"

#include <string.h>

/* Objects past the table's last size are looked up anew each time. */
enum { LEAST_CAPACITY = 1 << 8, GREATEST_CAPACITY = 1 << 22 };

typedef struct stk_known_object {
    uint64_t key; /* 0 in an empty slot */
    uint64_t version;
    int64_t size;
} known_object;

stk_status stk_remote_init(stk_remote *remote, stk_backoff *backoff)
{
    remote->backoff = backoff;
    remote->own_version = stk_entropy();
    pthread_mutex_init(&remote->lock, NULL);
    return stk_cache_open(backoff->options, &remote->cache);
}

void stk_remote_destroy(stk_remote *remote)
{
    for (int i = 0; i < STK_MAX_USED_SERVICES && remote->used[i].close_idle; i++)
        remote->used[i].close_idle(remote->used[i].context);
    stk_cache_close(remote->cache);
    stk_free(remote->known);
    pthread_mutex_destroy(&remote->lock);
}

void stk_note_service(stk_remote *remote, const stk_storage *service)
{
    pthread_mutex_lock(&remote->lock);
    for (struct stk_used_service *at = remote->used; at < remote->used + STK_MAX_USED_SERVICES;
         at++)
        if (!at->close_idle ||
            (at->close_idle == service->close_idle && at->context == service->context)) {
            *at = (struct stk_used_service){service->close_idle, service->context};
            break;
        }
    pthread_mutex_unlock(&remote->lock);
}

void stk_add_traffic(stk_remote *remote, stk_traffic more)
{
    stk_traffic *sum = &remote->traffic;

    pthread_mutex_lock(&remote->lock);
    sum->requests += more.requests;
    sum->retries += more.retries;
    sum->fetched_bytes += more.fetched_bytes;
    sum->cached_bytes += more.cached_bytes;
    sum->network_ns += more.network_ns;
    sum->cache_ns += more.cache_ns;
    pthread_mutex_unlock(&remote->lock);
}

stk_traffic stk_remote_traffic(stk_remote *remote)
{
    pthread_mutex_lock(&remote->lock);
    const stk_traffic traffic = remote->traffic;
    pthread_mutex_unlock(&remote->lock);
    return traffic;
}

/* The table. These three are under the lock. */

static known_object *slot_of(known_object *table, size_t capacity, uint64_t key)
{
    size_t at = (key >> 1) % capacity;

    while (table[at].key && table[at].key != key)
        at = (at + 1) % capacity;
    return &table[at];
}

static stk_status grow(stk_remote *remote)
{
    const size_t capacity = remote->known ? 2 * remote->known_capacity : LEAST_CAPACITY;
    known_object *table = NULL;

    STK_TRY(STK_NEW(table, capacity));
    for (size_t i = 0; remote->known && i < remote->known_capacity; i++)
        if (remote->known[i].key)
            *slot_of(table, capacity, remote->known[i].key) = remote->known[i];
    stk_free(remote->known);
    remote->known = table;
    remote->known_capacity = capacity;
    return STK_OK;
}

/* If the object is there already, `*entry` becomes what is there. */
static stk_status insert(stk_remote *remote, known_object *entry)
{
    const bool is_full = remote->known_count >= remote->known_capacity / 4 * 3;

    if (is_full && remote->known_capacity < GREATEST_CAPACITY)
        STK_TRY(grow(remote));
    known_object *slot = slot_of(remote->known, remote->known_capacity, entry->key);
    if (slot->key) {
        *entry = *slot;
    } else if (remote->known_count < remote->known_capacity / 4 * 3) {
        *slot = *entry;
        remote->known_count++;
    }
    return STK_OK;
}

static uint64_t key_of(const stk_object *object)
{
    return object->id.key.low | 1;
}

void stk_recall_object(stk_object *object)
{
    stk_remote *remote = object->remote;

    pthread_mutex_lock(&remote->lock);
    const known_object *slot =
        remote->known ? slot_of(remote->known, remote->known_capacity, key_of(object)) : NULL;
    if (slot && slot->key) {
        object->id.version = slot->version;
        object->id.size = slot->size;
    }
    pthread_mutex_unlock(&remote->lock);
}

stk_object stk_find_object(stk_remote *remote, const stk_storage *service, const char *name)
{
    char buffer[PATH_MAX];
    const char *identity = stk_address_identity(name, buffer);
    stk_object object = {
        remote, service, name, {stk_cache_key_of(identity, strlen(identity)), .size = -1}};

    stk_recall_object(&object);
    return object;
}

stk_status stk_confirm_object(stk_object *object, const stk_file_info *info)
{
    stk_remote *remote = object->remote;
    const uint64_t version = info->version ? info->version : remote->own_version;

    if (object->id.size < 0) {
        known_object first = {key_of(object), version, info->size};
        pthread_mutex_lock(&remote->lock);
        const stk_status status = insert(remote, &first);
        pthread_mutex_unlock(&remote->lock);
        STK_TRY(status);
        object->id.version = first.version;
        object->id.size = first.size;
    }
    if (object->id.version == version && object->id.size == info->size)
        return STK_OK;
    stk_fail(STK_ERROR_IO,
             "\"%s\" has changed: the server now gives another %s, so it was replaced after the "
             "pipeline began to read it; build the pipeline anew to read the new one",
             object->name, object->id.size == info->size ? "ETag or date" : "size");
    return stk_flag_error(STK_ERROR_IO, STK_CHANGED);
}
