#include "base/arith.h"
#include "ops/arithmetic/program.h"

/* An input's signature has only a result. */
static stk_status find_signatures(const stk_workspace *ws, const stk_expression *expression,
                                  stk_signature *signatures)
{
    for (int i = 0; i < expression->count; i++) {
        const stk_term *term = &expression->terms[i];
        if (term->function)
            STK_TRY(stk_find_signature(term->function, signatures[term->left].result,
                                       signatures[term->right].result, &signatures[i]));
        else
            signatures[i].result = stk_input(ws, term->input)->type;
    }
    return STK_OK;
}

stk_status stk_infer_expression_type(const stk_workspace *ws, const stk_expression *expression,
                                     stk_type *type)
{
    stk_signature signatures[STK_MAX_TERMS] = {0};

    STK_TRY(find_signatures(ws, expression, signatures));
    *type = signatures[expression->count - 1].result;
    return STK_OK;
}

typedef struct {
    stk_program *program;
    const stk_elementwise_loops *loops;
    uint64_t free_buffers;
} compiler;

/* These give the number of the step that has the value. */

static int add_step(stk_program *program, stk_step step)
{
    program->widest = STK_MAX(program->widest, stk_type_size(step.type));
    program->buffer_count = STK_MAX(program->buffer_count, step.buffer + 1);
    program->steps[program->count] = step;
    return program->count++;
}

static int add_loop(compiler *c, stk_operation operation, int kind, stk_type type, int left,
                    int right)
{
    const stk_step *operands[] = {&c->program->steps[left], &c->program->steps[right]};
    const int buffer = __builtin_ctzll(c->free_buffers);

    c->free_buffers &= ~(UINT64_C(1) << buffer);
    for (size_t i = 0; i < STK_COUNT(operands); i++)
        if (operands[i]->loop)
            c->free_buffers |= UINT64_C(1) << operands[i]->buffer;
    return add_step(c->program, (stk_step){.loop = c->loops->at[operation][kind],
                                           .operation = operation,
                                           .kind = kind,
                                           .type = type,
                                           .left = left,
                                           .right = right,
                                           .buffer = buffer});
}

static int convert(compiler *c, int step, stk_type to)
{
    static const stk_operation to_integer[] = {
        [2] = STK_TO_16_BITS, [4] = STK_TO_32_BITS, [8] = STK_TO_64_BITS};
    static const stk_operation to_float[] = {
        [2] = STK_TO_FLOAT16, [4] = STK_TO_FLOAT32, [8] = STK_TO_FLOAT64};
    const stk_type from = c->program->steps[step].type;
    const size_t size = stk_type_size(to);

    if (from == to || (!stk_type_is_float(to) && size == stk_type_size(from)))
        return step;
    const stk_operation conversion = (stk_type_is_float(to) ? to_float : to_integer)[size];
    return add_loop(c, conversion, from, to, step, step);
}

static int add_function(compiler *c, const stk_function *function, stk_signature signature,
                        int left, int right)
{
    left = convert(c, left, signature.working);
    right = function->arity == 2 ? convert(c, right, signature.working) : left;
    const int step =
        add_loop(c, function->operation, signature.kind, signature.computed, left, right);
    return convert(c, step, signature.result);
}

static bool suits(const stk_program *program, const stk_workspace *ws)
{
    for (const stk_step *step = program->steps; step < program->steps + program->count; step++)
        if (!step->loop && step->type != stk_input(ws, step->input)->type)
            return false;
    return program->count > 0;
}

stk_status stk_compile_expression(const stk_workspace *ws, const stk_expression *expression,
                                  stk_program *program)
{
    if (suits(program, ws))
        return STK_OK;

    compiler c = {program, stk_elementwise_loops_for(stk_simd_level()), UINT64_MAX};
    stk_signature signatures[STK_MAX_TERMS];
    int steps[STK_MAX_TERMS];

    STK_TRY(find_signatures(ws, expression, signatures));
    *program = (stk_program){0};
    for (int i = 0; i < expression->count; i++) {
        const stk_term *term = &expression->terms[i];
        if (term->function)
            steps[i] = add_function(&c, term->function, signatures[i], steps[term->left],
                                    steps[term->right]);
        else
            steps[i] =
                add_step(program, (stk_step){.type = signatures[i].result, .input = term->input});
    }
    return STK_OK;
}
