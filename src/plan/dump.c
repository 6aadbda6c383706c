#include "plan/dump.h"

#include "base/address.h"
#include "base/compose.h"
#include "base/env.h"
#include "base/error.h"
#include "plan/dot.h"
#include "tensor/tensor.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { DUMP_VERSION = 1, LONGEST_STEM = 64, NAME_ROOM = 128 };

static json_t *index_json(int index)
{
    return index == STK_NONE ? json_null() : json_integer(index);
}

static json_t *list_json(const stk_list *list)
{
    json_t *json = json_array();

    for (int i = 0; i < list->count; i++)
        json = stk_json_appended(json, json_integer(list->at[i]));
    return json;
}

static json_t *port_json(const stk_plan *plan, int value)
{
    return json_pack("{si si so}", "node", plan->values[value].node, "output",
                     value - stk_producer(plan, value)->first_output, "tensor",
                     stk_json_label(stk_describe(&plan->values[value].known.tensor).text));
}

json_t *stk_plan_node_json(const stk_plan_node *node)
{
    static const char *const backends[] = {
        [STK_CPU] = "cpu", [STK_MIXED] = "mixed", [STK_GPU] = "gpu"};
    json_t *json = stk_json_with(json_object(), "name", stk_json_label(node->instance.name));

    json = stk_json_with(json, "operator", stk_json_label(node->instance.call->op->name));
    json = stk_json_with(json, "backend", json_string(backends[node->instance.backend]));
    return stk_json_with(json, "stream", index_json(node->stream));
}

static json_t *node_json(const stk_plan *plan, int id)
{
    const stk_plan_node *node = &plan->nodes[id];
    json_t *json = stk_plan_node_json(node), *inputs = json_array();

    for (int i = 0; i < node->instance.call->input_count && !node->folded; i++)
        inputs = stk_json_appended(inputs, port_json(plan, node->inputs[i]));
    json = stk_json_with(json, "id", json_integer(id));
    json = stk_json_with(json, "unit", index_json(node->unit));
    json = stk_json_with(json, "extra_streams", json_integer(stk_extra_streams(plan, node)));
    json = stk_json_with(json, "leader", index_json(node->leader));
    json = stk_json_with(json, "constant", json_boolean(node->folded));
    json = stk_json_with(json, "sends", json_boolean(node->sends));
    json = stk_json_with(json, "waits_for", list_json(&node->waits));
    return stk_json_with(json, "inputs", inputs);
}

static json_t *unit_json(const stk_plan_unit *unit)
{
    return json_pack("{ss so}", "kind", stk_unit_word(unit->kind), "nodes",
                     list_json(&unit->nodes));
}

static json_t *plan_json(const stk_plan *plan, const char *pass)
{
    json_t *nodes = json_array(), *units = json_array(), *outputs = json_array();

    for (int id = 0; id < plan->node_count; id++)
        if (plan->nodes[id].live)
            nodes = stk_json_appended(nodes, node_json(plan, id));
    for (int i = 0; i < plan->unit_count; i++)
        units = stk_json_appended(units, unit_json(&plan->units[i]));
    for (int i = 0; i < plan->output_count; i++)
        outputs = stk_json_appended(outputs, port_json(plan, plan->outputs[i].value));
    return json_pack("{ss si so so so so}", "format", "stoker-plan", "version", DUMP_VERSION,
                     "after", stk_json_label(pass), "nodes", nodes, "units", units, "outputs",
                     outputs);
}

static stk_status write_json(FILE *out, const stk_plan *plan, const char *pass)
{
    STK_TRY(stk_write_json(out, plan_json(plan, pass), JSON_INDENT(2)));
    fputc('\n', out);
    return STK_OK;
}

static stk_status write_dot(FILE *out, const stk_plan *plan, const char *pass)
{
    (void)pass;
    stk_write_dot(out, plan, STK_DOT_TENSORS | STK_DOT_STREAMS);
    return STK_OK;
}

/* Making a folder is atomic, so no two plans get the same, even from two processes. */
static stk_status claim_folder(stk_plan *plan, const char *root)
{
    char path[PATH_MAX - NAME_ROOM];

    STK_TRY(stk_refuse_address(root));
    if (strlen(root) >= sizeof path - NAME_ROOM)
        return stk_fail(STK_ERROR_ARGUMENT, "the name of the folder is too long");
    if (mkdir(root, 0777) != 0 && errno != EEXIST)
        return stk_fail_errno("cannot make the folder '%s'", root);
    for (int number = 0;; number++) {
        snprintf(path, sizeof path, "%s/pipeline-%d", root, number);
        if (mkdir(path, 0777) == 0)
            return (plan->dump_folder = stk_strdup(path)) ? STK_OK : STK_ERROR_MEMORY;
        if (errno != EEXIST)
            return stk_fail_errno("cannot write in the folder '%s'", root);
    }
}

static stk_status write_file(const stk_plan *plan, const char *pass, const char *extension,
                             stk_status (*write)(FILE *, const stk_plan *, const char *))
{
    static const char safe[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-";
    char path[PATH_MAX], stem[LONGEST_STEM + 1] = "";

    for (int i = 0; i < LONGEST_STEM && pass[i]; i++)
        stem[i] = (char)(strchr(safe, pass[i]) ? pass[i] : '_');
    snprintf(path, sizeof path, "%s/%02d-%s.%s", plan->dump_folder, plan->dump_count, stem,
             extension);
    FILE *out = fopen(path, "we");
    const stk_status status = out ? write(out, plan, pass) : STK_OK;
    STK_TRY(stk_finish_file(out, path));
    return status;
}

static stk_status dump(stk_plan *plan, const char *root, const char *pass)
{
    if (!plan->dump_folder)
        STK_TRY(claim_folder(plan, root));
    STK_TRY(write_file(plan, pass, "dot", write_dot));
    STK_TRY(write_file(plan, pass, "json", write_json));
    plan->dump_count++;
    return STK_OK;
}

stk_status stk_dump_plan(stk_plan *plan, const char *pass)
{
    const char *root = stk_env_text("STOKER_DUMP_GRAPH");

    return root ? stk_error_prefix(dump(plan, root, pass), "STOKER_DUMP_GRAPH: ") : STK_OK;
}
