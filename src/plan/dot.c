#include "plan/dot.h"

#include "base/compose.h"
#include "base/utf8.h"
#include "tensor/tensor.h"

typedef struct {
    const stk_plan *plan;
    unsigned flags;
} drawing;

static const struct {
    const char *name, *color;
} unit_kinds[] = {
    [STK_UNIT_SEGMENT] = {"segment", "lightblue"}, [STK_UNIT_SERIAL] = {"serial", "khaki"},
    [STK_UNIT_JOIN] = {"join", "lightsalmon"},     [STK_UNIT_GPU] = {"GPU", "palegreen"},
    [STK_UNIT_OUTPUTS] = {"outputs", "white"},
};

const char *stk_unit_word(stk_unit_kind kind)
{
    return unit_kinds[kind].name;
}

/* Steps of the golden ratio keep the hues of any few streams far apart. */
static void write_stream_color(FILE *out, int stream)
{
    if (stream == STK_NONE)
        fputs(", style=filled, fillcolor=\"white\"", out);
    else
        fprintf(out, ", style=filled, fillcolor=\"0.%03d 0.35 1\"", (580 + stream * 618) % 1000);
}

/* Names are the user's, and must stay text whatever they hold. */
static void write_escaped(FILE *out, const char *text)
{
    while (*text) {
        const int length = stk_utf8_length(text);
        if (length == 0 || (uint8_t)*text < ' ')
            fprintf(out, "\\\\x%02x", (uint8_t)*text);
        else if (*text == '"' || *text == '\\' || *text == '&')
            fputs(*text == '"' ? "\\\"" : *text == '&' ? "&amp;" : "\\\\", out);
        else
            fwrite(text, 1, (size_t)length, out);
        text += STK_MAX(length, 1);
    }
}

static void write_node(FILE *out, const drawing *d, int id, const char *color)
{
    const stk_plan_node *node = &d->plan->nodes[id];
    const stk_call *call = node->instance.call;

    fprintf(out, "    n%d [label=\"", id);
    write_escaped(out, call->op->name);
    if (d->flags & STK_DOT_IDS && node->graph_id != STK_NONE)
        fprintf(out, "#%d", node->graph_id);
    if (node->stream != STK_NONE)
        fprintf(out, "\\nstream %d", node->stream);
    if (stk_extra_streams(d->plan, node))
        fprintf(out, " + %d extra", stk_extra_streams(d->plan, node));
    if (node->falls_back)
        fputs("\\n(no GPU kernel)", out);
    if (call->common->name || d->flags & STK_DOT_STREAMS) {
        fputs("\\n", out);
        write_escaped(out, node->instance.name);
    }
    fputc('"', out);
    if (d->flags & STK_DOT_STREAMS)
        write_stream_color(out, node->stream);
    else if (d->flags & STK_DOT_COLORS)
        fprintf(out, ", style=filled, fillcolor=\"%s\"", color);
    fputs("];\n", out);
}

/* A Send follows the node that records an event, and a Recv comes before one that waits for it. */
static void write_events(FILE *out, const stk_plan_node *node, int id)
{
    if (node->sends) {
        fprintf(out, "  send%d [shape=ellipse, label=\"Send\"", id);
        write_stream_color(out, node->stream);
        fprintf(out, "];\n  n%d -> send%d [style=dotted];\n", id, id);
    }
    if (node->waits.count > 0) {
        fprintf(out, "  recv%d [shape=ellipse, label=\"Recv\"", id);
        write_stream_color(out, node->stream);
        fprintf(out, "];\n  recv%d -> n%d [style=dotted];\n", id, id);
    }
    for (int i = 0; i < node->waits.count; i++)
        fprintf(out, "  send%d -> recv%d [style=dotted];\n", node->waits.at[i], id);
}

/* Arguments come in on dashed edges, and windows on bold ones. */
static void write_edge(FILE *out, const drawing *d, int value, const char *to, const char *argument,
                       bool windowed)
{
    fprintf(out, "  n%d -> %s [style=%s, label=\"", d->plan->values[value].node, to,
            argument   ? "dashed"
            : windowed ? "bold"
                       : "solid");
    if (argument)
        fprintf(out, "%s\\n", argument);
    if (d->flags & STK_DOT_TENSORS)
        write_escaped(out, stk_describe(&d->plan->values[value].known.tensor).text);
    fputs("\"];\n", out);
}

static void write_inputs(FILE *out, const drawing *d, int id)
{
    const stk_plan_node *node = &d->plan->nodes[id];
    const stk_call *call = node->instance.call;
    char name[16];

    snprintf(name, sizeof name, "n%d", id);
    for (int i = 0; i < call->input_count; i++) {
        const int argument = i - call->positional_count;
        write_edge(out, d, node->inputs[i], name,
                   argument < 0 ? NULL : call->varying[argument]->param->name,
                   i == 0 && node->leader != STK_NONE);
    }
}

static void write_unit(FILE *out, const drawing *d, int index)
{
    const stk_plan_unit *unit = &d->plan->units[index];

    fprintf(out, "  subgraph cluster%d {\n    label=\"unit %d: %s\";\n", index, index,
            unit_kinds[unit->kind].name);
    for (int i = 0; i < unit->nodes.count; i++)
        write_node(out, d, unit->nodes.at[i], unit_kinds[unit->kind].color);
    fputs("  }\n", out);
    for (int i = 0; i < unit->nodes.count; i++)
        write_inputs(out, d, unit->nodes.at[i]);
}

void stk_write_dot(FILE *out, const stk_plan *plan, unsigned flags)
{
    const drawing *d = &(drawing){plan, flags};
    char name[24];

    fputs("digraph pipeline {\n  node [shape=box];\n", out);
    for (int id = 0; id < plan->node_count; id++) {
        if (!plan->nodes[id].live || plan->nodes[id].unit != STK_NONE)
            continue;
        write_node(out, d, id, "lightgrey");
        if (!plan->nodes[id].folded)
            write_inputs(out, d, id);
    }
    for (int i = 0; i < plan->unit_count && plan->units[i].kind != STK_UNIT_OUTPUTS; i++)
        write_unit(out, d, i);
    for (int id = 0; id < plan->node_count && flags & STK_DOT_STREAMS; id++)
        write_events(out, &plan->nodes[id], id);
    for (int i = 0; i < plan->output_count; i++) {
        snprintf(name, sizeof name, "output%d", i);
        fprintf(out, "  %s [shape=plaintext, label=\"output %d\"];\n", name, i);
        write_edge(out, d, plan->outputs[i].value, name, NULL, false);
    }
    fputs("}\n", out);
}

static stk_status write_graph(FILE *out, const void *context)
{
    const drawing *d = context;

    stk_write_dot(out, d->plan, d->flags);
    return STK_OK;
}

stk_status stk_plan_dot(const stk_plan *plan, unsigned flags, char **dot)
{
    return stk_compose(write_graph, &(drawing){plan, flags}, dot);
}
