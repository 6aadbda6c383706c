/* Disk caches in the test's folder, and objects whose bytes can be worked out. */
#ifndef STK_TESTS_CACHES_H
#define STK_TESTS_CACHES_H

#include "storage/cache.h"
#include "temp_folder.h"

#include <stdatomic.h>

enum { PAGE = STK_CACHE_PAGE, MIB = 1 << 20 };

extern atomic_int cache_warnings; /* since a cache was last opened */
extern char cache_warning[1024];

stk_cache *open_cache(int64_t budget);  /* in `temp_folder` */
const char *in_cache(const char *name); /* a path in its own folder; valid until the next call */

stk_cached_object object_of(int number, uint64_t version, int64_t size);
void store(stk_cache *cache, const stk_cached_object *object, int64_t offset, int64_t bytes);
/* Gives how many bytes the cache had, or -1 if any of them was wrong. */
int64_t load(stk_cache *cache, const stk_cached_object *object, int64_t offset, int64_t bytes);
bool has_record(stk_cache *cache, int number, const char *text);
stk_cache_key key_for(int number);

/* What `temp_folder` takes, with all that is in it: the greater of its size and its blocks. */
int64_t bytes_on_disk(void);

#endif
