/* stoker ops: the operators, or the manual of one. */
#include "pipeline.h"
#include "terminal/output.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *name;
    cli_texts plugin;
    bool json;
} ops_args;

static const cli_option options[] = {
    CLI_OPTION(OPERAND, ops_args, name, .placeholder = "NAME",
               .help = "An operator, such as decoders.image. Without it, all are listed."),
    CLI_OPTION(TEXTS, ops_args, plugin, .placeholder = "LIBRARY",
               .help = "Load more operators. May be repeated."),
    CLI_JSON_OPTION(ops_args),
    {0},
};

static const char *const kinds[] = {
    [STK_PARAM_BOOL] = "bool",
    [STK_PARAM_INT] = "int",
    [STK_PARAM_FLOAT] = "float",
    [STK_PARAM_STRING] = "text",
    [STK_PARAM_CHOICE] = "choice",
    [STK_PARAM_TYPE] = "type",
    [STK_PARAM_INTERP] = "interpolation",
    [STK_PARAM_COLOR] = "colour space",
    [STK_PARAM_INTS] = "ints",
    [STK_PARAM_FLOATS] = "floats",
    [STK_PARAM_STRINGS] = "texts",
    [STK_PARAM_TENSOR] = "tensor",
    [STK_PARAM_POINTER] = "pointer",
};

/* Both forms of the manual are made from one description, in JSON. */

/* With the few digits that were typed, not those of the nearest float. */
static json_t *describe_number(double number, bool whole)
{
    char digits[32];

    snprintf(digits, sizeof digits, "%.7g", number);
    if (!isfinite(number))
        return json_string(digits);
    return whole ? json_integer((json_int_t)number) : json_real(strtod(digits, NULL));
}

static json_t *describe_list(const stk_param *param)
{
    json_t *list = param->list.count ? json_array() : NULL;

    for (int64_t i = 0; i < param->list.count; i++)
        json_array_append_new(list,
                              describe_number(param->list.at[i], param->kind == STK_PARAM_INTS));
    return list;
}

/* As a pipeline's file spells it. NULL if there is none. */
static json_t *describe_default(const stk_param *param)
{
    static const char *const filters[] = {"nearest",  "linear",     "cubic",
                                          "lanczos3", "triangular", "gaussian"};
    static const char *const colors[] = {"rgb", "bgr", "gray", "ycbcr", "any"};

    if (param->required || param->optional)
        return NULL;
    switch (param->kind) {
    case STK_PARAM_BOOL:
        return json_boolean(param->value != 0);
    case STK_PARAM_INT:
    case STK_PARAM_FLOAT:
        return describe_number(param->value, param->kind == STK_PARAM_INT);
    case STK_PARAM_TYPE:
        return json_string(stk_type_name((stk_type)param->value));
    case STK_PARAM_INTERP:
        return json_string(filters[(size_t)param->value % CLI_COUNT(filters)]);
    case STK_PARAM_COLOR:
        return json_string(colors[(size_t)param->value % CLI_COUNT(colors)]);
    case STK_PARAM_INTS:
    case STK_PARAM_FLOATS:
        return describe_list(param);
    default:
        return param->text ? cli_json_text(param->text) : NULL;
    }
}

static json_t *describe_param(const stk_param *param)
{
    json_t *choices = param->choices ? json_array() : NULL;

    for (const char *const *word = param->choices; word && *word; word++)
        json_array_append_new(choices, cli_json_text(*word));
    return json_pack("{so ss sb sb sb so* so* so}", "name", cli_json_text(param->name), "kind",
                     kinds[param->kind], "required", param->required, "per_sample",
                     param->per_sample, "hint", param->hint, "default", describe_default(param),
                     "choices", choices, "doc", cli_json_text(param->doc ? param->doc : ""));
}

static json_t *with_params(json_t *list, const stk_param *param)
{
    for (; param && param->size; param = stk_next_param(param)) {
        if (param->kind == STK_PARAM_GROUP)
            with_params(list, param->group);
        else
            json_array_append_new(list, describe_param(param));
    }
    return list;
}

static json_t *describe_operator(const stk_op *op)
{
    const bool varies = op->count_outputs || (op->traits & STK_OP_MORE_OUTPUTS);

    return json_pack("{so so si si so? sb so}", "name", cli_json_text(op->name), "doc",
                     cli_json_text(op->doc ? op->doc : ""), "min_inputs", op->min_inputs,
                     "max_inputs", op->max_inputs, "outputs",
                     varies ? NULL : json_integer(op->outputs), "gpu",
                     op->launch || op->launch_batch || op->pack, "arguments",
                     with_params(json_array(), op->params));
}

static const char *text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static bool is_set(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

static void print_value(const char *label, const json_t *value)
{
    if (value) {
        fputs(label, stdout);
        json_dumpf(value, stdout, JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(7));
    }
}

static void print_param(const json_t *param)
{
    printf("  %s: %s", text_of(param, "name"), text_of(param, "kind"));
    print_value(" of ", json_object_get(param, "choices"));
    print_value(" = ", json_object_get(param, "default"));
    printf("%s%s\n", is_set(param, "required") ? ", required" : "",
           is_set(param, "per_sample") ? ", may be per sample" : "");
    cli_print_wrapped(text_of(param, "doc"), 0, 6);
}

static void print_manual(const stk_op *op, const json_t *description)
{
    const json_t *params = json_object_get(description, "arguments");

    printf("%s: %d", op->name, op->min_inputs);
    if (op->max_inputs > op->min_inputs)
        printf(op->max_inputs == INT_MAX ? " or more" : " to %d", op->max_inputs);
    printf(" in, ");
    if (json_is_null(json_object_get(description, "outputs")))
        printf("a varying number");
    else
        printf("%d", op->outputs);
    printf(" out%s\n\n", is_set(description, "gpu") ? ", has a GPU kernel" : "");
    cli_print_wrapped(text_of(description, "doc"), 0, 0);
    if (json_array_size(params))
        putchar('\n');
    for (size_t i = 0; i < json_array_size(params); i++)
        print_param(json_array_get(params, i));
}

static stk_status show_one(const char *name, bool json)
{
    const stk_op *op = NULL;

    STK_TRY(stk_find_operator(strncmp(name, "fn.", 3) != 0 ? name : name + 3, &op));
    json_t *description = describe_operator(op);
    if (json || !description)
        return cli_print_json(description);
    print_manual(op, description);
    json_decref(description);
    return STK_OK;
}

/* The visible operator whose name comes next. */
static const stk_op *next_after(const char *name)
{
    const stk_op *op = NULL, *next = NULL;

    for (int i = 0; (op = stk_operator_at(i)); i++)
        if (!(op->traits & STK_OP_HIDDEN) && strcmp(op->name, name) > 0 &&
            (!next || strcmp(op->name, next->name) < 0))
            next = op;
    return next;
}

static void print_summary(const stk_op *op)
{
    enum { DOC_COLUMN = 32 };
    char sentence[256];

    snprintf(sentence, sizeof sentence, "%s", op->doc ? op->doc : "");
    for (char *stop = sentence; (stop = strchr(stop, '.')); stop++)
        if (stop[1] == ' ' || stop[1] == '\n')
            stop[1] = '\0';
    cli_print_wrapped(sentence, printf("%s", op->name), DOC_COLUMN);
}

static stk_status run(const void *given)
{
    const ops_args *args = given;

    STK_TRY(cli_load_plugins(&args->plugin));
    if (args->name)
        return show_one(args->name, args->json);
    if (!args->json) {
        for (const stk_op *op = next_after(""); op; op = next_after(op->name))
            print_summary(op);
        return STK_OK;
    }
    json_t *all = json_array();
    for (const stk_op *op = next_after(""); op; op = next_after(op->name))
        json_array_append_new(all, describe_operator(op));
    return cli_print_json(json_pack("{so}", "operators", all));
}

const cli_command cli_ops = {
    .name = "ops",
    .summary = "List the operators, or describe one and its arguments.",
    .options = options,
    .args_size = sizeof(ops_args),
    .run = run,
};
