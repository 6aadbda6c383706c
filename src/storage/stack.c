#include "storage/stack.h"

#include "base/alloc.h"

stk_status stk_storage_stack_create(stk_pipeline_storage *base, stk_storage_stack **stack)
{
    STK_TRY(STK_NEW(*stack, 1));
    stk_retrying_init(&(*stack)->retrying, &base->router.storage, &base->backoff);
    stk_open_files_init(&(*stack)->open_files, &(*stack)->retrying.storage);
    return STK_OK;
}

void stk_storage_stack_destroy(stk_storage_stack *stack)
{
    if (stack)
        stk_open_files_destroy(&stack->open_files);
    stk_free(stack);
}

void stk_expect_data_file(const stk_storage *storage, const char *path)
{
    stk_retrying *wrapper = storage->context;

    stk_note_data_file(&wrapper->outages, wrapper->inner, path);
}
