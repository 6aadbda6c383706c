#include "graph/call.h"

#include "base/alloc.h"
#include "base/arith.h"
#include "base/error.h"
#include "base/sized.h"
#include "tensor/tensor.h"

#include <string.h>

enum { MAX_OUTPUTS = 1 << 16 };

static const stk_param common_params[] = {
    STK_PARAM(CHOICE, stk_common_args, device, .choices = STK_WORDS("cpu", "mixed", "gpu"),
              .optional = true, .doc = "Where the operator runs."),
    STK_PARAM(STRING, stk_common_args, name, .optional = true,
              .doc = "Names the node in errors and statistics, and to the pipeline's methods."),
    STK_PARAM(INT, stk_common_args, seed, .value = -1,
              .doc = "If not negative, the node's random draws depend on this and not on the "
                     "pipeline's seed. Operators that draw nothing ignore it."),
    STK_PARAM(BOOL, stk_common_args, preserve, .doc = "Runs the node even if nothing reads it."),
    STK_HINT(INTS, bytes_per_sample_hint),
    STK_PARAM(TENSOR, stk_common_args, only_for, .optional = true, .per_sample = true,
              .doc = "An output of `split`: the node runs only for the samples that this has."),
    {0},
};

const stk_param *stk_common_params(void)
{
    return common_params;
}

/* Cleared memory that lasts as long as the call. */
static void *keep(stk_call *call, size_t bytes)
{
    if (STK_RESERVE(call->blocks, call->block_capacity, call->block_count + 1) != STK_OK)
        return NULL;
    return call->blocks[call->block_count++] = stk_calloc(1, STK_MAX(bytes, 1));
}

/* `given`, or a copy with all the present fields if it is from an older header. */
static const void *keep_widened(stk_call *call, const void *given, size_t full_size)
{
    if (*(const size_t *)given == full_size)
        return given;
    void *full = keep(call, full_size);
    if (full)
        stk_widen(full, full_size, given);
    return full;
}

static stk_status keep_numbers(stk_call *call, stk_tensor *numbers)
{
    STK_TRY(stk_tensor_check(numbers));
    const size_t bytes = stk_tensor_bytes(numbers);
    void *copy = keep(call, bytes);
    if (!copy)
        return STK_ERROR_MEMORY;
    numbers->data = bytes ? memcpy(copy, numbers->data, bytes) : copy;
    numbers->source = NULL;
    stk_tensor_set_dense_strides(numbers);
    return STK_OK;
}

static stk_status keep_strings(stk_call *call, stk_strings *strings)
{
    size_t bytes = (size_t)strings->count * sizeof(char *);
    for (int64_t i = 0; i < strings->count; i++) {
        if (!strings->at[i])
            return stk_fail(STK_ERROR_ARGUMENT, "a string is NULL");
        bytes += strlen(strings->at[i]) + 1;
    }
    const char **pointers = keep(call, bytes);
    if (!pointers)
        return STK_ERROR_MEMORY;
    char *text = (char *)(pointers + strings->count);
    for (int64_t i = 0; i < strings->count; i++) {
        pointers[i] = text;
        text = stpcpy(text, strings->at[i]) + 1;
    }
    strings->at = pointers;
    return STK_OK;
}

static stk_status keep_origin(stk_call *call, const char *origin)
{
    stk_strings strings = {&origin, 1};

    STK_TRY(keep_strings(call, &strings));
    call->origin = strings.at[0];
    return STK_OK;
}

static stk_status lay_out_fields(stk_call *call)
{
    const size_t common_at = stk_align_up(call->op->args_size, _Alignof(max_align_t));
    const size_t bytes = common_at + sizeof(stk_common_args);

    STK_TRY(stk_fields_append(&call->fields, call->op->params, 0));
    for (int i = 0; i < call->fields.count; i++)
        if (!(call->fields.at[i].param =
                  keep_widened(call, call->fields.at[i].param, sizeof(stk_param))))
            return STK_ERROR_MEMORY;
    STK_TRY(stk_fields_append(&call->fields, common_params, common_at));
    const size_t count = (size_t)call->fields.count;
    if (!(call->args = keep(call, bytes)) || !(call->presence = keep(call, bytes)) ||
        !(call->settings = keep(call, count * sizeof(stk_setting))) ||
        !(call->varying = keep(call, count * sizeof(const stk_field *))))
        return STK_ERROR_MEMORY;
    call->common = (const stk_common_args *)((char *)call->args + common_at);
    return STK_OK;
}

static stk_status set_default(stk_call *call, const stk_field *field)
{
    const size_t bytes = stk_field_default_room(field);
    void *room = NULL;

    if (bytes && !(room = keep(call, bytes)))
        return STK_ERROR_MEMORY;
    stk_field_set_default(field, call->args, room);
    return STK_OK;
}

static stk_status set_constant(stk_call *call, const stk_field *field, stk_arg *value)
{
    void *room = NULL;

    if (value->kind == STK_ARG_STRINGS)
        STK_TRY(keep_strings(call, &value->strings));
    if (value->kind == STK_ARG_NUMBERS) {
        STK_TRY(stk_error_prefix(keep_numbers(call, &value->numbers), "'%s': ", value->name));
        if (!(room = keep(call, stk_field_room(field, &value->numbers))))
            return STK_ERROR_MEMORY;
    }
    call->presence[field->offset] = STK_CONSTANT;
    return stk_field_set(field, call->args, value, room);
}

static stk_status set_field(stk_call *call, const stk_field *field, const stk_arg *given)
{
    const stk_param *param = field->param;

    STK_TRY(set_default(call, field));
    if (!given && param->required)
        return stk_fail(STK_ERROR_ARGUMENT, "the argument '%s' is required", param->name);
    if (!given || param->hint)
        return STK_OK;

    stk_setting *setting = &call->settings[call->setting_count++];
    *setting = (stk_setting){field, *given};
    setting->value.name = param->name;
    if (given->kind != STK_ARG_PORT)
        return set_constant(call, field, &setting->value);
    if (!param->per_sample)
        return stk_fail(STK_ERROR_ARGUMENT, "'%s' must be a constant; it cannot come from a node",
                        param->name);
    call->varying[call->input_count++ - call->positional_count] = field;
    call->presence[field->offset] = STK_VARYING;
    return STK_OK;
}

static stk_status set_fields(stk_call *call, const stk_arg *args)
{
    const stk_arg **given = keep(call, (size_t)call->fields.count * sizeof(const stk_arg *));
    if (!given)
        return STK_ERROR_MEMORY;
    for (const stk_arg *arg = args; arg && arg->kind != STK_ARG_END; arg++) {
        const stk_field *field = stk_fields_find(&call->fields, arg->name);
        if (!field)
            return STK_ERROR_NAME;
        if (given[field - call->fields.at])
            return stk_fail(STK_ERROR_ARGUMENT, "'%s' is given twice", field->param->name);
        given[field - call->fields.at] = arg;
    }
    for (int i = 0; i < call->fields.count; i++)
        STK_TRY(set_field(call, &call->fields.at[i], given[i]));
    return STK_OK;
}

static stk_status check_input_count(const stk_op *op, int count)
{
    if (count >= op->min_inputs && count <= op->max_inputs)
        return STK_OK;
    if (op->min_inputs == op->max_inputs)
        return stk_fail(STK_ERROR_ARGUMENT, "takes %d input%s, not %d", op->min_inputs,
                        op->min_inputs == 1 ? "" : "s", count);
    return stk_fail(STK_ERROR_ARGUMENT, "takes %d to %d inputs, not %d", op->min_inputs,
                    op->max_inputs, count);
}

static stk_status fill(stk_call *call, const stk_node_spec *spec)
{
    const stk_op *op = call->op;

    STK_TRY(check_input_count(op, spec->input_count));
    call->positional_count = call->input_count = spec->input_count;
    call->clone = spec->clone;
    if (spec->origin)
        STK_TRY(keep_origin(call, spec->origin));
    STK_TRY(lay_out_fields(call));
    STK_TRY(set_fields(call, spec->args));
    call->guarded = call->presence[call->fields.at[call->fields.count - 1].offset] == STK_VARYING;
    if (call->guarded && (op->traits & STK_OP_FED))
        return stk_fail(STK_ERROR_ARGUMENT, "it is fed whole batches, so 'only_for' cannot apply");
    call->output_count = op->count_outputs ? op->count_outputs(call->args) : op->outputs;
    if (op->traits & STK_OP_MORE_OUTPUTS)
        call->output_count += spec->input_count - op->min_inputs;
    if (call->output_count < 0 || call->output_count > MAX_OUTPUTS)
        return stk_fail(STK_ERROR_ARGUMENT, "cannot have %d outputs", call->output_count);
    return STK_OK;
}

stk_status stk_call_create(const stk_op *op, const stk_node_spec *spec, stk_call **made)
{
    stk_call *call = NULL;

    STK_TRY(STK_NEW(call, 1));
    atomic_init(&call->references, 1);
    call->op = keep_widened(call, op, sizeof *op);
    const stk_status status = call->op ? fill(call, spec) : STK_ERROR_MEMORY;
    if (status != STK_OK) {
        stk_call_release(call);
        return stk_error_prefix(status, "%s: ", op->name);
    }
    *made = call;
    return STK_OK;
}

stk_call *stk_call_retain(stk_call *call)
{
    atomic_fetch_add_explicit(&call->references, 1, memory_order_relaxed);
    return call;
}

void stk_call_release(stk_call *call)
{
    if (!call || atomic_fetch_sub_explicit(&call->references, 1, memory_order_acq_rel) > 1)
        return;
    for (size_t i = 0; i < call->block_count; i++)
        stk_free(call->blocks[i]);
    stk_free(call->blocks);
    stk_free(call->fields.at);
    stk_free(call);
}

static bool same_numbers(const stk_tensor *a, const stk_tensor *b)
{
    return a->type == b->type && stk_tensor_same_shape(a, b) && !strcmp(a->layout, b->layout) &&
           !memcmp(a->data, b->data, stk_tensor_bytes(a));
}

static bool same_strings(stk_strings a, stk_strings b)
{
    for (int64_t i = 0; i < STK_MIN(a.count, b.count); i++)
        if (strcmp(a.at[i], b.at[i]) != 0)
            return false;
    return a.count == b.count;
}

static bool same_setting(const stk_setting *a, const stk_setting *b)
{
    if (a->field->offset != b->field->offset || a->value.kind != b->value.kind)
        return false;
    switch (a->value.kind) {
    case STK_ARG_NUMBERS:
        return same_numbers(&a->value.numbers, &b->value.numbers);
    case STK_ARG_STRINGS:
        return same_strings(a->value.strings, b->value.strings);
    case STK_ARG_POINTER:
        return a->value.pointer == b->value.pointer;
    default:
        return true;
    }
}

bool stk_call_equal(const stk_call *a, const stk_call *b)
{
    if (a->op != b->op || a->input_count != b->input_count || a->setting_count != b->setting_count)
        return false;
    for (int i = 0; i < a->setting_count; i++)
        if (!same_setting(&a->settings[i], &b->settings[i]))
            return false;
    return true;
}

const void *stk_call_argument(const stk_call *call, const char *name, stk_param_kind kind)
{
    for (int i = 0; i < call->fields.count; i++) {
        const stk_field *field = &call->fields.at[i];
        if (field->param->kind == kind && !field->param->hint && !strcmp(field->param->name, name))
            return (const char *)call->args + field->offset;
    }
    return NULL;
}

bool stk_call_flag(const stk_call *call, const char *name)
{
    const bool *flag = stk_call_argument(call, name, STK_PARAM_BOOL);

    return flag && *flag;
}
