#include "base/error.h"
#include "base/limit.h"

#include <stoker/op.h>

#include <string.h>

typedef struct {
    stk_type dtype;
    int64_t ndim;
    const char *layout;
    bool blocking, repeat_last;
} source_args;

static const stk_param params[] = {
    STK_PARAM(TYPE, source_args, dtype, .optional = true,
              .doc = "The element type that batches must have."),
    STK_PARAM(INT, source_args, ndim, .optional = true, .max = INT32_MAX,
              .doc = "The number of dimensions that samples must have."),
    STK_PARAM(STRING, source_args, layout, .doc = "A letter for each axis, such as \"HWC\"."),
    STK_PARAM(BOOL, source_args, blocking,
              .doc = "An iteration that finds nothing fed waits, instead of failing."),
    STK_PARAM(BOOL, source_args, repeat_last,
              .doc = "An iteration that finds nothing fed takes the last batch again."),
    {0},
};

static stk_status infer(stk_workspace *ws)
{
    const source_args *args = stk_args(ws);
    const bool has_ndim = stk_given(ws, &args->ndim);
    const size_t letters = strlen(args->layout);
    stk_tensor *out = stk_output(ws, 0);

    STK_TRY(stk_check_limit(STK_LIMIT_RANK, args->ndim));
    STK_TRY(stk_error_prefix(stk_check_limit(STK_LIMIT_RANK, (int64_t)letters),
                             "the layout '%s': ", args->layout));
    if (letters && has_ndim && (int64_t)letters != args->ndim)
        return stk_fail(STK_ERROR_ARGUMENT, "the layout '%s' does not fit ndim=%d", args->layout,
                        (int)args->ndim);
    out->type = args->dtype;
    if (letters || has_ndim)
        out->ndim = letters ? (int)letters : (int)args->ndim;
    if (letters)
        stk_tensor_set_layout(out, args->layout);
    return STK_OK;
}

const stk_op stk_op_external_source = {
    .size = sizeof(stk_op),
    .name = "external_source",
    .doc = "Gives the batches that the program feeds to it. They set the iteration's batch size, "
           "and must keep one type, rank and layout.",
    .outputs = 1,
    .params = params,
    .args_size = sizeof(source_args),
    .traits = STK_OP_FED | STK_OP_IMPURE,
    .infer = infer,
};
