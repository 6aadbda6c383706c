/* Passes through a row group, and decodes a *run* of its rows at a time. */
#ifndef STK_FORMATS_PARQUET_CURSOR_H
#define STK_FORMATS_PARQUET_CURSOR_H

#include "formats/parquet/files.h"
#include "os/call_thread.h"

#include <stdatomic.h>

typedef struct stk_run {
    atomic_int references;
    struct ArrowArray batch;
    int64_t first; /* among the rows of all files */
    int64_t bytes;

    /* The cache's, under its lock. */
    int64_t slot;
    int64_t unread; /* rows; at most 0 once it has served its purpose */
    struct stk_run *older, *newer;

    stk_arrow_column columns[];
} stk_run;

void stk_run_release(void *run); /* accepts NULL */

/* For one thread at a time. It starts out as zeros. */
typedef struct stk_cursor {
    void *handle; /* the decoder's; NULL while it is closed */
    stk_parquet_input input;
    /* Arrow's allocator keeps what each thread has freed, and the I/O stage has hundreds. */
    stk_call_thread *thread;
} stk_cursor;

typedef struct stk_run_request {
    const stk_parquet_files *table;
    const stk_row_group *group;
    int64_t run_length;
    int64_t number; /* 0, or the one after the cursor's last */
} stk_run_request;

/* The cursor closes at the group's end, and at a failure. `*is_damage` then says that the fault is
 * the group's own, and not that of storage or memory. */
stk_status stk_decode_run(stk_cursor *cursor, const stk_run_request *request, stk_run **run,
                          bool *is_damage);
void stk_cursor_destroy(stk_cursor *cursor, const stk_parquet_files *table);

#endif
