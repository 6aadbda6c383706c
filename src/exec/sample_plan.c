#include "exec/sample_plan.h"

#include "base/error.h"
#include "plan/passes.h"
#include "tensor/tensor.h"

struct stk_sample_plan {
    stk_plan *plan;
    stk_thread_context *context;
    stk_list nodes; /* of the plan's only segment, in the order in which they run */
    stk_list sources;
    stk_workspace *workspaces; /* per node */
    stk_workspace **order;
    int64_t *elapsed_ns;
    stk_batch **slots; /* per output: a batch of one sample, in the caller's memory */
};

static stk_sample *sample_of(const stk_sample_plan *self, int value)
{
    stk_plan_value *planned = &self->plan->values[value];
    const int output = value - self->plan->nodes[planned->node].first_output;

    return planned->known.present ? &planned->known
                                  : &self->workspaces[planned->node].outputs[output];
}

static stk_status add_node(stk_sample_plan *self, int id)
{
    const stk_plan_node *node = &self->plan->nodes[id];
    stk_workspace *ws = &self->workspaces[id];

    if (stk_node_has(node, STK_OP_FED))
        STK_TRY(stk_list_push(&self->sources, id));
    else if (!node->live || node->folded)
        return STK_OK;
    else if (!stk_node_is_per_sample(node))
        return stk_error_in_node(stk_fail(STK_ERROR_ARGUMENT, "a runner needs nodes that take one "
                                                              "sample at a time on the CPU"),
                                 &node->instance);
    STK_TRY(stk_workspace_init(ws, &node->instance, self->context));
    for (int i = 0; i < node->instance.call->input_count; i++)
        ws->columns[i] = (stk_column){sample_of(self, node->inputs[i]), 0};
    return STK_OK;
}

static void keep(void *memory)
{
    (void)memory;
}

static stk_status add_slot(stk_sample_plan *self, int output)
{
    const int value = self->plan->outputs[output].value, id = self->plan->values[value].node;
    stk_batch **destinations = self->workspaces[id].destinations;

    STK_TRY(stk_batch_create(1, &self->slots[output]));
    self->slots[output]->has_slots = true;
    if (destinations)
        destinations[value - self->plan->nodes[id].first_output] = self->slots[output];
    return stk_buffer_borrow(keep, NULL, &self->slots[output]->storage);
}

static stk_status wire(stk_sample_plan *self)
{
    const stk_plan *plan = self->plan;

    STK_TRY(STK_NEW(self->workspaces, plan->node_count));
    STK_TRY(STK_NEW(self->order, plan->node_count));
    STK_TRY(STK_NEW(self->elapsed_ns, plan->node_count));
    STK_TRY(STK_NEW(self->slots, plan->output_count));
    for (int id = 0; id < plan->node_count; id++)
        STK_TRY(add_node(self, id));
    self->nodes = plan->units[0].nodes;
    for (int i = 0; i < self->nodes.count; i++)
        self->order[i] = &self->workspaces[self->nodes.at[i]];
    for (int i = 0; i < plan->output_count; i++)
        STK_TRY(add_slot(self, i));
    return STK_OK;
}

stk_status stk_sample_plan_create(stk_plan *plan, stk_thread_context *context,
                                  stk_sample_plan **made)
{
    stk_sample_plan *self = NULL;

    if (STK_NEW(self, 1) != STK_OK) {
        stk_plan_destroy(plan);
        return STK_ERROR_MEMORY;
    }
    *self = (stk_sample_plan){.plan = plan, .context = context};
    const stk_status status = wire(self);
    if (status == STK_OK)
        *made = self;
    else
        stk_sample_plan_destroy(self);
    return status;
}

void stk_sample_plan_destroy(stk_sample_plan *self)
{
    if (!self)
        return;
    for (int i = 0; self->workspaces && i < self->plan->node_count; i++)
        stk_workspace_destroy(&self->workspaces[i]);
    for (int i = 0; self->slots && i < self->plan->output_count; i++)
        stk_batch_release(self->slots[i]);
    stk_plan_destroy(self->plan);
    stk_free(self->sources.at);
    stk_free(self->workspaces);
    stk_free(self->order);
    stk_free(self->elapsed_ns);
    stk_free(self->slots);
    stk_free(self);
}

static stk_status bind_input(const stk_sample_plan *self, int source, stk_tensor input)
{
    const stk_plan_node *node = &self->plan->nodes[source];
    const stk_tensor *expected = &self->plan->values[node->first_output].known.tensor;

    if (!node->live)
        return STK_OK;
    if (!input.layout[0] && stk_layout_is_known(expected) && input.ndim == expected->ndim)
        stk_tensor_set_layout(&input, expected->layout);
    STK_TRY(stk_tensor_check(&input));
    STK_TRY(stk_tensor_expect(&input, expected));
    self->workspaces[source].outputs[0] = (stk_sample){.present = true, .tensor = input};
    return STK_OK;
}

static stk_status bind_call(const stk_sample_plan *self, const stk_sample_call *call)
{
    if (call->input_count != self->sources.count || call->output_count != self->plan->output_count)
        return stk_fail(STK_ERROR_ARGUMENT, "the plan has %d inputs and %d outputs, not %d and %d",
                        self->sources.count, self->plan->output_count, call->input_count,
                        call->output_count);
    for (int i = 0; i < call->input_count; i++) {
        const stk_status status = bind_input(self, self->sources.at[i], call->inputs[i]);
        if (status != STK_OK)
            return stk_error_prefix(status, "input %d: ", i);
    }
    for (int i = 0; i < call->output_count; i++) {
        STK_TRY(stk_tensor_check(&call->outputs[i]));
        if (!stk_tensor_is_dense(&call->outputs[i]))
            return stk_fail(STK_ERROR_ARGUMENT, "the memory for output %d is not dense", i);
        self->slots[i]->model = call->outputs[i];
        self->slots[i]->storage->data = call->outputs[i].data;
    }
    self->context->first_ticket = call->ticket;
    return STK_OK;
}

static void finish_node(const stk_sample_plan *self, int place, int64_t *elapsed_ns)
{
    const stk_plan_node *node = &self->plan->nodes[self->nodes.at[place]];

    if (elapsed_ns && node->graph_id != STK_NONE)
        elapsed_ns[node->graph_id] += self->elapsed_ns[place];
    for (int i = 0; i < node->expiring.count; i++)
        if (!self->plan->values[node->expiring.at[i]].is_output)
            stk_sample_clear(sample_of(self, node->expiring.at[i]));
}

static stk_status take_through(const stk_sample_plan *self, int64_t *elapsed_ns)
{
    for (int begin = 0, end = 1; begin < self->nodes.count; begin = end++) {
        while (self->plan->nodes[self->nodes.at[end - 1]].leads)
            end++;
        for (int i = begin; i < end; i++)
            self->elapsed_ns[i] = 0;
        STK_TRY(stk_run_chain(self->order + begin, end - begin,
                              elapsed_ns ? self->elapsed_ns + begin : NULL));
        for (int i = begin; i < end; i++)
            finish_node(self, i, elapsed_ns);
    }
    return STK_OK;
}

/* Most operators have written it in its place. A view has not. */
static stk_status deliver(const stk_sample_plan *self, int output)
{
    const stk_sample *made = sample_of(self, self->plan->outputs[output].value);
    const stk_tensor *wanted = &self->slots[output]->model;

    if (!made->present)
        return stk_fail(STK_ERROR_DATA, "output %d lies in a branch that was not taken", output);
    if (made->tensor.type != wanted->type || !stk_tensor_same_shape(&made->tensor, wanted))
        return stk_fail(STK_ERROR_DATA, "output %d is %s, but its memory is for %s", output,
                        stk_describe(&made->tensor).text, stk_describe(wanted).text);
    if (made->tensor.data != wanted->data)
        stk_tensor_copy(wanted, &made->tensor);
    return STK_OK;
}

stk_status stk_sample_plan_run(stk_sample_plan *self, const stk_sample_call *call)
{
    stk_status status = bind_call(self, call);

    if (status == STK_OK)
        status = take_through(self, call->elapsed_ns);
    for (int i = 0; status == STK_OK && i < call->output_count; i++)
        status = deliver(self, i);
    for (int i = 0; i < self->nodes.count; i++)
        for (int k = 0; k < stk_output_count(self->order[i]); k++)
            stk_sample_clear(&self->order[i]->outputs[k]);
    stk_context_clear(self->context);
    return status;
}
