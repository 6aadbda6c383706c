#include "base/alloc.h"
#include "ops/arithmetic/broadcast.h"
#include "ops/arithmetic/program.h"

typedef struct {
    const char *expression;
} arithmetic_args;

static const stk_param params[] = {
    STK_PARAM(STRING, arithmetic_args, expression, .required = true,
              .doc = "Python's operators and the functions of stoker.math, on the inputs $0, $1 "
                     "and so on. There is no precedence: write \"($0 * $1) + max($2, -$0)\"."),
    {0},
};

static stk_status parse(const stk_workspace *ws, stk_expression *expression)
{
    const arithmetic_args *args = stk_args(ws);

    return stk_parse_expression(args->expression, stk_input_count(ws), expression);
}

static stk_status infer(stk_workspace *ws)
{
    stk_expression expression;
    stk_type type = STK_NO_TYPE;

    STK_TRY(parse(ws, &expression));
    STK_TRY(stk_infer_expression_type(ws, &expression, &type));
    return stk_broadcast_inputs(ws, &expression, type);
}

static stk_status open_expression(stk_workspace *ws, void **state)
{
    *state = stk_calloc(1, sizeof(stk_expression));
    return *state ? parse(ws, *state) : STK_ERROR_MEMORY;
}

static void close_expression(void *state)
{
    stk_free(state);
}

static stk_status fuse(stk_workspace *ws, int input, const stk_workspace *producer,
                       const stk_arg **args)
{
    stk_expression whole;
    struct {
        stk_arg args[2];
        const char *pointer;
        char text[STK_MAX_EXPRESSION_TEXT];
    } *fused = stk_scratch(ws, sizeof *fused);

    if (!fused)
        return STK_ERROR_MEMORY;
    if (!stk_substitute_expression(stk_state(ws), input, stk_state(producer), &whole))
        return STK_OK;
    stk_print_expression(&whole, fused->text);
    fused->pointer = fused->text;
    fused->args[0] =
        (stk_arg){.name = "expression", .kind = STK_ARG_STRINGS, .strings = {&fused->pointer, 1}};
    fused->args[1] = (stk_arg){0};
    *args = fused->args;
    return STK_OK;
}

static bool takes_only_scalars(const stk_workspace *ws)
{
    for (int i = stk_input_count(ws) - 1; i >= 0; i--)
        if (stk_input(ws, i)->ndim != 0)
            return false;
    return true;
}

/* The types may not be known before the first sample. The job keeps the program for the next. */
static stk_status setup(stk_workspace *ws)
{
    stk_program *program = stk_job(ws);

    STK_TRY(stk_compile_expression(ws, stk_state(ws), program));
    const stk_type type = program->steps[program->count - 1].type;
    if (!takes_only_scalars(ws))
        return stk_broadcast_inputs(ws, stk_state(ws), type);
    stk_shape_output(ws, 0, type, 0, NULL);
    return STK_OK;
}

static stk_status run(stk_workspace *ws)
{
    return stk_run_program(ws, stk_job(ws));
}

static stk_status launch(stk_workspace *ws)
{
    return stk_launch_program(ws, stk_job(ws));
}

const stk_op stk_op_arithmetic = {
    .size = sizeof(stk_op),
    .name = "arithmetic",
    .doc = "Evaluates an expression for each element. Shapes broadcast as in NumPy, types are "
           "promoted as in DALI, and integers wrap around.",
    .min_inputs = 1,
    .max_inputs = STK_MAX_OPERANDS,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(arithmetic_args),
    .job_size = sizeof(stk_program),
    .traits = STK_OP_HIDDEN | STK_OP_STRIDED,
    .infer = infer,
    .open = open_expression,
    .close = close_expression,
    .setup = setup,
    .run = run,
    .fuse = fuse,
    .launch = launch,
};
