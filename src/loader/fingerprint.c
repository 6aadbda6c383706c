/* Whether a saved state is of this pipeline and this data. Devices, names and the data's place on
 * the disk are left out, so that a run can be resumed elsewhere. */
#include "loader/fingerprint.h"
#include "base/error.h"
#include "base/hash.h"
#include "formats/decimal.h"
#include "formats/json/document.h"
#include "kernels/convert/convert.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { STATE_VERSION = 1 };

/* As a saved pipeline has it, so that one and its loaded copy take each other's states. */
static double saved_number(const stk_param *param, double given)
{
    if (isnan(given))
        return param->kind == STK_PARAM_BOOL ? 1 : NAN;
    switch (param->kind) {
    case STK_PARAM_BOOL:
        return given != 0;
    case STK_PARAM_FLOAT:
    case STK_PARAM_FLOATS:
        return stk_shortest_decimal((float)given);
    case STK_PARAM_TENSOR:
        return given;
    default:
        return trunc(given) + 0.0; /* which makes -0 into 0 */
    }
}

static uint64_t hash_setting(uint64_t hash, const stk_setting *setting)
{
    const stk_arg *value = &setting->value;

    hash = stk_hash_text(hash, value->name);
    for (int64_t i = 0; value->kind == STK_ARG_STRINGS && i < value->strings.count; i++)
        hash = stk_hash_text(hash, value->strings.at[i]);
    for (int64_t i = 0; value->kind == STK_ARG_NUMBERS && i < stk_tensor_volume(&value->numbers);
         i++) {
        const double number =
            saved_number(setting->field->param, stk_number_at(&value->numbers, i));
        hash = stk_hash_bytes(hash, &number, sizeof number);
    }
    return hash;
}

static bool counts(const stk_call *call, const stk_setting *setting)
{
    const char *name = setting->value.name;
    const stk_param_kind kind = setting->field->param->kind;

    if (setting->field->param->keeps_results)
        return false;
    /* What a reader's text and lists say shows in its data. */
    if (call->op->describe_reader && kind != STK_PARAM_BOOL && kind != STK_PARAM_INT &&
        kind != STK_PARAM_FLOAT)
        return false;
    return strcmp(name, "device") != 0 && strcmp(name, "name") != 0;
}

/* A node's hash covers all that leads to it. */
static uint64_t hash_node(const stk_graph *graph, const stk_graph_node *node,
                          const uint64_t *hashes)
{
    const stk_call *call = node->call;
    uint64_t hash = stk_hash_text(STK_EMPTY_HASH, call->op->name);

    for (int i = 0; i < call->setting_count; i++)
        if (counts(call, &call->settings[i]))
            hash = hash_setting(hash, &call->settings[i]);
    for (int i = 0; i < call->input_count; i++) {
        stk_port port = node->inputs[i];
        while (graph->nodes[port.node].call->op->traits & STK_OP_TRANSFER)
            port = graph->nodes[port.node].inputs[0];
        hash = stk_hash_number(stk_hash_number(hash, (int64_t)hashes[port.node]), port.output);
    }
    return hash;
}

stk_status stk_fingerprint_nodes(const stk_graph *graph, json_t **fingerprints)
{
    uint64_t *hashes = NULL;

    STK_TRY(STK_NEW(hashes, graph->node_count));
    *fingerprints = json_array();
    for (int i = 0; i < graph->node_count; i++) {
        const stk_op *op = graph->nodes[i].call->op;
        if (op->traits & STK_OP_TRANSFER)
            continue;
        hashes[i] = hash_node(graph, &graph->nodes[i], hashes);
        *fingerprints = stk_json_appended(*fingerprints,
                                          json_sprintf("%s %08" PRIx64, op->name, hashes[i] >> 32));
    }
    stk_free(hashes);
    return *fingerprints ? STK_OK : stk_fail(STK_ERROR_MEMORY, "out of memory");
}

static json_t *fingerprint_data(const stk_plan *plan)
{
    json_t *fingerprints = json_array();

    for (const stk_plan_node *node = plan->nodes; node < plan->nodes + plan->node_count; node++) {
        stk_reader_info info;
        if (stk_describe_reader(node, &info))
            fingerprints =
                stk_json_appended(fingerprints, json_sprintf("%" PRId64 " samples, %016" PRIx64,
                                                             info.epoch_size, info.fingerprint));
    }
    return fingerprints;
}

stk_status stk_write_state(const stk_pipeline *pipeline, const char *format, json_t *state,
                           char **json)
{
    json_t *whole = json_pack("{sssi}", "format", format, "version", STATE_VERSION);
    json_t *identity = json_pack("{sosO}", "data", fingerprint_data(pipeline->plan), "nodes",
                                 pipeline->node_fingerprints);

    if (json_object_update(whole, state) != 0 || json_object_update(whole, identity) != 0) {
        json_decref(whole);
        whole = NULL;
    }
    json_decref(state);
    json_decref(identity);
    return stk_dump_json(whole, json);
}

static size_t first_difference(const json_t *saved, const json_t *own)
{
    size_t at = 0;

    while (json_equal(json_array_get(saved, at), json_array_get(own, at)))
        at++;
    return at;
}

static const char *entry(const json_t *fingerprints, size_t at)
{
    const char *text = json_string_value(json_array_get(fingerprints, at));
    return text ? text : "nothing";
}

static stk_status check_nodes(const json_t *saved, const json_t *own)
{
    const size_t at = first_difference(saved, own);
    const char *was = entry(saved, at), *is = entry(own, at);
    const int was_length = (int)strcspn(was, " "), is_length = (int)strcspn(is, " ");

    if (json_equal(saved, own))
        return STK_OK;
    if (was_length == is_length && !strncmp(was, is, (size_t)is_length))
        return stk_fail(STK_ERROR_DATA,
                        "it is of another pipeline: node %zu, %.*s, had other arguments or inputs",
                        at, is_length, is);
    return stk_fail(STK_ERROR_DATA, "it is of another pipeline: node %zu was %.*s, and is now %.*s",
                    at, was_length, was, is_length, is);
}

/* Puts each saved fingerprint that its reader accepts in the place of its own. */
static stk_status adopt_fingerprints(const json_t *saved, const stk_plan *plan, json_t *own)
{
    size_t at = 0;

    for (const stk_plan_node *node = plan->nodes; node < plan->nodes + plan->node_count; node++) {
        const stk_op *op = node->instance.call->op;
        stk_reader_info info;
        bool matches = false;
        if (!stk_describe_reader(node, &info))
            continue;
        const char *was = entry(saved, at), *is = entry(own, at);
        const size_t of_count = (size_t)(strrchr(is, ' ') + 1 - is);
        if (op->check_fingerprint && !strncmp(was, is, of_count) && strcmp(was, is) != 0)
            STK_TRY(op->check_fingerprint(node->instance.state, strtoull(was + of_count, NULL, 16),
                                          &matches));
        if (matches)
            json_array_set(own, at, json_array_get(saved, at));
        at++;
    }
    return STK_OK;
}

static stk_status compare_data(const json_t *saved, const json_t *own)
{
    const size_t at = first_difference(saved, own);

    if (json_equal(saved, own))
        return STK_OK;
    return stk_fail(STK_ERROR_DATA,
                    "it is of another data set: reader %zu had (%s) and now has (%s), "
                    "where the second figure stands for the names and labels",
                    at, entry(saved, at), entry(own, at));
}

static stk_status check_data(const json_t *saved, const stk_plan *plan)
{
    json_t *own = fingerprint_data(plan);
    stk_status status =
        own ? adopt_fingerprints(saved, plan, own) : stk_fail(STK_ERROR_MEMORY, "out of memory");

    if (status == STK_OK)
        status = compare_data(saved, own);
    json_decref(own);
    return status;
}

stk_status stk_check_state_nodes(const stk_pipeline *pipeline, const json_t *state)
{
    return check_nodes(json_object_get(state, "nodes"), pipeline->node_fingerprints);
}

stk_status stk_check_state_data(const stk_pipeline *pipeline, const json_t *state)
{
    return check_data(json_object_get(state, "data"), pipeline->plan);
}

stk_status stk_read_state(const char *format, const void *json, size_t bytes, json_t **state)
{
    STK_TRY(stk_parse_json(json, bytes, state));
    return stk_check_format(*state, format, STATE_VERSION);
}
