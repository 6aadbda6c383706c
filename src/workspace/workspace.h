/* The engine's side of the workspace: how an operator's callbacks get called. Each thread has a
 * context, and with it a workspace for each node. */
#ifndef STK_WORKSPACE_WORKSPACE_H
#define STK_WORKSPACE_WORKSPACE_H

#include "graph/call.h"
#include "order/mixture.h"
#include "order/pick.h"
#include "order/shards.h"
#include "tensor/arena.h"
#include "tensor/batch.h"
#include "workspace/kept_samples.h"
#include "workspace/thread_status.h"

/* A node, as all threads share it. */
typedef struct stk_instance {
    stk_call *call;
    const char *name;
    stk_backend backend; /* where it does run */
    bool is_join;
    bool packs;            /* is the pack node of a mixed one */
    const stk_op *unpacks; /* is the unpack node of this operator */
    int chain_place;       /* among the GPU's nodes that follow an unpack node, from 1; or 0 */
    bool defers_reads, takes_deferred_reads; /* see deferred_reads.h */
    int number;                              /* in the plan */
    uint64_t random_place;                   /* among the random nodes */
    void *state;
    struct stk_storage_stack *storage;
    stk_shard_order order;      /* of a reader that has `read` */
    stk_kept_samples *kept;     /* of a reader that has `advise` */
    const stk_mixture *mixture; /* the pipeline's, for the node that mixes and those in a source */
    int source;                 /* which that is; 0 without a mix */
} stk_instance;

enum { STK_MAX_RECORDED_DRAWS = 16 };

/* What a node did to a sample that was watched. */
typedef struct stk_replay_record {
    bool ran;
    int output; /* the first that has the sample */
    int draw_count;
    double draws[STK_MAX_RECORDED_DRAWS];
    char *source; /* of a reader */
} stk_replay_record;

stk_status stk_record_for_replay(stk_workspace *ws);
void stk_free_replay_records(stk_replay_record *replay_records, int count);

typedef struct stk_thread_context {
    const stk_options *options;
    stk_pool *pool;
    bool owns_pool;
    stk_arena sample_memory; /* until stk_context_clear() */
    stk_arena scratch;
    stk_thread_status status;

    int64_t iteration;
    uint64_t first_ticket;
    const stk_pick *picks;             /* a loader's, per sample; or NULL */
    stk_replay_record *replay_records; /* per node, or NULL */
    int sample;                        /* its place in the iteration */
    bool reads_early;                  /* for a reader's kept samples */
    stk_mixture_cursor *turns;         /* without a loader; made when it is needed */
} stk_thread_context;

stk_status stk_context_init(stk_thread_context *context, const stk_options *options);
void stk_context_init_on_pool(stk_thread_context *context, const stk_options *options,
                              stk_pool *pool);       /* instead */
void stk_context_clear(stk_thread_context *context); /* after each sample, or a join's batch */
void stk_context_destroy(stk_thread_context *context);

/* Where an input is found: sample i is at[i * step]. */
typedef struct stk_column {
    const stk_sample *at;
    int step;
} stk_column;

static inline const stk_sample *stk_column_sample(stk_column column, int index)
{
    return column.at + (ptrdiff_t)column.step * index;
}

/* The part of a tensor that is made. */
typedef struct stk_window {
    stk_region part;
    int64_t whole_shape[STK_MAX_RANK];
} stk_window;

typedef struct stk_launcher stk_launcher;

struct stk_workspace {
    const stk_instance *node;
    const stk_op *op;
    stk_thread_context *context;
    int64_t seed; /* the pipeline's, from which `key` came */
    uint64_t key;
    stk_launcher *launcher; /* only on the GPU */
    bool describing;        /* at build, with no sample in hand */

    /* The caller wires these up. */
    stk_column *columns;      /* per input */
    stk_batch **destinations; /* per output: the batch that it will be put in, or NULL */
    stk_workspace *follower;  /* for a pack node and those after it: the chain's next on the GPU */
    stk_column packets;       /* for a node with a `chain_place`: on the host */

    /* The sample in hand. The caller clears the outputs once they have been read. */
    const stk_sample **inputs;
    stk_sample *dense_copies; /* also of text, as plain bytes */
    stk_sample *outputs;
    void *args, *job;
    void *thread_state;
    bool has_thread_state;
    const char *source;
    int source_root;
    bool sources_differ; /* some outputs have their own */
    stk_window window;   /* of output 0, if `windowed` */
    bool windowed;
    const int64_t *input_origin;

    const int *members; /* in a join: the places of the samples that have all inputs */
    int member_count;
    stk_sample *member_outputs;
};

/* The workspace must start out zeroed, and is to be destroyed even if this fails. */
stk_status stk_workspace_init(stk_workspace *ws, const stk_instance *node,
                              stk_thread_context *context);
void stk_workspace_destroy(stk_workspace *ws);

uint64_t stk_node_key(const stk_instance *node, int64_t seed); /* from the pipeline's seed */
void stk_workspace_seed(stk_workspace *ws, int64_t seed);

/* These add the node to the thread's error. The first adds the sample in hand too. */
stk_status stk_error_in_sample(stk_status status, stk_workspace *ws);
stk_status stk_error_in_node(stk_status status, const stk_instance *node);

/* At build. The columns hold what is known of the inputs, and the outputs get the same. */
stk_status stk_workspace_infer(stk_workspace *ws);
stk_status stk_workspace_open(stk_workspace *ws, void **state);

/* Readers. The first two do nothing for other nodes, and follow `infer` and `open`. */
stk_status stk_check_reader(const stk_instance *node);
stk_status stk_open_reader(stk_instance *node);
void stk_describe_instance(const stk_instance *node, stk_reader_info *info);
stk_status stk_workspace_read(stk_workspace *ws);
const stk_field *stk_find_reader_args(const stk_fields *fields); /* the first of them, or NULL */

/* Takes the context's sample through nodes of which each makes input 0 of the next, and only the
 * window of it that the next needs. Most chains are one node. With `elapsed_ns`, adds the time
 * that each took to it. */
stk_status stk_run_chain(stk_workspace *const *chain, int length, int64_t *elapsed_ns);

/* Runs a join over `count` samples, and puts its outputs in their destinations. */
stk_status stk_run_join(stk_workspace *ws, int count, int64_t *bytes);

/* Finds the samples that have all inputs, lets `work` make their outputs, and delivers those. */
stk_status stk_run_members(stk_workspace *ws, int count, stk_status (*work)(stk_workspace *ws),
                           int64_t *bytes);
void stk_clear_members(stk_workspace *ws);

static inline stk_sample *stk_member_output(const stk_workspace *ws, int member, int output)
{
    return ws->member_outputs + (ptrdiff_t)member * ws->node->call->output_count + output;
}

/* The two parts of a mixed node. The unpack node's inputs are the packet on the GPU and on the
 * host. */
stk_status stk_workspace_pack(stk_workspace *ws);
extern const stk_op stk_unpack_op;
/* The window of the chain's node at `place` that the sample was packed for, or NULL if that node is
 * to make all of its output. The unpack node is at 0. */
const stk_window *stk_packed_window(const stk_workspace *ws, int place);

/* Steps that all of the above share. */
static inline void stk_workspace_report(const stk_workspace *ws)
{
    stk_thread_status_set(&ws->context->status, ws->node, ws->source);
}

bool stk_workspace_has_sample(const stk_workspace *ws);
stk_status stk_workspace_enter(stk_workspace *ws, int first_with_data);
stk_status stk_workspace_densify(stk_workspace *ws, int input);
void stk_workspace_hide_text(stk_workspace *ws, int input); /* see STK_OP_SEES_TEXT */
void stk_workspace_narrow(stk_workspace *ws); /* after `setup`: output 0 becomes its window */
stk_status stk_workspace_allocate(stk_workspace *ws); /* after `setup`, unless the operator does */
stk_status stk_workspace_leave(stk_workspace *ws);

#endif
