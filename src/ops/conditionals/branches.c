/* split, merge and select. All pass samples on as views, so none is copied or reordered. */
#include "base/arith.h"
#include "base/error.h"
#include "kernels/convert/convert.h"
#include "ops/common/describe.h"
#include "tensor/tensor.h"

#include <math.h>

enum { MOST_BRANCHES = 4096, BRANCH_TRAITS = STK_OP_BRANCHES | STK_OP_STRIDED | STK_OP_SEES_TEXT };

typedef struct {
    int64_t n;
    const stk_tensor *index;
    bool as_bool;
} branch_args;

#define AS_BOOL_PARAM                                                                              \
    STK_PARAM(BOOL, branch_args, as_bool,                                                          \
              .doc = "The index is a predicate: 0 picks branch 0, and all else branch 1.")

static stk_status check_index(const branch_args *args, const stk_tensor *index, int count)
{
    if (args->as_bool && count != 2)
        return stk_fail(STK_ERROR_ARGUMENT, "a predicate has 2 branches, not %d", count);
    for (int axis = 0; axis < index->ndim; axis++)
        if (!stk_may_equal(index->shape[axis], 1))
            return stk_fail(STK_ERROR_DATA, "the %s must be one number for each sample, not %s",
                            args->as_bool ? "predicate" : "index", stk_describe(index).text);
    return STK_OK;
}

static stk_status choose(const branch_args *args, const stk_tensor *index, int count, int *branch)
{
    STK_TRY(check_index(args, index, count));
    double number = stk_number_at(index, 0);
    if (args->as_bool)
        number = number != 0;
    if (!(number >= 0 && number < count) || number != floor(number))
        return stk_fail(STK_ERROR_INDEX, "the index must be a whole number from 0 to %d, not %g",
                        count - 1, number);
    *branch = (int)number;
    return STK_OK;
}

static const stk_param split_params[] = {
    STK_PARAM(INT, branch_args, n, .value = 2, .min = 1, .max = MOST_BRANCHES,
              .doc = "The number of branches, and so of outputs."),
    AS_BOOL_PARAM,
    {0},
};

static int count_parts(const void *args)
{
    return (int)((const branch_args *)args)->n;
}

static stk_status infer_split(stk_workspace *ws)
{
    for (int i = 0; i < stk_output_count(ws); i++)
        stk_output_like(ws, i, stk_input(ws, 0));
    return check_index(stk_args(ws), stk_input(ws, 1), stk_output_count(ws));
}

static stk_status run_split(stk_workspace *ws)
{
    int branch = 0;

    if (!stk_input(ws, 0) || !stk_input(ws, 1))
        return STK_OK;
    STK_TRY(choose(stk_args(ws), stk_input(ws, 1), stk_output_count(ws), &branch));
    stk_view_output(ws, branch, 0, stk_input(ws, 0));
    return STK_OK;
}

const stk_op stk_op_split = {
    .size = sizeof(stk_op),
    .name = "split",
    .doc = "Sends each sample of input 0 to the output that input 1, its index, names. Operators "
           "on an output run only for the samples that it has.",
    .min_inputs = 2,
    .max_inputs = 2,
    .count_outputs = count_parts,
    .params = split_params,
    .args_size = sizeof(branch_args),
    .traits = BRANCH_TRAITS,
    .infer = infer_split,
    .run = run_split,
    .launch = run_split,
    .host_inputs = STK_ALL_BUT_FIRST,
};

static stk_status refuse_difference(const branch_args *args, int other, int branch)
{
    if (args->as_bool)
        return stk_error_prefix(STK_ERROR_DATA, "the true branch differs from the false one: ");
    return stk_error_prefix(STK_ERROR_DATA, "branch %d differs from branch %d: ", branch, other);
}

/* Keeps only what `common` and `tensor` are both known to be. */
static void keep_common(stk_tensor *common, const stk_tensor *tensor)
{
    if (tensor->type == STK_NO_TYPE)
        common->type = STK_NO_TYPE;
    if (!stk_layout_is_known(tensor) || !stk_layout_is_known(common))
        stk_tensor_set_layout(common, stk_is_text_if_bytes(common) && stk_is_text_if_bytes(tensor)
                                          ? STK_TEXT_IF_BYTES
                                          : STK_UNKNOWN_LAYOUT);
    if (tensor->ndim == STK_UNKNOWN)
        common->ndim = STK_UNKNOWN;
    for (int axis = 0; axis < STK_MAX_RANK; axis++)
        if (axis >= common->ndim || common->shape[axis] != tensor->shape[axis])
            common->shape[axis] = STK_UNKNOWN;
}

/* Text stays text only if every branch is known to be. That is settled at build, so that it does
 * not depend on which branches the samples of a batch took. */
static bool drops_text(const stk_workspace *ws, int first)
{
    int texts = 0, unknown = 0;

    for (int i = first; i < stk_input_count(ws); i++) {
        texts += stk_is_text_if_bytes(stk_input(ws, i));
        unknown += !stk_layout_is_known(stk_input(ws, i));
    }
    return STK_MAX(texts, unknown) < stk_input_count(ws) - first;
}

static stk_tensor branch_input(const stk_workspace *ws, int input, bool as_bytes)
{
    stk_tensor tensor = *stk_input(ws, input);

    if (as_bytes)
        stk_forget_text(&tensor);
    return tensor;
}

static stk_status infer_union(stk_workspace *ws, int first)
{
    const bool as_bytes = drops_text(ws, first);
    stk_tensor common = branch_input(ws, first, as_bytes);

    for (int i = first + 1; i < stk_input_count(ws); i++) {
        const stk_tensor branch = branch_input(ws, i, as_bytes);
        for (int other = first; other < i; other++) {
            const stk_tensor earlier = branch_input(ws, other, as_bytes);
            if (stk_tensor_expect(&branch, &earlier) != STK_OK)
                return refuse_difference(stk_args(ws), other - first, i - first);
        }
        keep_common(&common, &branch);
    }
    stk_output_like(ws, 0, &common);
    return STK_OK;
}

/* The state is only a flag: whether there is one. */
static stk_status open_union(stk_workspace *ws, int first, void **state)
{
    *state = drops_text(ws, first) ? (void *)STK_TEXT_LAYOUT : NULL;
    return STK_OK;
}

static stk_status pass_chosen(stk_workspace *ws, const stk_tensor *index, int first)
{
    int branch = 0;

    STK_TRY(choose(stk_args(ws), index, stk_input_count(ws) - first, &branch));
    if (!stk_input(ws, first + branch))
        return stk_fail(STK_ERROR_DATA,
                        "the index names branch %d, which the sample did not take; merge with the "
                        "index that it was split by",
                        branch);
    const stk_tensor chosen = branch_input(ws, first + branch, stk_state(ws) != NULL);
    stk_view_output(ws, 0, first + branch, &chosen);
    return STK_OK;
}

static const stk_param merge_params[] = {
    STK_PARAM(TENSOR, branch_args, index, .required = true, .per_sample = true,
              .doc = "Which input has the sample."),
    AS_BOOL_PARAM,
    {0},
};

static stk_status infer_merge(stk_workspace *ws)
{
    return infer_union(ws, 0);
}

static stk_status open_merge(stk_workspace *ws, void **state)
{
    return open_union(ws, 0, state);
}

static stk_status run_merge(stk_workspace *ws)
{
    return pass_chosen(ws, ((const branch_args *)stk_args(ws))->index, 0);
}

const stk_op stk_op_merge = {
    .size = sizeof(stk_op),
    .name = "merge",
    .doc =
        "Brings branches together again, with the samples in their first order. The inputs must "
        "agree in type, rank and layout, but text and plain bytes may meet, and give plain bytes.",
    .min_inputs = 1,
    .max_inputs = MOST_BRANCHES,
    .outputs = 1,
    .params = merge_params,
    .args_size = sizeof(branch_args),
    .traits = BRANCH_TRAITS,
    .infer = infer_merge,
    .open = open_merge,
    .run = run_merge,
    .launch = run_merge,
};

static const stk_param select_params[] = {AS_BOOL_PARAM, {0}};

static stk_status infer_select(stk_workspace *ws)
{
    STK_TRY(check_index(stk_args(ws), stk_input(ws, 0), stk_input_count(ws) - 1));
    return infer_union(ws, 1);
}

static stk_status open_select(stk_workspace *ws, void **state)
{
    return open_union(ws, 1, state);
}

static stk_status run_select(stk_workspace *ws)
{
    return stk_input(ws, 0) ? pass_chosen(ws, stk_input(ws, 0), 1) : STK_OK;
}

const stk_op stk_op_select = {
    .size = sizeof(stk_op),
    .name = "select",
    .doc = "Takes for each sample the candidate that input 0, its index, names among the other "
           "inputs. All candidates are computed; `stoker.switch` computes only the chosen one.",
    .min_inputs = 2,
    .max_inputs = MOST_BRANCHES + 1,
    .outputs = 1,
    .params = select_params,
    .args_size = sizeof(branch_args),
    .traits = BRANCH_TRAITS,
    .infer = infer_select,
    .open = open_select,
    .run = run_select,
    .launch = run_select,
    .host_inputs = 1,
};
