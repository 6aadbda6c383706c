/* Goes through the plan once, and works out for each value how to get back from it to the pixels.
 */
#include "base/arith.h"
#include "preview/preview.h"

#include <math.h>

/* A mean or a deviation. False unless it is the same for all samples, and known at build. */
static bool read_statistic(const stk_plan *plan, const stk_plan_node *node, const char *name,
                           stk_tensor *numbers)
{
    const stk_call *call = node->instance.call;
    const stk_field *field = stk_fields_find(&call->fields, name);

    for (int i = call->positional_count; i < call->input_count - call->guarded; i++)
        if (call->varying[i - call->positional_count] == field) {
            const stk_sample *known = &plan->values[node->inputs[i]].known;
            *numbers = known->tensor;
            return known->present && stk_tensor_is_dense(numbers) && stk_tensor_volume(numbers) > 0;
        }
    if (field->param->kind == STK_PARAM_FLOATS) {
        const stk_floats *list = stk_node_argument(node, name);
        *numbers = (stk_tensor){(void *)list->at, STK_FLOAT32, 1, .shape = {list->count}};
        return true;
    }
    const stk_tensor *given = *(const stk_tensor *const *)stk_node_argument(node, name);
    if (given)
        *numbers = *given;
    return given && stk_tensor_volume(given) > 0;
}

static double for_channel(const stk_tensor *numbers, int channel)
{
    return stk_number_at(numbers, STK_MIN(channel, stk_tensor_volume(numbers) - 1));
}

/* Both operators give (x - mean) * scale / deviation + shift. */
static stk_normalizing undo_node(const stk_plan *plan, const stk_plan_node *node,
                                 stk_normalizing before, const stk_tensor statistics[2],
                                 double epsilon)
{
    const double scale = *(const float *)stk_node_argument(node, "scale");
    const double shift = *(const float *)stk_node_argument(node, "shift");

    if (!before.is_known)
        before = (stk_normalizing){.undo = STK_IDENTITY_MAP,
                                   .original = plan->values[node->inputs[0]].known.tensor.type};
    stk_normalizing after = before;
    after.is_known = true;
    for (int c = 0; c < STK_SHOWN_CHANNELS; c++) {
        const double given = for_channel(&statistics[1], c);
        const double factor = (epsilon > 0 ? sqrt(given * given + epsilon) : given) / scale;
        const double offset = for_channel(&statistics[0], c) - shift * factor;
        after.undo.factor[c] *= factor;
        after.undo.offset[c] += offset * before.undo.factor[c];
        after.is_known &= isnormal(after.undo.factor[c]) && isfinite(after.undo.offset[c]);
    }
    return after;
}

static stk_normalizing after_crop_mirror_normalize(const stk_plan *plan, const stk_plan_node *node,
                                                   stk_normalizing before)
{
    const stk_tensor *out = &plan->values[node->first_output].known.tensor;
    stk_tensor statistics[2];

    if (!read_statistic(plan, node, "mean", &statistics[0]) ||
        !read_statistic(plan, node, "std", &statistics[1]))
        return (stk_normalizing){0};
    stk_normalizing after = undo_node(plan, node, before, statistics, 0);
    const bool differs = before.axis || stk_tensor_volume(&statistics[0]) > 1 ||
                         stk_tensor_volume(&statistics[1]) > 1;
    const int axis = stk_tensor_axis(out, 'C');
    after.axis = differs && axis >= 0 && out->ndim > axis ? axis - out->ndim : 0;
    return after;
}

static stk_normalizing after_normalize(const stk_plan *plan, const stk_plan_node *node,
                                       stk_normalizing before)
{
    stk_tensor statistics[2];

    if (!read_statistic(plan, node, "mean", &statistics[0]) ||
        !read_statistic(plan, node, "stddev", &statistics[1]))
        return (stk_normalizing){0};
    stk_normalizing after = undo_node(plan, node, before, statistics,
                                      *(const float *)stk_node_argument(node, "epsilon"));
    for (const stk_tensor *given = statistics; given < statistics + 2; given++)
        for (int axis = -given->ndim; axis < 0; axis++)
            if (given->shape[given->ndim + axis] > 1) {
                after.is_known &= after.axis == 0 || after.axis == axis;
                after.axis = axis;
            }
    return after;
}

static stk_normalizing after_transpose(const stk_plan *plan, const stk_plan_node *node,
                                       stk_normalizing state)
{
    const stk_ints *perm = stk_node_argument(node, "perm");
    const int ndim =
        perm->count ? (int)perm->count : plan->values[node->inputs[0]].known.tensor.ndim;
    const int before = state.axis;

    state.axis = 0;
    for (int axis = 0; axis < ndim && before; axis++) {
        const int64_t from = perm->count ? perm->at[axis] : ndim - 1 - axis;
        if (from == before || from == before + ndim)
            state.axis = axis - ndim;
    }
    return state;
}

static bool agree(const stk_normalizing *a, const stk_normalizing *b)
{
    bool same = a->is_known && b->is_known && a->original == b->original && a->axis == b->axis;

    for (int c = 0; c < STK_SHOWN_CHANNELS; c++)
        same &= a->undo.factor[c] == b->undo.factor[c] && a->undo.offset[c] == b->undo.offset[c];
    return same;
}

static stk_normalizing after_branches(const stk_plan_node *node, const stk_normalizing *states,
                                      int first)
{
    for (int i = first + 1; i < node->instance.call->positional_count; i++)
        if (!agree(&states[node->inputs[first]], &states[node->inputs[i]]))
            return (stk_normalizing){0};
    return states[node->inputs[first]];
}

static stk_normalizing after_node(const stk_plan *plan, const stk_plan_node *node,
                                  const stk_normalizing *states)
{
    const stk_normalizing before = states[node->inputs[0]];

    if (stk_node_is(node, "crop_mirror_normalize"))
        return after_crop_mirror_normalize(plan, node, before);
    if (stk_node_is(node, "normalize"))
        return after_normalize(plan, node, before);
    if (stk_node_is(node, "transpose"))
        return after_transpose(plan, node, before);
    if (stk_node_is(node, "merge") || stk_node_is(node, "select"))
        return after_branches(node, states, stk_node_is(node, "select"));
    return stk_node_is(node, "split") || stk_node_keeps_values(node) ? before
                                                                     : (stk_normalizing){0};
}

stk_status stk_find_normalizing(const stk_plan *plan, int output, stk_normalizing *found)
{
    stk_normalizing *states = NULL;

    STK_TRY(STK_NEW(states, plan->value_count));
    for (const stk_plan_node *node = plan->nodes; node < plan->nodes + plan->node_count; node++) {
        const stk_call *call = node->instance.call;
        if (!node->live || call->positional_count == 0 || call->output_count == 0)
            continue;
        const stk_normalizing after = after_node(plan, node, states);
        const bool all_are_alike =
            stk_node_is(node, "split") || stk_node_is(node, "element_extract");
        for (int i = 0; i < (all_are_alike ? call->output_count : 1); i++)
            states[node->first_output + i] = after;
    }
    *found = states[plan->outputs[output].value];
    stk_free(states);
    return STK_OK;
}
