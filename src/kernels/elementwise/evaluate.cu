#include "kernels/elementwise/formulas.h"
#include "kernels/elementwise/stack_machine_cuda.h"

STK_DEVICE uint64_t load(const stk_operand *operand, int64_t index)
{
    const char *at = STK_READ(char, operand->data) +
                     index / operand->repeats % operand->extent * operand->stride;

    return operand->size == 1   ? *(const uint8_t *)at
           : operand->size == 2 ? *(const uint16_t *)at
           : operand->size == 4 ? *(const uint32_t *)at
                                : *(const uint64_t *)at;
}

STK_DEVICE void store(void *data, int size, int64_t index, uint64_t bits)
{
    if (size == 1)
        ((uint8_t *)data)[index] = (uint8_t)bits;
    else if (size == 2)
        ((uint16_t *)data)[index] = (uint16_t)bits;
    else if (size == 4)
        ((uint32_t *)data)[index] = (uint32_t)bits;
    else
        ((uint64_t *)data)[index] = bits;
}

#define CASE(operation, In, ...)                                                                   \
    case STK_OPCODE(STK_##operation, STK_##In):                                                    \
        STK_APPLY_FORMULA(uint64_t, left, left, right, In, __VA_ARGS__);                           \
        return left;

/* NOLINTNEXTLINE(readability-function-size): a case for each formula */
STK_DEVICE uint64_t operate(int opcode, uint64_t left, uint64_t right)
{
    switch (opcode) {
        EACH_LOOP(CASE)
    default:
        return 0;
    }
}

STK_KERNEL(evaluate, stk_evaluation_job, STK_EVALUATION_THREADS)
{
    const stk_instruction *code = STK_READ(stk_instruction, job->code);
    const stk_operand *operands = STK_READ(stk_operand, job->operands);
    const int64_t index = block * STK_EVALUATION_THREADS + thread;
    uint64_t stack[STK_STACK_DEPTH] = {0};

    if (index >= job->count)
        return;
    for (int at = 0; at < job->length; at++) {
        const stk_instruction instruction = code[at];
        const uint64_t top = stack[0];
        if (instruction.opcode == STK_PUSH) {
            STK_UNROLL
            for (int i = STK_STACK_DEPTH - 1; i > 0; i--)
                stack[i] = stack[i - 1];
            stack[0] = load(&operands[instruction.operand], index);
        } else if (instruction.opcode == STK_SWAP) {
            stack[0] = stack[1];
            stack[1] = top;
        } else {
            stack[0] = operate(instruction.opcode, top, stack[1]);
        }
        if (instruction.pops) {
            STK_UNROLL
            for (int i = 1; i < STK_STACK_DEPTH - 1; i++)
                stack[i] = stack[i + 1];
        }
    }
    store(STK_WRITE(char, job->out), job->size, index, stack[0]);
}
