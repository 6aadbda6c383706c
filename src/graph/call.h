/* A call: an operator with its arguments checked, and all else of a node but what it is wired to.
 * It never changes once made, so graphs and plans share it. */
#ifndef STK_GRAPH_CALL_H
#define STK_GRAPH_CALL_H

#include "graph/field.h"

#include <stdatomic.h>
#include <stoker/stoker.h>

typedef struct stk_common_args {
    stk_backend device;
    const char *name;
    int64_t seed;
    bool preserve;
    const stk_tensor *only_for; /* the last field, and so the last input; never read */
} stk_common_args;

typedef enum stk_presence { STK_DEFAULTED, STK_CONSTANT, STK_VARYING } stk_presence;

typedef struct stk_setting {
    const stk_field *field;
    stk_arg value; /* as it was given, under the parameter's present name; a port is meaningless */
} stk_setting;

typedef struct stk_call {
    atomic_int references;
    const stk_op *op;
    const char *origin; /* or NULL */
    bool clone;

    stk_fields fields;
    void *args; /* the operator's struct, and after it the common one */
    const stk_common_args *common;
    uint8_t *presence; /* a stk_presence at the offset of each field */

    /* In the order of `fields`, without hints. The varying ones are the inputs after the
     * positional ones, in that order too. */
    stk_setting *settings;
    int setting_count;
    const stk_field **varying;

    int positional_count, input_count, output_count;
    bool guarded; /* its last input only says which samples it runs for */

    void **blocks; /* all the memory behind the above */
    size_t block_count, block_capacity;
} stk_call;

/* `spec->op` and `spec->descriptor` are not read. */
stk_status stk_call_create(const stk_op *op, const stk_node_spec *spec, stk_call **call);
stk_call *stk_call_retain(stk_call *call);
void stk_call_release(stk_call *call);

/* Whether a node on the GPU gets that input there. */
static inline bool stk_call_takes_on_device(const stk_call *call, int input)
{
    return input < call->positional_count &&
           !(call->op->host_inputs >> (input < 63 ? input : 63) & 1);
}

/* Whether they have the same operator and arguments. */
bool stk_call_equal(const stk_call *a, const stk_call *b);
/* The field of an argument; NULL if the operator has none of that name and kind. */
const void *stk_call_argument(const stk_call *call, const char *name, stk_param_kind kind);
/* The value of a bool argument; false if the operator has none of that name. */
bool stk_call_flag(const stk_call *call, const char *name);

#endif
