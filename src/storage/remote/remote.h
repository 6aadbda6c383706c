/* A pipeline's use of services: storage where each call is slow, and may fail in passing.
 *
 * objects.c   the size and version that each object had at first
 * request.c   one call, with its retries
 * download.c  one range, from the service to the caller and the cache
 * read.c      any range: from the cache where it can, and in parallel if it is long
 * files.c     all that as an ordinary storage */
#ifndef STK_STORAGE_REMOTE_REMOTE_H
#define STK_STORAGE_REMOTE_REMOTE_H

#include "storage/backoff.h"
#include "storage/cache.h"

#include <stdatomic.h>
#include <stoker/storage.h>

/* The times are summed over threads. */
typedef struct stk_traffic {
    int64_t requests, retries;
    int64_t fetched_bytes, cached_bytes; /* that came from services, and from the cache */
    int64_t network_ns, cache_ns;
} stk_traffic;

/* A call that has used up its time. For a while, calls for that object go on from its count. */
typedef struct stk_given_up {
    uint64_t key;
    int tries;
    int64_t since_ns, until_ns;
} stk_given_up;

enum { STK_REMEMBERED_FAILURES = 512, STK_MAX_USED_SERVICES = 8 };

typedef struct stk_remote {
    stk_backoff *backoff;
    stk_cache *cache;     /* or NULL */
    uint64_t own_version; /* of the objects that have none, so that only this run trusts them */
    atomic_bool honours_ranges; /* by the last answer that showed it */
    atomic_bool has_warned_of_ranges;
    atomic_bool dwarfs_cache; /* Nothing would still be there when it is read again. */

    pthread_mutex_t lock; /* guards the rest */
    stk_traffic traffic;
    struct stk_used_service {
        void (*close_idle)(void *context);
        void *context;
    } used[STK_MAX_USED_SERVICES];
    struct stk_known_object *known; /* a hash table */
    size_t known_count, known_capacity;
    stk_given_up given_up[STK_REMEMBERED_FAILURES];
} stk_remote;

/* For one thread at a time. */
typedef struct stk_object {
    stk_remote *remote;
    const stk_storage *service;
    const char *name;
    stk_cached_object id; /* its size is -1 until it is known */
} stk_object;

/* objects.c */
stk_status stk_remote_init(stk_remote *remote, stk_backoff *backoff);
void stk_remote_destroy(stk_remote *remote);
void stk_note_service(stk_remote *remote, const stk_storage *service); /* that it has called */
void stk_add_traffic(stk_remote *remote, stk_traffic more);
stk_traffic stk_remote_traffic(stk_remote *remote);

stk_object stk_find_object(stk_remote *remote, const stk_storage *service, const char *name);
void stk_recall_object(stk_object *object); /* learns what other threads have, since then */
/* Takes what a service has said of the object. Fails if it said something else before. */
stk_status stk_confirm_object(stk_object *object, const stk_file_info *info);

/* request.c. A call is the first member of its maker's own struct, which the callbacks cast to. */
typedef struct stk_call_to_service {
    stk_request request;
    stk_object *object;
    bool has_advanced; /* The callbacks set this, and the next try then comes at once. */
    bool is_done;      /* They set this before they fail, in order to end the call early. */
    void (*prepare)(struct stk_call_to_service *call); /* before each try; or NULL */
} stk_call_to_service;

stk_status stk_call_service(stk_call_to_service *call);
stk_status stk_stat_object(stk_object *object, stk_file_info *info);
stk_status stk_list_objects(stk_object *folder, stk_entry_visitor *visit, void *visitor);

/* download.c and read.c. Both give fewer bytes only at the object's end, and make it known. A
 * download `keeps` them in the cache. */
stk_status stk_download(stk_object *object, bool keeps, int64_t offset, void *to, int64_t bytes,
                        int64_t *got);
stk_status stk_read_object(stk_object *object, int64_t offset, void *to, int64_t bytes,
                           int64_t *got);

/* files.c. `context` is an stk_object, which need not outlast the call. */
extern const stk_storage stk_remote_files;

#endif
