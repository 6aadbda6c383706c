/* The cache is one flat folder, with these files:
 *
 *   KEY-N.pages  segment N of an object (objects.c)
 *   KEY.record   a record (records.c)
 *   lock         the count of the bytes in use (usage.c). All locks are on ranges of it.
 *
 * Whatever is read is checked against a checksum, so readers take no lock, and nothing is synced.
 */
#ifndef STK_STORAGE_CACHE_INTERNAL_H
#define STK_STORAGE_CACHE_INTERNAL_H

#include "storage/cache.h"

#include <stdatomic.h>
#include <sys/stat.h>

#define STK_CACHE_FOLDER "stoker-cache-v1"

enum {
    STK_CACHE_BLOCK = 4096,
    /* The lock file, the folder above, and what one more name can add to the folder. */
    STK_CACHE_OVERHEAD = 5 * STK_CACHE_BLOCK,
    STK_CACHE_RECORD_SHARE = 4, /* Records that take up to 1 / this of the budget are kept. */
    STK_CACHE_NAME_SIZE = 56,
};

/* Offsets in the lock file. */
enum { STK_CACHE_USAGE_LOCK, STK_CACHE_EVICTION_LOCK, STK_CACHE_PAGE_LOCKS };

struct stk_cache {
    const stk_options *options;
    stk_cache_settings settings;
    atomic_int folder;     /* -1 until it is first used, and then never changed */
    atomic_bool is_shared; /* with the folder's group. It is set before `folder`. */
    atomic_bool has_warned;
    atomic_int_least64_t paused_until_ns; /* Nothing is stored before that. */
};

/* folder.c. Descriptors are -1 on failure, with errno set. */

int stk_cache_folder(stk_cache *cache); /* makes it if need be; the cache closes it */
int stk_cache_open_file(stk_cache *cache, const char *name, int flags);
/* The same, for writing. It must be a plain file that has no other name. */
int stk_cache_open_own_file(stk_cache *cache, const char *name, int flags, int64_t *size);
int stk_cache_open_lock_file(stk_cache *cache); /* for stk_lock_file_close() */
void stk_cache_close_file(int file);            /* It accepts -1, and keeps errno. */
int64_t stk_cache_read_file(int file, void *to, int64_t bytes, int64_t offset); /* what it got */
bool stk_cache_write_file(int file, const void *data, int64_t bytes, int64_t offset);

/* Only a cache's first warning is sent. These give false. */
bool stk_cache_warn(stk_cache *cache, const char *cause);
bool stk_cache_warn_errno(stk_cache *cache);

/* keys.c */

typedef enum { STK_CACHE_FOREIGN, STK_CACHE_SEGMENT, STK_CACHE_RECORD } stk_cache_file_kind;
typedef struct stk_cache_name {
    char text[STK_CACHE_NAME_SIZE];
} stk_cache_name;

stk_cache_name stk_cache_segment_name(stk_cache_key key, int64_t segment);
stk_cache_name stk_cache_record_name(stk_cache_key key);
stk_cache_file_kind stk_cache_kind_of(const char *name);

/* usage.c */

/* The count is never below what the files take. It is raised before a file grows, and lowered
 * after one is deleted, so a process that is killed leaves it too high, until the next recount. */
typedef struct stk_cache_usage {
    int64_t bytes;
    uint64_t ever_added;
    int64_t counted_at; /* in seconds since 1970, or 0 if `bytes` is not known */
} stk_cache_usage;

/* Gives the lock file, to be closed soon. A failure has been warned of. */
int stk_cache_lock_usage(stk_cache *cache, stk_cache_usage *usage);
bool stk_cache_save_usage(stk_cache *cache, int lock, const stk_cache_usage *usage);
/* One step of waiting for another process. Gives false once that has taken too long. */
bool stk_cache_wait(stk_cache *cache, int64_t since_ns);

int64_t stk_cache_cost(int64_t file_size); /* the most that it takes on the disk */

/* What the files may take in all: the budget, or less if the disk is nearly full. */
typedef struct stk_cache_capacity {
    int64_t bytes;
    bool is_by_disk;
} stk_cache_capacity;

bool stk_cache_measure(stk_cache *cache, int64_t used, stk_cache_capacity *capacity);

/* eviction.c */

typedef enum { STK_EVICTION_DONE, STK_EVICTION_BUSY, STK_EVICTION_FAILED } stk_eviction_result;

/* Frees at least `wanted` bytes, unless someone else is evicting. */
stk_eviction_result stk_cache_evict(stk_cache *cache, int64_t wanted);
void stk_cache_mark_used(int file);

/* reserve.c */

typedef struct stk_cache_reservation {
    int lock;
    bool is_nearly_full;
} stk_cache_reservation;

int64_t stk_cache_max_file_size(const stk_cache *cache);
void stk_cache_warn_of_size(stk_cache *cache, int64_t size); /* of a file that is larger */

/* Files are made, and grow, only between a reservation and its release. */
bool stk_cache_reserve(stk_cache *cache, int64_t bytes, stk_cache_reservation *reservation);
void stk_cache_release(stk_cache *cache, const stk_cache_reservation *reservation);

#endif
