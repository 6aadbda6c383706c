/* The operators, built in and loaded, and adding nodes by their names. */
#include "api/descriptor.h"
#include "api/plugins.h"
#include "base/arith.h"
#include "base/error.h"
#include "base/sized.h"
#include "base/spelling.h"
#include "graph/graph.h"

#include <string.h>

#define STK_OPERATOR(descriptor) extern const stk_op descriptor;
#include "operators.inc"
#undef STK_OPERATOR

static const stk_op *const operators[] = {
#define STK_OPERATOR(descriptor) &(descriptor),
#include "operators.inc"
#undef STK_OPERATOR
};

const char *stk_version(void)
{
    return STK_VERSION;
}

const stk_op *stk_built_in_operator(int index)
{
    return index >= 0 && (size_t)index < STK_COUNT(operators) ? operators[index] : NULL;
}

const stk_op *stk_operator_at(int index)
{
    if (index < (int)STK_COUNT(operators))
        return stk_built_in_operator(index);
    if (stk_load_plugin_path() != STK_OK)
        return NULL;
    return stk_plugin_operator(index - (int)STK_COUNT(operators));
}

static bool answers_to(const stk_op *op, const char *name)
{
    for (const char *const *old = op->old_names; old && *old; old++)
        if (!strcmp(*old, name))
            return true;
    return !strcmp(op->name, name);
}

stk_status stk_find_operator(const char *name, const stk_op **op)
{
    stk_suggestion guess = {.typed = name};
    const stk_op *known = NULL;

    STK_TRY(stk_load_plugin_path());
    for (int i = 0; (known = stk_operator_at(i)); i++) {
        if (answers_to(known, name)) {
            *op = known;
            return STK_OK;
        }
    }
    for (int i = 0; (known = stk_operator_at(i)); i++)
        if (!(known->traits & STK_OP_HIDDEN))
            stk_guess_consider(&guess, known->name);
    return stk_guess_suggest(&guess, stk_fail(STK_ERROR_NAME, "there is no operator '%s'", name));
}

static stk_status read_spec(const stk_node_spec *given, stk_node_spec *spec, const stk_op **op)
{
    STK_TRY(STK_CHECK_SIZE(stk_node_spec, given));
    stk_widen(spec, sizeof *spec, given);
    if (!spec->op == !spec->descriptor)
        return stk_fail(STK_ERROR_ARGUMENT, "a node needs either an operator or a descriptor");
    *op = spec->descriptor;
    return spec->op ? stk_find_operator(spec->op, op) : stk_check_descriptor(spec->descriptor);
}

stk_status stk_graph_add(stk_graph *graph, const stk_node_spec *spec, stk_port *first)
{
    const stk_op *op = NULL;
    stk_node_spec full;

    STK_TRY(read_spec(spec, &full, &op));
    STK_TRY(stk_graph_add_call(graph, op, &full));
    if (first)
        *first = (stk_port){.node = graph->node_count - 1};
    return STK_OK;
}

stk_status stk_check_node(const stk_node_spec *spec, int *output_count)
{
    const stk_op *op = NULL;
    stk_node_spec full;
    stk_call *call = NULL;

    STK_TRY(read_spec(spec, &full, &op));
    STK_TRY(stk_call_create(op, &full, &call));
    *output_count = call->output_count;
    stk_call_release(call);
    return STK_OK;
}
