/* Writes a line for each node, which reads and diffs better than a line for each number. */
#include "base/compose.h"
#include "graph/json/json.h"
#include "tensor/tensor.h"

typedef struct {
    const stk_graph *graph;
    const stk_options *options;
    stk_op_finder *find;
} document;

static json_t *args_of(const stk_graph_node *node)
{
    const stk_call *call = node->call;
    const stk_port *varying = node->inputs + call->positional_count;
    json_t *args = json_object();

    for (int i = 0; i < call->setting_count; i++) {
        const stk_setting *setting = &call->settings[i];
        args = stk_json_with(args, setting->value.name,
                             setting->value.kind == STK_ARG_PORT
                                 ? stk_json_with(json_object(), "from", stk_json_port(*varying++))
                                 : stk_json_constant(call, setting));
    }
    return args;
}

static json_t *inputs_of(const stk_graph_node *node)
{
    json_t *inputs = json_array();

    for (int i = 0; i < node->call->positional_count; i++)
        inputs = stk_json_appended(inputs, stk_json_port(node->inputs[i]));
    return inputs;
}

static json_t *node_json(const stk_graph_node *node, int id)
{
    const stk_call *call = node->call;
    json_t *json = json_pack("{siss}", "id", id, "op", call->op->name);

    if (call->positional_count)
        json = stk_json_with(json, "inputs", inputs_of(node));
    if (call->setting_count)
        json = stk_json_with(json, "args", args_of(node));
    if (call->clone)
        json = stk_json_with(json, "clone", json_true());
    return call->origin ? stk_json_with(json, "origin", stk_json_text(call->origin)) : json;
}

static json_t *output_json(const stk_graph_output *output)
{
    const stk_tensor *expected = &output->expected;
    json_t *json = stk_json_with(json_object(), "from", stk_json_port(output->port));

    if (output->name)
        json = stk_json_with(json, "name", json_string(output->name));
    if (expected->type != STK_NO_TYPE)
        json = stk_json_with(json, "type", json_string(stk_type_words[expected->type]));
    if (expected->ndim != STK_UNKNOWN)
        json = stk_json_with(json, "ndim", json_integer(expected->ndim));
    return stk_layout_is_known(expected)
               ? stk_json_with(json, "layout", json_string(expected->layout))
               : json;
}

/* Takes `json` over. */
static stk_status write_json(FILE *out, const char *before, json_t *json, int digits)
{
    fputs(before, out);
    return stk_write_json(out, json, JSON_REAL_PRECISION(digits));
}

static stk_status write_node(FILE *out, const document *saved, int id)
{
    const stk_graph_node *node = &saved->graph->nodes[id];
    const stk_call *call = node->call;
    const stk_op *known = NULL;
    bool savable = saved->find(call->op->name, &known) == STK_OK && known == call->op;
    int digits = 9;

    for (int i = 0; i < call->setting_count; i++) {
        const stk_setting *setting = &call->settings[i];
        savable &= setting->value.kind != STK_ARG_POINTER;
        if (setting->field->param->kind == STK_PARAM_TENSOR &&
            setting->value.kind == STK_ARG_NUMBERS && setting->value.numbers.type == STK_FLOAT64)
            digits = 17;
    }
    if (!savable)
        return stk_fail(
            STK_ERROR_ARGUMENT, "%s%s%s cannot be saved: it runs code that is the program's own",
            call->op->name, call->origin ? " at " : "", call->origin ? call->origin : "");
    return write_json(out, id ? ",\n    " : "\n    ", node_json(node, id), digits);
}

static stk_status write_document(FILE *out, const void *context)
{
    const document *saved = context;
    json_t *options = NULL;

    STK_TRY(stk_options_to_json(saved->options, &options));
    fprintf(out, "{\n  \"format\": \"%s\",\n  \"version\": %d,\n", STK_JSON_FORMAT,
            STK_JSON_VERSION);
    STK_TRY(write_json(out, "  \"options\": ", options, 0));
    fputs(",\n  \"nodes\": [", out);
    for (int i = 0; i < saved->graph->node_count; i++)
        STK_TRY(write_node(out, saved, i));
    fputs("\n  ],\n  \"outputs\": [", out);
    for (int i = 0; i < saved->graph->output_count; i++)
        STK_TRY(
            write_json(out, i ? ",\n    " : "\n    ", output_json(&saved->graph->outputs[i]), 0));
    fputs("\n  ]\n}\n", out);
    return STK_OK;
}

stk_status stk_save_json(const stk_graph *graph, const stk_options *options, stk_op_finder *find,
                         char **json)
{
    return stk_compose(write_document, &(document){graph, options, find}, json);
}
