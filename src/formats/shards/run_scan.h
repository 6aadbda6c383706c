/* Making a run's table of members, and holding it to what the shard's count promised. */
#ifndef STK_FORMATS_SHARDS_RUN_SCAN_H
#define STK_FORMATS_SHARDS_RUN_SCAN_H

#include "formats/shards/table.h"

/* Under the table's lock. One more follows a shard's last, and starts at STK_FAR. */
typedef struct stk_run {
    int64_t start;        /* or -1 */
    stk_members *members; /* or NULL. If they are too few, they have an error. */
    int32_t runs_left;    /* of those that were announced together, from this one on */
    int16_t holds;
    int16_t refusals; /* how often the error of its members has been given */
    bool is_scanning, is_loaded;
} stk_run;

/* Where the run's bytes end, or -1 if that is not known. */
int64_t stk_end_of_run(const stk_shard *shard, const stk_run *run);

/* Fails with the error of the run's members. A missing shard may come back, so that is forgotten
 * once it has been given for each sample. */
stk_status stk_raise_run_error(const stk_shard_table *table, const stk_shard *shard, stk_run *run);

/* Gives `run` its members, and those before it that it takes to get there. Its reads go on to about
 * the start of `end`, and are of `least_bytes` or more. Called and left with the lock held. */
stk_status stk_scan_up_to(stk_shard_table *table, stk_shard *shard, stk_run *run,
                          const stk_run *end, int64_t least_bytes);

#endif
