/* Decoded rows, in a cache of bounded size. Any thread may call these.
 *
 * The unit is a *run*: a small row group, or a few megabytes of a large one. A group can only be
 * decoded from its start, so a *cursor* that has given one run is kept open for the next. */
#ifndef STK_FORMATS_PARQUET_CACHE_H
#define STK_FORMATS_PARQUET_CACHE_H

#include "formats/parquet/cursor.h"

typedef struct stk_run_cache stk_run_cache;

/* `table` must outlive it. Destroy it after a failure too. */
stk_status stk_run_cache_create(const stk_parquet_files *table, int64_t budget,
                                stk_run_cache **cache);
void stk_run_cache_destroy(stk_run_cache *cache); /* accepts NULL */

/* What a group takes in the cache, by estimate. */
int64_t stk_cached_group_bytes(const stk_run_cache *cache, const stk_row_group *group);
/* Before the first read: says how much that is for all groups that will be. Gives whether it fits.
 */
bool stk_expect_cached_bytes(stk_run_cache *cache, double bytes);
/* How many groups can be read side by side without opening any twice; 0 if all are single runs. */
int stk_cursor_limit(const stk_run_cache *cache);
/* How many rows have been decoded so far, counting each time. */
int64_t stk_decoded_rows(const stk_run_cache *cache);

/* Gives a reference to the run that holds a row. `*may_hold` is false while so many runs that have
 * left the cache are still held that this one should be released at once. */
stk_status stk_take_run(stk_run_cache *cache, int64_t row, stk_run **run, bool *may_hold);

/* The rows lie in one group. */
void stk_advise_runs(stk_run_cache *cache, stk_advice advice, int64_t begin, int64_t end);

#endif
