/* An instruction is decoded once for a whole tile. */
#include "kernels/elementwise/formulas.h"
#include "kernels/elementwise/stack_machine_cuda.h"

#define EACH_ELEMENT(statement)                                                                    \
    STK_UNROLL                                                                                     \
    for (int i = 0; i < STK_THREAD_TILE; i++)                                                      \
    statement

STK_DEVICE uint32_t load_one(const uint8_t *at, int size)
{
    return size == 1 ? *at : *(const uint32_t *)at;
}

STK_DEVICE int64_t offset_of(const stk_operand *operand, uint32_t index)
{
    const uint32_t run = stk_times_reciprocal(index, operand->per_repeats);
    const uint32_t turns = stk_times_reciprocal(run, operand->per_extent);

    return (run - turns * (uint32_t)operand->extent) * operand->stride;
}

STK_DEVICE void load(uint32_t *bits, stk_thread_tile tile, const stk_operand *operand, int size)
{
    const uint8_t *data = STK_READ(uint8_t, operand->data);

    if (operand->extent == 1) {
        const uint32_t scalar = load_one(data, size);
        EACH_ELEMENT(bits[i] = scalar);
    } else if (operand->extent == tile.count && operand->stride == size) {
        stk_load_thread_tile(bits, tile, operand->data, size);
    } else {
        EACH_ELEMENT(
            bits[i] = load_one(data + offset_of(operand, stk_thread_tile_clamped(tile, i)), size));
    }
}

STK_DEVICE void swap(uint32_t *a, uint32_t *b)
{
    const uint32_t kept = *a;

    *a = *b;
    *b = kept;
}

#define CASE(operation, In, ...)                                                                   \
    case STK_OPCODE(STK_##operation, STK_##In):                                                    \
        EACH_ELEMENT(STK_APPLY_FORMULA(uint32_t, left[i], left[i], right[i], In, __VA_ARGS__));    \
        break;

/* NOLINTNEXTLINE(readability-function-size): a case for each formula */
STK_DEVICE void operate(int opcode, uint32_t *left, uint32_t *right)
{
    switch (opcode) {
        EACH_COMMON_LOOP(CASE)
    default:
        EACH_ELEMENT(swap(&left[i], &right[i]));
    }
}

STK_KERNEL(evaluate_common, stk_evaluation_job, STK_TILE_THREADS)
{
    const stk_instruction *code = STK_READ(stk_instruction, job->code);
    const stk_operand *operands = STK_READ(stk_operand, job->operands);
    const stk_thread_tile tile = stk_thread_tile_of(block, thread, job->out, job->size, job->count);
    uint32_t top[STK_THREAD_TILE] = {0}, second[STK_THREAD_TILE] = {0},
             third[STK_THREAD_TILE] = {0};

    if (tile.first >= tile.count)
        return;
    for (int at = 0; at < job->length; at++) {
        const stk_instruction instruction = code[at];
        if (instruction.opcode != STK_PUSH) {
            operate(instruction.opcode, top, second);
            if (instruction.pops)
                EACH_ELEMENT(second[i] = third[i]);
            continue;
        }
        const stk_operand operand = operands[instruction.operand];
        EACH_ELEMENT(third[i] = second[i]);
        EACH_ELEMENT(second[i] = top[i]);
        if (operand.size == 1)
            load(top, tile, &operand, 1);
        else
            load(top, tile, &operand, 4);
    }
    if (job->size == 1)
        stk_store_thread_tile(top, tile, job->out, 1);
    else
        stk_store_thread_tile(top, tile, job->out, 4);
}
