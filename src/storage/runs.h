/* A file of many samples, and the runs of them that a loader has announced. A run is fetched in one
 * request, by its prefetch or by the first read in it. Any thread may call these. */
#ifndef STK_STORAGE_RUNS_H
#define STK_STORAGE_RUNS_H

#include "storage/extents.h"

typedef struct stk_runs stk_runs;

/* `storage` is that of stk_node_storage(). Destroy it after a failure too. */
stk_status stk_runs_create(const stk_storage *storage, const stk_container *file, stk_runs **runs);
void stk_runs_destroy(stk_runs *runs); /* accepts NULL */

/* Both take offsets in the file. */
void stk_runs_advise(stk_runs *runs, stk_advice advice, int64_t begin, int64_t end);
stk_status stk_runs_read(stk_runs *runs, int64_t begin, int64_t end, void *to);

#endif
