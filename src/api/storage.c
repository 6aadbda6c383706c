/* Storage without a pipeline. */
#include "api/storages.h"
#include "base/alloc.h"
#include "base/sized.h"
#include "plan/options.h"
#include "storage/stack.h"

typedef struct {
    stk_pipeline_storage base; /* first, so that the stack leads to the whole */
    stk_options options;
} standalone;

stk_status stk_storage_create(const stk_options *given, const stk_storage **storage)
{
    stk_options wide, options;
    standalone *self = NULL;
    stk_storage_stack *stack = NULL;

    STK_TRY(STK_CHECK_SIZE(stk_options, given));
    stk_widen(&wide, sizeof wide, given);
    wide.size = sizeof wide;
    wide.batch_size = wide.num_threads = 1;
    STK_TRY(stk_resolve_options(&wide, &options));
    STK_TRY(STK_NEW(self, 1));
    self->options = options;
    stk_status status = stk_pipeline_storage_init(&self->base, &self->options, stk_find_storage);
    if (status == STK_OK)
        status = stk_storage_stack_create(&self->base, &stack);
    if (status != STK_OK) {
        stk_pipeline_storage_destroy(&self->base);
        stk_free(self);
        return status;
    }
    *storage = &stack->retrying.storage;
    return STK_OK;
}

void stk_storage_destroy(const stk_storage *storage)
{
    if (!storage)
        return;
    stk_storage_stack *stack = storage->context;
    stk_pipeline_storage *base = stack->base;
    stk_storage_stack_destroy(stack);
    stk_pipeline_storage_destroy(base);
    stk_free(base);
}
