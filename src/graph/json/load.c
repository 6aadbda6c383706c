#include "base/alloc.h"
#include "base/error.h"
#include "base/limit.h"
#include "graph/json/json.h"

typedef struct {
    stk_op_finder *find;
    stk_graph *graph;
    stk_options options;
    stk_arena memory;  /* for the node in hand */
    stk_fields fields; /* likewise */
} loader;

static stk_status read_args(loader *in, const stk_op *op, json_t *json, const stk_arg **read)
{
    stk_arg *arg = stk_arena_take(&in->memory, (json_object_size(json) + 1) * sizeof *arg);
    const char *name = NULL;
    json_t *value = NULL;

    if (!(*read = arg))
        return STK_ERROR_MEMORY;
    if (json && !json_is_object(json))
        return stk_fail(STK_ERROR_DATA, "'args' must be an object");
    in->fields.count = 0;
    STK_TRY(stk_fields_append(&in->fields, op->params, 0));
    STK_TRY(stk_fields_append(&in->fields, stk_common_params(), 0));
    json_object_foreach (json, name, value) {
        const stk_field *field = stk_fields_find(&in->fields, name);
        if (!field)
            return STK_ERROR_NAME;
        if (json_is_null(value))
            continue;
        arg->name = name;
        STK_TRY(stk_error_prefix(stk_read_arg(value, field->param, &in->memory, arg++),
                                 "'%s': ", name));
    }
    arg->kind = STK_ARG_END;
    return STK_OK;
}

static stk_status read_inputs(loader *in, json_t *json, stk_node_spec *spec)
{
    stk_port *ports = stk_arena_take(&in->memory, json_array_size(json) * sizeof *ports);

    if (!(spec->inputs = ports))
        return STK_ERROR_MEMORY;
    if (json && !json_is_array(json))
        return stk_fail(STK_ERROR_DATA, "'inputs' must be a list");
    for (; (size_t)spec->input_count < json_array_size(json); spec->input_count++)
        STK_TRY(stk_read_port(json_array_get(json, (size_t)spec->input_count), ports++));
    return STK_OK;
}

static stk_status read_node(loader *in, json_t *json)
{
    stk_node_spec spec = {.size = sizeof spec};
    json_t *inputs = NULL, *args = NULL, *origin = NULL, *number = NULL;
    int id = in->graph->node_count;
    const stk_op *op = NULL;
    int clone = false;

    stk_arena_reset(&in->memory);
    STK_TRY(stk_unpack(json, "{s?o ss s?o s?o s?b s?o}", "id", &number, "op", &spec.op, "inputs",
                       &inputs, "args", &args, "clone", &clone, "origin", &origin));
    STK_TRY(stk_read_int(number, &id));
    if (id != in->graph->node_count)
        return stk_fail(STK_ERROR_DATA, "ids must count up from 0, but this one is %d", id);
    spec.clone = clone;
    STK_TRY(in->find(spec.op, &op));
    if (origin)
        STK_TRY(stk_read_json_text(origin, &in->memory, &spec.origin));
    STK_TRY(read_inputs(in, inputs, &spec));
    STK_TRY(stk_error_prefix(read_args(in, op, args, &spec.args), "%s: ", op->name));
    return stk_graph_add_call(in->graph, op, &spec);
}

static stk_status read_output(loader *in, json_t *json)
{
    const char *type_word = NULL, *layout = NULL, *name = NULL;
    json_t *from = NULL, *rank = NULL;
    int type = STK_NO_TYPE, ndim = STK_UNKNOWN;
    stk_port port;

    STK_TRY(stk_unpack(json, "{so s?s s?o s?s s?s}", "from", &from, "type", &type_word, "ndim",
                       &rank, "layout", &layout, "name", &name));
    if (type_word)
        STK_TRY(stk_read_word(stk_type_words, type_word, &type));
    STK_TRY(stk_read_int(rank, &ndim));
    STK_TRY(stk_read_port(from, &port));
    STK_TRY(stk_graph_add_output(in->graph, port));
    if (name)
        STK_TRY(stk_graph_name_output(in->graph, in->graph->output_count - 1, name));
    return stk_graph_expect_output(in->graph, in->graph->output_count - 1, type, ndim, layout);
}

static stk_status read_each(loader *in, json_t *list, const char *what,
                            stk_status (*read)(loader *, json_t *))
{
    if (!json_is_array(list))
        return stk_fail(STK_ERROR_DATA, "'%ss' must be a list", what);
    for (size_t i = 0; i < json_array_size(list); i++)
        STK_TRY(stk_error_prefix(read(in, json_array_get(list, i)), "%s %zu: ", what, i));
    return STK_OK;
}

static stk_status read_document(loader *in, json_t *json)
{
    json_t *checked = NULL, *options = NULL, *nodes = NULL, *outputs = NULL;

    STK_TRY(stk_check_format(json, STK_JSON_FORMAT, STK_JSON_VERSION));
    STK_TRY(stk_unpack(json, "{so so s?o so so}", "format", &checked, "version", &checked,
                       "options", &options, "nodes", &nodes, "outputs", &outputs));
    STK_TRY(stk_pool_create(&in->memory.pool));
    STK_TRY(stk_graph_create(&in->graph));
    if (options)
        STK_TRY(
            stk_error_prefix(stk_read_options(options, &in->memory, &in->options), "options: "));
    STK_TRY(stk_copy_option_texts(&in->options, &in->graph->option_texts));
    STK_TRY(stk_check_limit(STK_LIMIT_NODES, (int64_t)json_array_size(nodes)));
    STK_TRY(read_each(in, nodes, "node", read_node));
    return read_each(in, outputs, "output", read_output);
}

stk_status stk_load_json(const void *data, size_t bytes, stk_op_finder *find, stk_graph **graph,
                         stk_options *options)
{
    loader in = {
        .find = find,
        .options = {.size = sizeof(stk_options), .seed = -1, .device_id = STK_CURRENT_DEVICE}};
    json_t *json = NULL;
    stk_status status = stk_parse_json(data, bytes, &json);

    if (status == STK_OK)
        status = read_document(&in, json);
    json_decref(json);
    stk_free(in.fields.at);
    stk_arena_destroy(&in.memory);
    stk_pool_destroy(in.memory.pool);
    if (status != STK_OK) {
        stk_graph_destroy(in.graph);
        return stk_error_prefix(status, "cannot load the pipeline: ");
    }
    *graph = in.graph;
    *options = in.options;
    return STK_OK;
}
