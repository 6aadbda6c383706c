/* The I/O stage: threads that do nothing but read samples before the workers need them.
 *
 * While storage answers at once, the stage is off and a worker reads its own samples, which leaves
 * them in its cache. Once reads are seen to wait, it reads the samples of the jobs that it has, in
 * order, until `read_ahead_bytes` are waiting to be taken. A read that fails here leaves no trace:
 * the worker does it again, and reports what it meets. Whether it is on or not, it also lets
 * readers prefetch the runs of samples that a loader names.
 *
 * The stage has its own lock, which may be taken under the executor's. Any thread may call these.
 */
#ifndef STK_EXEC_IO_STAGE_H
#define STK_EXEC_IO_STAGE_H

#include "exec/executor.h"

typedef struct stk_io_stage stk_io_stage;
typedef struct stk_read_job stk_read_job; /* the samples of one unit in one iteration */
struct stk_iter;

stk_status stk_io_stage_create(stk_executor *executor, stk_io_stage **stage);
void stk_io_stage_stop(stk_io_stage *stage); /* starts no more reads */
/* Waits until it has nothing to do that it may. Gives false if the deadline came first. */
bool stk_io_stage_await_idle(stk_io_stage *stage, int64_t deadline_ns);
void stk_io_stage_join(stk_io_stage *stage);    /* once it is stopped and idle */
void stk_io_stage_destroy(stk_io_stage *stage); /* after that; accepts NULL */

stk_status stk_read_job_create(struct stk_iter *iter, int unit, int capacity, stk_read_job **job);
void stk_read_job_destroy(stk_read_job *job); /* once it is retired, or the stage has been joined */

/* Once the unit has its inputs. A second call does nothing, unless the job has been retired. */
void stk_io_submit(stk_io_stage *stage, stk_read_job *job);
void stk_io_cancel(stk_io_stage *stage, stk_read_job *job); /* starts no more of its reads */
/* The same, and waits for those that are under way, and drops all that was not taken. */
void stk_io_retire(stk_io_stage *stage, stk_read_job *job);

/* What stk_read_sample() gave, for the caller to release. It waits for a read that is under way.
 * NULL if the caller is to read the sample itself. */
stk_batch *stk_io_take(stk_io_stage *stage, stk_read_job *job, int sample);

/* An empty run stands for an early read of the sample `begin`. */
void stk_io_prefetch(stk_io_stage *stage, const stk_instance *reader, int64_t begin, int64_t end);

/* Says how long a read slept, whoever made it. */
void stk_io_note_wait(stk_io_stage *stage, int64_t ns);

/* How many samples are worth having submitted; 0 while it is off. */
int64_t stk_io_window(stk_io_stage *stage);

stk_thread_status *stk_io_thread_status(stk_io_stage *stage, int index); /* NULL past the last */

#endif
