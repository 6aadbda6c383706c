/* The disk cache: parts of remote objects, and small records, in a folder that the ranks and jobs
 * of a machine share. Any thread may call these.
 *
 * Nothing here fails. What cannot be stored is left out, with one warning, and what cannot be read
 * back whole is a miss. */
#ifndef STK_STORAGE_CACHE_H
#define STK_STORAGE_CACHE_H

#include <limits.h>
#include <stoker/stoker.h>

enum { STK_CACHE_PAGE = 1 << 16 }; /* An object is kept in pages, of which its last may be short. */

typedef struct stk_cache stk_cache;

typedef struct stk_cache_key {
    uint64_t high, low;
} stk_cache_key;

stk_cache_key stk_cache_key_of(const void *data, size_t bytes);

typedef struct stk_cached_object {
    stk_cache_key key; /* of its name */
    uint64_t version;
    int64_t size;
} stk_cached_object;

typedef struct stk_cache_settings {
    char folder[PATH_MAX];
    int64_t budget; /* 0 if there is no cache */
} stk_cache_settings;

stk_status stk_cache_read_settings(const stk_options *options, stk_cache_settings *settings);

/* Gives NULL if the options, which must outlive it, ask for none. It leaves the disk alone until
 * it is used. The functions below accept NULL, which is a cache that keeps nothing. */
stk_status stk_cache_open(const stk_options *options, stk_cache **cache);
void stk_cache_close(stk_cache *cache);
int64_t stk_cache_budget(const stk_cache *cache);

/* Objects. A range may start and end anywhere inside of one. */

/* False if no version of the object has that byte here, so that it need not be asked for its own.
 */
bool stk_cache_may_hold(stk_cache *cache, stk_cache_key key, int64_t offset);
/* Copies from `offset` on up to the first page that is missing. Gives how many bytes that were. It
 * may overwrite the rest of `to`. */
int64_t stk_cache_read(stk_cache *cache, const stk_cached_object *object, int64_t offset, void *to,
                       int64_t bytes);
/* How many of the bytes from `offset` on are missing, up to the first page that seems to be here.
 */
int64_t stk_cache_count_missing(stk_cache *cache, const stk_cached_object *object, int64_t offset,
                                int64_t bytes);
/* Stores the pages that lie wholly in the range. */
void stk_cache_write(stk_cache *cache, const stk_cached_object *object, int64_t offset,
                     const void *data, int64_t bytes);

/* Records, such as the result of a scan. Objects never push them out. */

char *stk_cache_load_record(stk_cache *cache, stk_cache_key key); /* or NULL; the caller frees it */
void stk_cache_store_record(stk_cache *cache, stk_cache_key key, const char *text);
void stk_cache_remove_record(stk_cache *cache, stk_cache_key key);
/* The same for records that are not text. */
void *stk_cache_load_bytes(stk_cache *cache, stk_cache_key key, size_t *bytes);
void stk_cache_store_bytes(stk_cache *cache, stk_cache_key key, const void *data, size_t bytes);

/* Locks, so that one thread of the machine fetches what several want. They go with their process.
 */

typedef struct stk_cache_lock {
    int descriptor; /* or -1 */
} stk_cache_lock;

/* Locks the pages that the range meets. Gives false if someone else has one of them. Where locks
 * are not to be had, it gives true. */
bool stk_cache_try_lock(stk_cache *cache, stk_cache_key key, int64_t offset, int64_t bytes,
                        stk_cache_lock *lock);
void stk_cache_unlock(stk_cache_lock *lock); /* after true */

#endif
