/* Reads the nodes' costs from a saved profile. Keys that are not needed here are ignored. */
#include "base/error.h"
#include "formats/json/document.h"
#include "plan/pass_graph.h"

#include <string.h>

#define FORMAT "stoker-profile"
enum { VERSION = 1 };

static stk_status find_rows(json_t *profile, json_t **rows)
{
    STK_TRY(stk_check_format(profile, FORMAT, VERSION));
    *rows = json_object_get(profile, "nodes");
    return json_is_array(*rows) ? STK_OK : stk_fail(STK_ERROR_DATA, "it has no list of 'nodes'");
}

static stk_status index_row(json_t *row, json_t *by_name)
{
    const char *name = NULL;
    json_t *cost = NULL;

    STK_TRY(stk_unpack(row, "{s:s, s:o *}", "name", &name, "seconds_per_batch", &cost));
    if (!json_is_number(cost) || json_number_value(cost) < 0)
        return stk_fail(STK_ERROR_DATA, "the seconds_per_batch of '%s' must be 0 or more", name);
    if (json_object_set(by_name, name, cost) < 0)
        return stk_fail(STK_ERROR_MEMORY, "out of memory");
    return STK_OK;
}

static stk_status give_costs(const stk_pass_graph *graph, json_t *profile, json_t *by_name)
{
    json_t *rows = NULL;
    bool any = false;

    STK_TRY(find_rows(profile, &rows));
    for (size_t i = 0; i < json_array_size(rows); i++)
        STK_TRY(index_row(json_array_get(rows, i), by_name));
    for (int i = 0; i < graph->count; i++) {
        stk_pass_node *node = &graph->entries[i].shown;
        const json_t *cost = json_object_get(by_name, node->name);
        node->cost = cost ? json_number_value(cost) : -1;
        any |= cost != NULL;
    }
    return any ? STK_OK : stk_fail(STK_ERROR_DATA, "it names none of this pipeline's nodes");
}

stk_status stk_read_costs(const stk_pass_graph *graph, const char *profile)
{
    json_t *json = NULL, *by_name = json_object();
    stk_status status = stk_parse_json(profile, strlen(profile), &json);

    if (status == STK_OK)
        status = give_costs(graph, json, by_name);
    json_decref(by_name);
    json_decref(json);
    return stk_error_prefix(status, "the profile cannot be used: ");
}
