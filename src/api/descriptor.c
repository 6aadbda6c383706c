#include "api/descriptor.h"

#include "base/alloc.h"
#include "base/arith.h"
#include "base/error.h"
#include "base/sized.h"
#include "graph/field.h"
#include "tensor/type.h"
#include "workspace/workspace.h"

#include <math.h>
#include <stoker/stoker.h>
#include <string.h>

enum { MAX_GROUP_DEPTH = 8, MAX_STRUCT_BYTES = 1 << 24, KNOWN_TRAITS = 2 * STK_OP_SEES_TEXT - 1 };

#define REQUIRE(condition, ...) ((condition) ? STK_OK : stk_fail(STK_ERROR_ARGUMENT, __VA_ARGS__))

static const struct {
    size_t size, alignment;
} fields[STK_PARAM_GROUP] = {
#define FIELD(kind, type) [STK_PARAM_##kind] = {sizeof(type), _Alignof(type)}
    FIELD(BOOL, bool),           FIELD(INT, int64_t),         FIELD(FLOAT, float),
    FIELD(STRING, const char *), FIELD(CHOICE, int),          FIELD(TYPE, stk_type),
    FIELD(INTERP, stk_interp),   FIELD(COLOR, stk_color),     FIELD(INTS, stk_ints),
    FIELD(FLOATS, stk_floats),   FIELD(STRINGS, stk_strings), FIELD(TENSOR, const void *),
    FIELD(POINTER, void *),
#undef FIELD
};

static const char *const keywords[] = {
    "False", "None",     "True",  "and",    "as",   "assert", "async",  "await",    "break",
    "class", "continue", "def",   "del",    "elif", "else",   "except", "finally",  "for",
    "from",  "global",   "if",    "import", "in",   "is",     "lambda", "nonlocal", "not",
    "or",    "pass",     "raise", "return", "try",  "while",  "with",   "yield",
};

/* The length of the identifier that `text` starts with; 0 if there is none. */
static size_t identifier_length(const char *text)
{
    const size_t length =
        strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");

    for (size_t i = 0; i < STK_COUNT(keywords); i++)
        if (strlen(keywords[i]) == length && !strncmp(keywords[i], text, length))
            return 0;
    return strspn(text, "0123456789_") ? 0 : length;
}

stk_status stk_check_name(const char *name, bool dotted)
{
    const char *part = name;
    size_t length = identifier_length(part);

    while (dotted && length && part[length] == '.')
        length = identifier_length(part += length + 1);
    return REQUIRE(length && !part[length],
                   "'%s' cannot be a name: %s must be a letter and then letters, digits or "
                   "underscores, and no keyword of Python",
                   name, dotted ? "each part" : "it");
}

static bool has_word(const char *const *words, const char *word)
{
    while (*words && strcmp(*words, word) != 0)
        words++;
    return *words;
}

static stk_status check_member(double value, int greatest)
{
    return REQUIRE(value >= 0 && value <= greatest, "its default cannot be %g", value);
}

static stk_status check_default(const stk_param *param)
{
    STK_TRY(REQUIRE(param->list.count == 0 || (param->list.count > 0 && param->list.at),
                    "its default list has a count and no values"));
    switch (param->kind) {
    case STK_PARAM_CHOICE:
        STK_TRY(REQUIRE(param->choices && param->choices[0], "it has no choices"));
        return REQUIRE(!param->text || has_word(param->choices, param->text),
                       "its default, '%s', is not among its choices", param->text);
    case STK_PARAM_INT:
        return REQUIRE(fabs(param->value) < 0x1p63, "its default cannot be %g", param->value);
    case STK_PARAM_TYPE:
        return param->optional ? STK_OK : check_member(param->value, STK_TYPE_COUNT - 1);
    case STK_PARAM_INTERP:
        return check_member(param->value, STK_GAUSSIAN);
    case STK_PARAM_COLOR:
        return check_member(param->value, STK_ANY_COLOR);
    default:
        return STK_OK;
    }
}

/* `start` is where its group lies in the argument struct. */
static stk_status check_param(const stk_param *param, size_t start, size_t args_size)
{
    STK_TRY(stk_check_name(param->name, false));
    STK_TRY(REQUIRE(param->kind >= STK_PARAM_BOOL && param->kind < STK_PARAM_GROUP,
                    "there is no kind %d", (int)param->kind));
    STK_TRY(REQUIRE(!param->required || !(param->optional || param->hint),
                    "it cannot be both required and optional"));
    STK_TRY(REQUIRE(!param->per_sample ||
                        !(stk_param_takes_strings(param) || param->kind == STK_PARAM_POINTER),
                    "only numbers can be per sample"));
    STK_TRY(REQUIRE(param->min_count >= 0 &&
                        (!param->max_count || param->max_count >= param->min_count),
                    "no list has from %d to %d values", param->min_count, param->max_count));
    STK_TRY(check_default(param));
    if (param->hint)
        return STK_OK;
    STK_TRY(REQUIRE(param->offset <= args_size &&
                        start + param->offset + fields[param->kind].size <= args_size,
                    "its field ends past args_size, which is %zu", args_size));
    return REQUIRE((start + param->offset) % fields[param->kind].alignment == 0,
                   "its field is not aligned for its kind");
}

static stk_status check_table(const stk_param *table, size_t start, size_t args_size, int depth)
{
    STK_TRY(REQUIRE(depth <= MAX_GROUP_DEPTH, "groups are more than %d deep", MAX_GROUP_DEPTH));
    for (const stk_param *given = table; given && given->size; given = stk_next_param(given)) {
        stk_param param;
        STK_TRY(STK_CHECK_SIZE(stk_param, given));
        stk_widen(&param, sizeof param, given);
        if (param.kind == STK_PARAM_GROUP) {
            STK_TRY(REQUIRE(param.group && param.offset <= args_size,
                            "a group needs a table, and a place within args_size"));
            STK_TRY(check_table(param.group, start + param.offset, args_size, depth + 1));
            continue;
        }
        if (!param.name)
            return stk_fail(STK_ERROR_ARGUMENT, "a parameter has no name");
        STK_TRY(stk_error_prefix(check_param(&param, start, args_size),
                                 "parameter '%s': ", param.name));
    }
    return STK_OK;
}

static bool is_called(const stk_param *param, const char *name)
{
    return name &&
           (!strcmp(param->name, name) || (param->old_name && !strcmp(param->old_name, name)));
}

static stk_status check_apart(const stk_field *first, const stk_field *second)
{
    stk_param a, b;

    stk_widen(&a, sizeof a, first->param);
    stk_widen(&b, sizeof b, second->param);
    STK_TRY(REQUIRE(!is_called(&a, b.name) && !is_called(&a, b.old_name),
                    "parameter '%s': its name is in use", a.name));
    return REQUIRE(a.hint || b.hint || first->offset + fields[a.kind].size <= second->offset ||
                       second->offset + fields[b.kind].size <= first->offset,
                   "the fields of '%s' and '%s' overlap; is each of its kind's type?", a.name,
                   b.name);
}

static stk_status check_params(const stk_op *op, stk_fields *all)
{
    STK_TRY(check_table(op->params, 0, op->args_size, 0));
    STK_TRY(stk_fields_append(all, op->params, 0));
    STK_TRY(REQUIRE(!op->read || stk_find_reader_args(all), "read needs STK_READER_PARAMS"));
    STK_TRY(stk_fields_append(all, stk_common_params(), op->args_size));
    for (int i = 0; i < all->count; i++)
        for (int j = i + 1; j < all->count; j++)
            STK_TRY(check_apart(&all->at[i], &all->at[j]));
    return STK_OK;
}

static stk_status check_callbacks(const stk_op *op)
{
    const bool on_cpu = op->run || op->run_batch || op->read,
               on_gpu = op->launch || op->launch_batch;
    const bool both_ways = (op->run || op->launch) && (op->run_batch || op->launch_batch);

    STK_TRY(REQUIRE(on_cpu || on_gpu,
                    "a descriptor needs run, run_batch, read, launch or launch_batch"));
    STK_TRY(REQUIRE(!on_cpu || !on_gpu ||
                        (!op->launch == !op->run && !op->launch_batch == !op->run_batch),
                    "a descriptor's launch callbacks must match its run callbacks"));
    STK_TRY(REQUIRE(both_ways == (op->needs_batch != NULL),
                    "a descriptor has needs_batch if, and only if, it has run and run_batch"));
    STK_TRY(REQUIRE(op->setup || !op->input_region, "input_region needs setup"));
    STK_TRY(REQUIRE(!op->pack == !op->unpack, "pack and unpack go together"));
    STK_TRY(REQUIRE(!op->pack || (op->setup && op->run && !op->run_batch && op->outputs == 1 &&
                                  !op->count_outputs),
                    "pack needs setup, run and one output, and no run_batch"));
    STK_TRY(REQUIRE(op->extra_streams >= 0 && op->extra_streams <= STK_MAX_EXTRA_STREAMS,
                    "extra_streams must be between 0 and %d, not %d", STK_MAX_EXTRA_STREAMS,
                    op->extra_streams));
    return REQUIRE(on_gpu || !op->extra_streams, "extra_streams needs launch or launch_batch");
}

static stk_status check_reader(const stk_op *op)
{
    const unsigned needed = STK_OP_IMPURE | STK_OP_RANDOM;

    STK_TRY(REQUIRE(op->block_end || (!op->advise && !op->stored_index),
                    "advise and stored_index need block_end"));
    if (!op->read)
        return REQUIRE(!op->block_end, "block_end needs read");
    STK_TRY(REQUIRE(!op->setup && !op->run && !op->run_batch && !op->launch && !op->launch_batch,
                    "read takes the place of setup, run and launch"));
    STK_TRY(REQUIRE(op->describe_reader, "read needs describe_reader"));
    return REQUIRE((op->traits & needed) == needed, "read needs STK_READER_TRAITS");
}

static stk_status check_thread_callbacks(const stk_op *op)
{
    STK_TRY(REQUIRE(op->open_thread || !op->close_thread, "close_thread needs open_thread"));
    STK_TRY(REQUIRE(!op->enter == !op->leave, "enter and leave go together"));
    return REQUIRE(!op->enter || ((op->traits & STK_OP_SERIAL) && !op->run_batch && !op->launch),
                   "enter needs a serial operator on the CPU that is no join");
}

static stk_status check_numbers(const stk_op *op)
{
    STK_TRY(REQUIRE(op->min_inputs >= 0 && op->min_inputs <= op->max_inputs,
                    "it cannot take from %d to %d inputs", op->min_inputs, op->max_inputs));
    STK_TRY(REQUIRE(op->outputs >= 0, "it cannot have %d outputs", op->outputs));
    STK_TRY(REQUIRE(op->args_size <= MAX_STRUCT_BYTES && op->job_size <= MAX_STRUCT_BYTES,
                    "args_size and job_size must be at most %d", MAX_STRUCT_BYTES));
    STK_TRY(REQUIRE(!(op->traits & ~(unsigned)KNOWN_TRAITS),
                    "it has traits that Stoker " STK_VERSION " does not know: %#x",
                    op->traits & ~(unsigned)KNOWN_TRAITS));
    STK_TRY(REQUIRE(!(op->traits & STK_OP_TRANSFER), "STK_OP_TRANSFER is the library's own"));
    STK_TRY(REQUIRE(!op->stages, "stages are the library's own"));
    STK_TRY(REQUIRE(!op->fuse_with && !op->outline, "fuse_with and outline are the library's own"));
    return REQUIRE(op->min_inputs > 0 || !op->input_region, "input_region needs an input");
}

stk_status stk_check_descriptor(const stk_op *given)
{
    stk_fields all = {0};
    stk_op op;

    STK_TRY(STK_CHECK_SIZE(stk_op, given));
    stk_widen(&op, sizeof op, given);
    STK_TRY(REQUIRE(op.name, "a descriptor needs a name"));
    stk_status status = check_reader(&op);
    if (status == STK_OK)
        status = check_callbacks(&op);
    if (status == STK_OK)
        status = check_thread_callbacks(&op);
    if (status == STK_OK)
        status = check_numbers(&op);
    if (status == STK_OK)
        status = check_params(&op, &all);
    stk_free(all.at);
    return stk_error_prefix(status, "%s: ", op.name);
}
