#include "cases.h"

#include "graph/graph.h"

#include <ctype.h>
#include <stdio.h>

enum { MOST_NODES = 64 };

typedef struct {
    char text[1 << 14];
} text;

typedef struct {
    bool on_gpu;
    const use *nodes[MOST_NODES];
    int count;
    text json;
} draft;

static draft latest;

static STK_PRINTF(2, 3) void append(text *to, const char *format, ...)
{
    const size_t length = strlen(to->text), room = sizeof to->text - length;
    va_list arguments;

    va_start(arguments, format);
    assert_in_range(vsnprintf(to->text + length, room, format, arguments), 0, room - 1);
    va_end(arguments);
}

static const char *best_device(const use *one)
{
    const stk_op *op = NULL;

    assert_ok(stk_find_operator(one->op, &op));
    if (op->stages)
        return op->read ? "gpu" : "mixed";
    return op->pack ? "mixed" : op->launch || op->launch_batch ? "gpu" : NULL;
}

bool has_kernels(const use *one)
{
    return best_device(one) != NULL;
}

static const use *find_ingredient(const char *name, size_t length)
{
    for (const ingredient *known = ingredients; known->name; known++)
        if (strlen(known->name) == length && strncmp(known->name, name, length) == 0)
            return &known->use;
    fail_msg("there is no ingredient %.*s", (int)length, name);
    return NULL;
}

static int add_node(draft *d, const use *one);

static void expand(draft *d, text *to, const char *from)
{
    while (from && *from) {
        if (*from != '$' || !isalpha(from[1])) {
            append(to, "%c", *from == '\'' ? '"' : *from);
            from++;
            continue;
        }
        const size_t length = strspn(++from, "abcdefghijklmnopqrstuvwxyz_");
        const int node = add_node(d, find_ingredient(from, length));
        from += length;
        append(to, "[%d,%c]", node, *from == '.' ? from[1] : '0');
        from += *from == '.' ? 2 : 0;
    }
}

static int add_node(draft *d, const use *one)
{
    const char *device = d->on_gpu ? best_device(one) : NULL;
    text inputs = {""}, args = {""};

    for (int id = 0; id < d->count; id++)
        if (d->nodes[id] == one)
            return id;
    expand(d, &inputs, one->inputs);
    expand(d, &args, one->args);
    if (device && !strstr(args.text, "\"device\""))
        append(&args, "%s\"device\":\"%s\"", *args.text ? "," : "", device);
    append(&d->json, "%s{\"op\":\"%s\",\"inputs\":[%s],\"args\":{%s}}", d->count ? ",\n" : "",
           one->op, inputs.text, args.text);
    assert_true(d->count < MOST_NODES);
    d->nodes[d->count] = one;
    return d->count++;
}

const char *write_case(const use *uses, int count, bool on_gpu)
{
    latest = (draft){on_gpu, .json = {"{\"format\":\"stoker-pipeline\",\"version\":1,\"nodes\":["}};
    for (int i = 0; i < count; i++)
        add_node(&latest, &uses[i]);
    append(&latest.json, "],\"outputs\":[]}");
    return latest.json.text;
}

stk_graph *make_case(const use *uses, int count, bool on_gpu)
{
    const char *json = write_case(uses, count, on_gpu);
    stk_graph *graph = NULL;

    assert_ok(
        stk_graph_load(json, strlen(json), &graph, &(stk_options){.size = sizeof(stk_options)}));
    for (int i = 0; i < count; i++) {
        const int id = add_node(&latest, &uses[i]);
        for (int output = 0; output < graph->nodes[id].call->output_count; output++)
            assert_ok(stk_graph_add_output(graph, (stk_port){id, output}));
    }
    return graph;
}
