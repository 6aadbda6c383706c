/* Adds the nodes that do a part of another's work: those that follow a video operator, which
 * media/stages.h describes, and outlines. */
#include "media/stages.h"
#include "plan/placing.h"

#include <stdio.h>
#include <string.h>

/* A call that takes some of the head's arguments. */
typedef struct {
    stk_fields fields;
    stk_arg *args;
    stk_placement placement;
} stage;

static const stk_setting *find_setting(const stk_call *call, const char *name)
{
    for (int i = 0; i < call->setting_count; i++)
        if (strcmp(call->settings[i].value.name, name) == 0)
            return &call->settings[i];
    return NULL;
}

static int input_for(const stk_placement *head, const stk_setting *setting)
{
    int at = 0;

    while (head->call->varying[at] != setting->field)
        at++;
    return head->inputs[head->call->positional_count + at];
}

/* Arguments that vary follow the positional inputs, in the order of the stage's own fields. */
static stk_status make_stage(stage *s, const stk_placement *head, const stk_op *op, stk_list inputs)
{
    int arg_count = 0, input_count = inputs.count;

    STK_TRY(stk_fields_append(&s->fields, op->params, 0));
    STK_TRY(STK_NEW(s->args, s->fields.count + 1));
    STK_TRY(STK_NEW(s->placement.inputs, inputs.count + s->fields.count));
    memcpy(s->placement.inputs, inputs.at, (size_t)inputs.count * sizeof(int));
    for (int i = 0; i < s->fields.count; i++) {
        const stk_param *param = s->fields.at[i].param;
        const stk_setting *setting = param->hint ? NULL : find_setting(head->call, param->name);
        if (setting)
            s->args[arg_count++] = setting->value;
        if (setting && setting->value.kind == STK_ARG_PORT)
            s->placement.inputs[input_count++] = input_for(head, setting);
    }
    const stk_node_spec spec = {.size = sizeof spec,
                                .input_count = inputs.count,
                                .args = s->args,
                                .origin = head->call->origin};
    return stk_call_create(op, &spec, &s->placement.call);
}

static stk_status place_stage(stk_plan *plan, const stk_placement *head, const stk_op *op,
                              stk_backend device, stk_list inputs, stk_placed_port *ports)
{
    char suffix[64];
    stage s = {.placement = {
                   .device = device, .name = head->name, .suffix = suffix, .graph_id = STK_NONE}};

    snprintf(suffix, sizeof suffix, "%s.%s", head->suffix, op->name);
    stk_status status = make_stage(&s, head, op, inputs);
    if (status == STK_OK)
        status = stk_place_call(plan, &s.placement, ports);
    stk_call_release(s.placement.call);
    stk_free(s.placement.inputs);
    stk_free(s.args);
    stk_free(s.fields.at);
    return status;
}

static stk_list one_input(int *value)
{
    return (stk_list){.at = value, .count = 1};
}

/* `inputs` has the clip, and room for the numbers that each port is to be made from. */
static stk_status place_all(stk_plan *plan, const stk_placement *head, stk_placement *picker,
                            stk_list inputs, stk_placed_port *ports)
{
    const stk_stages *stages = head->call->op->stages;
    const bool on_gpu = head->device != STK_CPU;
    const bool ends_on_gpu = (picker ? picker : head)->device != STK_CPU;

    STK_TRY(place_stage(plan, head, stages->list, STK_CPU, one_input(inputs.at), ports));
    if (picker) {
        picker->device = STK_CPU;
        picker->inputs[0] = ports[0].value;
        STK_TRY(stk_place_call(plan, picker, ports));
    }
    for (int i = 1; i < inputs.count; i++)
        inputs.at[i] = ports[i - 1].value;
    STK_TRY(place_stage(plan, head, stages->decode, on_gpu ? STK_MIXED : STK_CPU, inputs, ports));
    if (stages->finish)
        STK_TRY(place_stage(plan, head, stages->finish, on_gpu ? STK_GPU : STK_CPU,
                            one_input(&ports[0].value), ports));
    for (int i = 1; i < inputs.count; i++)
        ports[i - 1].on_gpu = ends_on_gpu;
    return STK_OK;
}

stk_status stk_place_stages(stk_plan *plan, const stk_placement *head, int clip,
                            stk_placement *picker, stk_placed_port *ports)
{
    stk_list inputs = {.count = 1 + (picker ? picker->call->output_count : 1)};

    STK_TRY(STK_NEW(inputs.at, inputs.count));
    inputs.at[0] = clip;
    const stk_status status = place_all(plan, head, picker, inputs, ports);
    stk_free(inputs.at);
    return status;
}

stk_status stk_place_outline(stk_plan *plan, const stk_placement *head, stk_placed_port *ports)
{
    const stk_list inputs = {.at = head->inputs, .count = head->call->positional_count};

    return place_stage(plan, head, head->call->op->outline, STK_CPU, inputs, ports);
}
