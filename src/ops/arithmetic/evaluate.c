/* Runs a program in stages. A stage is a tree of steps of one shape, which a block of elements
 * passes while it is in cache. Only a step that is smaller than its reader is stored whole, so
 * nothing is computed more often than it has elements. */
#include "base/arith.h"
#include "kernels/common/block_reader.h"
#include "ops/arithmetic/program.h"
#include "ops/common/view.h"

/* A multiple of 3, so that each block starts at the same channel of an RGB pixel. */
enum { BLOCK_BYTES = 3072 };

typedef struct {
    unsigned axes;            /* a bit for each axis of the output along which it varies */
    int stage;                /* the last step of the stage that reads it */
    const stk_tensor *stored; /* if it is an input, or ends a stage */
    stk_block_reader *reader; /* of `stored` */
    const void *block;
} step_state;

typedef struct {
    stk_workspace *ws;
    const stk_program *program;
    const stk_tensor *out;
    int block; /* in elements */
    char *buffers;
    step_state *states;
} evaluation;

static stk_status undefined_division(void)
{
    return stk_fail(STK_ERROR_DATA, "integer division by zero, or of the least integer by -1");
}

/* Arithmetic on random parameters comes here, and needs none of the rest. */
static stk_status evaluate_scalar(stk_workspace *ws, const stk_program *program, void *out)
{
    _Alignas(8) char cells[STK_MAX_STEPS][8];
    const void *values[STK_MAX_STEPS];

    for (int i = 0; i < program->count; i++) {
        const stk_step *step = &program->steps[i];
        void *cell = i == program->count - 1 ? out : cells[i];
        if (step->loop && !step->loop(cell, values[step->left], values[step->right], 1))
            return undefined_division();
        values[i] = step->loop ? cell : stk_input(ws, step->input)->data;
    }
    return STK_OK;
}

static unsigned varying_axes(const stk_tensor *in, int ndim)
{
    unsigned axes = 0;

    for (int axis = 0; axis < in->ndim; axis++)
        if (in->shape[axis] != 1)
            axes |= 1u << (axis + ndim - in->ndim);
    return axes;
}

static void form_stages(const evaluation *e)
{
    const stk_step *steps = e->program->steps;
    const int last = e->program->count - 1;
    step_state *states = e->states;

    for (int i = 0; i <= last; i++) {
        const stk_tensor *in = steps[i].loop ? NULL : stk_input(e->ws, steps[i].input);
        const unsigned axes = in ? varying_axes(in, e->out->ndim)
                                 : states[steps[i].left].axes | states[steps[i].right].axes;
        states[i] = (step_state){.axes = axes, .stage = last, .stored = in};
    }
    for (int i = last; i >= 0; i--) {
        const int reading = states[i].stage;
        const int stage = states[i].axes == states[reading].axes ? reading : i;

        if (steps[i].loop)
            states[steps[i].left].stage = states[steps[i].right].stage = stage;
    }
}

/* Sets a stored step up to be read as if it had the shape of `model`. */
static stk_status start_reading(const evaluation *e, step_state *state, const stk_tensor *model)
{
    const stk_tensor view = stk_broadcast_view(state->stored, model);
    void *room = stk_scratch(e->ws, 2 * (size_t)BLOCK_BYTES);

    state->reader = stk_scratch(e->ws, sizeof *state->reader);
    if (!room || !state->reader)
        return STK_ERROR_MEMORY;
    stk_block_reader_init(state->reader, &view, e->block, room);
    return STK_OK;
}

static bool run_step(const evaluation *e, int index, void *to, int count)
{
    const stk_step *step = &e->program->steps[index];

    e->states[index].block = to;
    return step->loop(to, e->states[step->left].block, e->states[step->right].block, count);
}

static stk_status run_stage(const evaluation *e, int last, const stk_tensor *result)
{
    const int64_t volume = stk_tensor_volume(result), size = (int64_t)stk_type_size(result->type);
    uint8_t members[STK_MAX_STEPS];
    int member_count = 0;

    for (int i = 0; i < last; i++) {
        if (e->states[i].stage != last)
            continue;
        members[member_count++] = (uint8_t)i;
        if (e->states[i].stored)
            STK_TRY(start_reading(e, &e->states[i], result));
    }
    for (int64_t start = 0; start < volume; start += e->block) {
        const int count = (int)STK_MIN(volume - start, e->block);
        for (int m = 0; m < member_count; m++) {
            step_state *state = &e->states[members[m]];
            char *buffer = e->buffers + e->program->steps[members[m]].buffer * BLOCK_BYTES;
            if (state->stored)
                state->block = stk_read_block(state->reader, start, count);
            else if (!run_step(e, members[m], buffer, count))
                return undefined_division();
        }
        if (!run_step(e, last, (char *)result->data + start * size, count))
            return undefined_division();
    }
    return STK_OK;
}

static stk_status store_step(const evaluation *e, int index)
{
    stk_tensor *result = stk_scratch(e->ws, sizeof *result);

    if (!result)
        return STK_ERROR_MEMORY;
    *result = *e->out;
    result->type = e->program->steps[index].type;
    for (int axis = 0; axis < result->ndim; axis++)
        if (!(e->states[index].axes >> axis & 1))
            result->shape[axis] = 1;
    stk_tensor_set_dense_strides(result);
    if (!(result->data = stk_scratch(e->ws, stk_tensor_bytes(result))))
        return STK_ERROR_MEMORY;
    e->states[index].stored = result;
    return run_stage(e, index, result);
}

static stk_status evaluate_blocks(stk_workspace *ws, const stk_program *program)
{
    const evaluation e = {
        .ws = ws,
        .program = program,
        .out = stk_output(ws, 0),
        .block = (int)(BLOCK_BYTES / program->widest),
        .buffers = stk_scratch(ws, (size_t)program->buffer_count * BLOCK_BYTES),
        .states = stk_scratch(ws, (size_t)program->count * sizeof(step_state)),
    };
    const int last = program->count - 1;

    if (!e.buffers || !e.states)
        return STK_ERROR_MEMORY;
    form_stages(&e);
    for (int i = 0; i < last; i++)
        if (program->steps[i].loop && e.states[i].axes != e.states[e.states[i].stage].axes)
            STK_TRY(store_step(&e, i));
    return run_stage(&e, last, e.out);
}

stk_status stk_run_program(stk_workspace *ws, const stk_program *program)
{
    const stk_tensor *out = stk_output(ws, 0);
    const int64_t volume = stk_tensor_volume(out);

    if (volume == 1)
        return evaluate_scalar(ws, program, out->data);
    return volume ? evaluate_blocks(ws, program) : STK_OK;
}
