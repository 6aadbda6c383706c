#include "plan/dump.h"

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

static void write_index(FILE *out, const char *key, int index)
{
    if (index == STK_NONE)
        fprintf(out, ", \"%s\": null", key);
    else
        fprintf(out, ", \"%s\": %d", key, index);
}

static void write_list(FILE *out, const char *key, const stk_list *list)
{
    fprintf(out, ", \"%s\": [", key);
    for (int i = 0; i < list->count; i++)
        fprintf(out, "%s%d", i ? ", " : "", list->at[i]);
    fputc(']', out);
}

static void write_port(FILE *out, const stk_plan *plan, int place, int value)
{
    fprintf(out, "%s{\"node\": %d, \"output\": %d, \"tensor\": ", place ? ", " : "",
            plan->values[value].node, value - stk_producer(plan, value)->first_output);
    stk_write_json_text(out, stk_describe(&plan->values[value].known.tensor).text);
    fputc('}', out);
}

static void write_node(FILE *out, const stk_plan *plan, int id)
{
    const stk_plan_node *node = &plan->nodes[id];

    fputc('{', out);
    stk_write_node_identity(out, node);
    write_index(out, "id", id);
    write_index(out, "unit", node->unit);
    write_index(out, "extra_streams", stk_extra_streams(plan, node));
    write_index(out, "leader", node->leader);
    fprintf(out, ", \"constant\": %s, \"sends\": %s", node->folded ? "true" : "false",
            node->sends ? "true" : "false");
    write_list(out, "waits_for", &node->waits);
    fputs(", \"inputs\": [", out);
    for (int i = 0; i < node->instance.call->input_count && !node->folded; i++)
        write_port(out, plan, i, node->inputs[i]);
    fputs("]}", out);
}

static void write_json(FILE *out, const stk_plan *plan, const char *pass)
{
    fprintf(out, "{\"format\": \"stoker-plan\", \"version\": %d, \"after\": ", DUMP_VERSION);
    stk_write_json_text(out, pass);
    fputs(",\n \"nodes\": [", out);
    for (int id = 0, written = 0; id < plan->node_count; id++) {
        if (!plan->nodes[id].live)
            continue;
        fputs(written++ ? ",\n  " : "\n  ", out);
        write_node(out, plan, id);
    }
    fputs("],\n \"units\": [", out);
    for (int i = 0; i < plan->unit_count; i++) {
        fprintf(out, "%s\n  {\"kind\": \"%s\"", i ? "," : "", stk_unit_word(plan->units[i].kind));
        write_list(out, "nodes", &plan->units[i].nodes);
        fputc('}', out);
    }
    fputs("],\n \"outputs\": [", out);
    for (int i = 0; i < plan->output_count; i++)
        write_port(out, plan, i, plan->outputs[i].value);
    fputs("]}\n", out);
}

static void write_dot(FILE *out, const stk_plan *plan, const char *pass)
{
    (void)pass;
    stk_write_dot(out, plan, STK_DOT_TENSORS | STK_DOT_STREAMS);
}

/* Making a folder is atomic, so no two plans get the same, even from two processes. */
static stk_status claim_folder(stk_plan *plan, const char *root)
{
    char path[PATH_MAX - NAME_ROOM];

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
                             void (*write)(FILE *, const stk_plan *, const char *))
{
    static const char safe[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-";
    char path[PATH_MAX], stem[LONGEST_STEM + 1] = "";

    for (int i = 0; i < LONGEST_STEM && pass[i]; i++)
        stem[i] = (char)(strchr(safe, pass[i]) ? pass[i] : '_');
    snprintf(path, sizeof path, "%s/%02d-%s.%s", plan->dump_folder, plan->dump_count, stem,
             extension);
    FILE *out = fopen(path, "we");
    if (out)
        write(out, plan, pass);
    return stk_finish_file(out, path);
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

void stk_write_node_identity(FILE *out, const stk_plan_node *node)
{
    static const char *const backends[] = {
        [STK_CPU] = "cpu", [STK_MIXED] = "mixed", [STK_GPU] = "gpu"};

    fputs("\"name\": ", out);
    stk_write_json_text(out, node->instance.name);
    fputs(", \"operator\": ", out);
    stk_write_json_text(out, node->instance.call->op->name);
    fprintf(out, ", \"backend\": \"%s\"", backends[node->instance.backend]);
    write_index(out, "stream", node->stream);
}
