/* Turns a program into a job for the stack machine of the GPU. */
#include "base/arith.h"
#include "kernels/elementwise/formulas.h"
#include "kernels/elementwise/stack_machine_cuda.h"
#include "ops/arithmetic/program.h"
#include "ops/common/on_device.h"
#include "ops/common/view.h"

#include <stoker/gpu.h>

_Static_assert((STK_MAX_TERMS + 1) / 2 < 1 << STK_STACK_DEPTH,
               "a stack of depth n serves fewer than 2^n operands");

typedef struct {
    const stk_step *steps;
    uint8_t depths[STK_MAX_STEPS]; /* of the stack that each step needs */
    int length;
    stk_instruction code[STK_MAX_STEPS + STK_MAX_OPERANDS];
} assembler;

static int depth_of(const assembler *a, const stk_step *step)
{
    if (!step->loop)
        return 1;
    const int left = a->depths[step->left], right = a->depths[step->right];
    return STK_MAX(left, right) + (step->left != step->right && left == right);
}

/* The operand that needs the deeper stack goes first. */
static void emit(assembler *a, int index)
{
    const stk_step *step = &a->steps[index];
    const bool binary = step->left != step->right;

    if (!step->loop) {
        a->code[a->length++] = (stk_instruction){.opcode = STK_PUSH, .operand = step->input};
        return;
    }
    const bool left_first = a->depths[step->left] > a->depths[step->right];
    emit(a, left_first ? step->left : step->right);
    if (binary)
        emit(a, left_first ? step->right : step->left);
    if (left_first)
        a->code[a->length++] = (stk_instruction){.opcode = STK_SWAP};
    a->code[a->length++] =
        (stk_instruction){.opcode = STK_OPCODE(step->operation, step->kind), .pops = binary};
}

static void assemble(assembler *a, const stk_program *program)
{
    a->steps = program->steps;
    a->length = 0;
    for (int i = 0; i < program->count; i++)
        a->depths[i] = (uint8_t)depth_of(a, &program->steps[i]);
    emit(a, program->count - 1);
}

static bool is_common(const assembler *a, const stk_program *program)
{
#define LIST(operation, In, ...) [STK_OPCODE(STK_##operation, STK_##In)] = true,
    static const bool known[STK_SWAP + 1] = {
        [STK_PUSH] = true, [STK_SWAP] = true, EACH_COMMON_LOOP(LIST)};
#undef LIST

    for (int i = 0; i < a->length; i++)
        if (!known[a->code[i].opcode])
            return false;
    return a->depths[program->count - 1] <= STK_COMMON_STACK_DEPTH;
}

/* Gives false unless the axes along which the view varies can be merged into one. */
static bool describe_operand(const stk_tensor *view, stk_operand *operand)
{
    int64_t inner = 1;

    *operand = (stk_operand){.data = stk_address_of(view->data),
                             .repeats = 1,
                             .extent = 1,
                             .size = (int)stk_type_size(view->type)};
    for (int axis = view->ndim - 1; axis >= 0; inner *= view->shape[axis--]) {
        if (view->shape[axis] == 1 || view->strides[axis] == 0)
            continue;
        if (operand->extent == 1) {
            operand->repeats = inner;
            operand->stride = view->strides[axis];
        } else if (inner != operand->repeats * operand->extent ||
                   view->strides[axis] != operand->extent * operand->stride) {
            return false;
        }
        operand->extent *= view->shape[axis];
    }
    return true;
}

/* What the machine cannot address, such as a window of an image, is copied first. */
static stk_status find_operand(stk_workspace *ws, int input, bool common, stk_operand *operand)
{
    stk_tensor view = stk_broadcast_view(stk_input(ws, input), stk_output(ws, 0));

    if (!describe_operand(&view, operand)) {
        STK_TRY(stk_copy_to_scratch(ws, &view));
        describe_operand(&view, operand);
    }
    if (common) {
        operand->per_repeats = stk_reciprocal_of(operand->repeats);
        operand->per_extent = stk_reciprocal_of(operand->extent);
    }
    return STK_OK;
}

stk_status stk_launch_program(stk_workspace *ws, const stk_program *program)
{
    const stk_tensor *out = stk_output(ws, 0);
    const int64_t count = stk_tensor_volume(out);
    const int input_count = stk_input_count(ws);
    stk_operand operands[STK_MAX_OPERANDS];
    assembler a;

    if (count == 0)
        return STK_OK;
    assemble(&a, program);
    const bool common = count < STK_THREAD_TILE_LIMIT && is_common(&a, program);
    for (int i = 0; i < input_count; i++)
        STK_TRY(find_operand(ws, i, common, &operands[i]));
    stk_barrier(ws);

    const stk_evaluation_job job = {
        .out = stk_address_of(out->data),
        .operands =
            stk_address_of(stk_upload(ws, operands, (size_t)input_count * sizeof *operands)),
        .code = stk_address_of(stk_upload(ws, a.code, (size_t)a.length * sizeof *a.code)),
        .count = count,
        .size = (int)stk_type_size(out->type),
        .length = a.length,
    };
    if (!job.operands || !job.code)
        return STK_ERROR_MEMORY;
    if (common)
        return stk_enqueue(ws, &stk_kernel_evaluate_common, stk_thread_tile_blocks(count), &job);
    return stk_enqueue(ws, &stk_kernel_evaluate, stk_ceil_div(count, STK_EVALUATION_THREADS), &job);
}
