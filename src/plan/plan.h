/* The plan: how a graph is run. It starts as a copy of the graph, and passes change it in turn. */
#ifndef STK_PLAN_PLAN_H
#define STK_PLAN_PLAN_H

#include "base/list.h"
#include "graph/graph.h"
#include "os/cpu_share.h"
#include "storage/stack.h"
#include "workspace/workspace.h"

enum { STK_NONE = -1 };

/* One output of one node. */
typedef struct stk_plan_value {
    int node;
    stk_sample known; /* what `infer` found out; present, with data, if it is a constant */
    bool on_gpu;
    int twin; /* the same on the other device, or STK_NONE */
    int uses; /* by live nodes, and as an output of the pipeline */
    bool is_output;
    bool leaves_branch; /* is read by more than the nodes with its own node's guard */
    bool follows_index; /* may change if a loader's sample is replaced by another */
    int reader_units;   /* how many read it from a batch; if none do, it never leaves its worker */
    int last_reader;    /* of those units */
} stk_plan_value;

typedef enum stk_transfer { STK_NO_TRANSFER, STK_UPLOAD, STK_DOWNLOAD } stk_transfer;

/* Inputs come before their readers. */
typedef struct stk_plan_node {
    stk_instance instance;
    int graph_id; /* STK_NONE for a transfer, an unpack node or a stage */
    int unpacked; /* if it packs: the value that its unpack node makes */
    stk_transfer transfer;
    bool falls_back; /* to the CPU, for want of a kernel */
    int *inputs;     /* values */
    int first_output;
    bool live; /* a pass that removes a node clears this */
    bool folded;
    bool opened;
    bool is_inferred_again;
    stk_shared_blocks *blocks; /* that it shuffles by without a loader, if it has made them */
    int leader; /* the node that makes only the window of input 0 that is needed, or STK_NONE */
    bool leads; /* a node of its own unit */
    /* A chain may go on from a pack node to the GPU, where each node has a unit of its own. */
    int follower;          /* the next there, passing over the unpack node; or STK_NONE */
    stk_list other_inputs; /* the pack node reads its followers' arguments, and each its packet */
    int unit;
    bool is_read_ahead; /* when storage is slow */
    stk_list expiring;  /* the values of its unit that are done with once it has run */
    int stream;
    bool sends;     /* records an event for other streams */
    stk_list waits; /* for the events of these nodes */
} stk_plan_node;

typedef enum stk_unit_kind {
    STK_UNIT_SEGMENT, /* re-entrant per-sample nodes */
    STK_UNIT_SERIAL,  /* one node, one sample at a time */
    STK_UNIT_JOIN,    /* one node, the whole batch at once */
    STK_UNIT_GPU,     /* one node, whose work is put on a stream */
    STK_UNIT_OUTPUTS, /* makes the outputs contiguous; always the last unit */
} stk_unit_kind;

/* What the executor schedules. Producers come before their consumers. */
typedef struct stk_plan_unit {
    stk_unit_kind kind;
    stk_backend backend;
    bool awaits_gpu;      /* is done only when the GPU is */
    bool changes_backend; /* feeds a unit of another */
    bool in_order;        /* an iteration waits for the one before it */
    bool feeds_caller;    /* makes an output, or nothing that another unit reads */
    stk_list nodes;       /* in the order in which they run; a leader right before its follower */
    stk_list reads;       /* of those, the ones that are read ahead, and all that they need */
    stk_list imports, exports;     /* values */
    stk_list producers, consumers; /* units; the last one is nobody's consumer */

    /* Under a loader that replaces bad samples; see plan_substitutes.c. */
    bool substitutes; /* puts another sample in a bad one's place, and goes on */
    stk_list sources; /* the earlier units that it then runs again, for that sample */
    int waits_for;    /* a unit that may still replace samples, or STK_NONE */
} stk_plan_unit;

typedef struct stk_plan_output {
    int value;
    stk_tensor expected;
    bool is_repeat; /* of an earlier output */
} stk_plan_output;

/* The sources that a pipeline mixes; see find_sources.c. Without a mix, there is one. */
typedef struct stk_plan_mix {
    const stk_instance *node; /* or NULL */
    int count;
    int64_t *lengths;       /* of each one's first reader; 0 if it has none */
    const int64_t *weights; /* NULL if none were given */
    int64_t epoch_size;     /* or 0 */
    stk_mixture *mixture;   /* for a run without a loader */
} stk_plan_mix;

typedef struct stk_plan {
    stk_options options;
    stk_option_texts option_texts;
    stk_cpu_list cpus; /* that its threads are tied to; none without set_affinity */
    stk_plan_node *nodes;
    stk_plan_value *values;
    stk_plan_unit *units;
    stk_plan_output *outputs;
    int node_count, value_count, unit_count, output_count;
    size_t node_capacity, value_capacity;
    stk_plan_mix mix;
    bool has_gpu; /* if not, everything is placed on the CPU */
    int stream_count;
    int last_units[STK_MAX_STREAMS];
    stk_thread_context context; /* for the callbacks that run at build */
    stk_pipeline_storage storage;
    stk_storage_stack *shared_storage; /* of the nodes that are not said to read */
    char *dump_folder;
    int dump_count;
} stk_plan;

/* `options` has its defaults filled in. */
stk_status stk_plan_create(const stk_graph *graph, const stk_options *options, bool optimize,
                           stk_storage_finder *storages, stk_plan **plan);
void stk_plan_destroy(stk_plan *plan);

static inline int stk_extra_streams(const stk_plan *plan, const stk_plan_node *node)
{
    const bool gets_them =
        node->instance.backend != STK_CPU && plan->options.stream_policy != STK_STREAMS_SINGLE;
    return gets_them ? node->instance.call->op->extra_streams : 0;
}

static inline int stk_plan_depth(const stk_plan *plan)
{
    return STK_MAX(plan->options.cpu_queue_depth,
                   plan->stream_count ? plan->options.gpu_queue_depth : 0);
}

/* A live node by name. If there is none, gives NULL and sets the message. */
const stk_plan_node *stk_plan_find(const stk_plan *plan, const char *name);

static inline stk_block_source stk_block_source_of(const stk_instance *reader)
{
    const stk_op *op = reader->call->op;
    return (stk_block_source){reader->state, reader->order.count, op->block_end, op->stored_index};
}

/* False if it is not a live reader. */
bool stk_describe_reader(const stk_plan_node *node, stk_reader_info *info);

static inline bool stk_node_has(const stk_plan_node *node, unsigned traits)
{
    return node->instance.call->op->traits & traits;
}

/* The values that a node needs: its inputs, and then its `other_inputs`. */
static inline int stk_needed_count(const stk_plan_node *node)
{
    return node->instance.call->input_count + node->other_inputs.count;
}

static inline int stk_needed_value(const stk_plan_node *node, int index)
{
    const int own = node->instance.call->input_count;
    return index < own ? node->inputs[index] : node->other_inputs.at[index - own];
}

/* The value whose samples the node runs for, or STK_NONE. */
static inline int stk_guard_of(const stk_plan_node *node)
{
    const stk_call *call = node->instance.call;
    return call->guarded ? node->inputs[call->input_count - 1] : STK_NONE;
}

static inline stk_plan_node *stk_producer(const stk_plan *plan, int value)
{
    return &plan->nodes[plan->values[value].node];
}

#endif
