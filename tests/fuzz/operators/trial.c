/* Graphs: the subject, with arguments drawn from its descriptor, and at times a node on each side.
 */
#include "trial.h"

#include "../../c/support/toy_table.h"
#include "../fuzz.h"
#include "base/hash.h"
#include "tensor/type.h"

#include <stoker/data_set.h>
#include <stoker/fallback.h>

enum { MAX_INPUTS = 4, MAX_ARGS = 64, MAX_OUTPUTS = 8, MAX_EXPRESSION = 400, MAX_NAMES = 1024 };

typedef struct {
    const stk_op *op;
    stk_port inputs[MAX_INPUTS];
    int input_count;
    stk_arg args[MAX_ARGS];
    int arg_count;
    char bound[MAX_NAMES], chosen[MAX_NAMES]; /* the names in all its ways, and in those drawn */
    int rarity;                               /* one in so many optional arguments is given */
} node;

/* The last node that was added. */
typedef struct {
    stk_port port;
    int output_count;
    const stk_tensor *like; /* the batch that its chain began with */
} tip;

void *take(trial *t, size_t bytes)
{
    REQUIRE(t->block_count < MAX_BLOCKS);
    return t->blocks[t->block_count++] = calloc(1, STK_MAX(bytes, 1));
}

void clear_trial(trial *t)
{
    stk_graph_destroy(t->graph);
    while (t->block_count > 0)
        free(t->blocks[--t->block_count]);
}

uint32_t key_of(const stk_op *op)
{
    return (uint32_t)stk_hash_text(STK_EMPTY_HASH, op->name);
}

/* The nearest by a scrambled distance, so that a new operator takes few keys from the others. */
static const stk_op *draw_op(dice *d, bool (*fits)(const stk_op *op))
{
    const stk_op *op = NULL, *nearest = NULL;
    uint32_t key = 0, least = 0;

    for (int shift = 0; shift < 32; shift += 8)
        key |= (uint32_t)roll(d, 256) << shift;
    for (int i = 0; (op = stk_operator_at(i)); i++) {
        uint32_t distance = (key ^ key_of(op)) * 0x9E3779B1U;
        distance = (distance ^ distance >> 15) * 0x85EBCA6BU;
        if (fits(op) && (!nearest || distance < least)) {
            nearest = op;
            least = distance;
        }
    }
    return nearest;
}

static bool can_be_subject(const stk_op *op)
{
    return !(op->traits & STK_OP_FED) || op->stages;
}

/* Gives a view, or only the window that is needed. */
static bool can_lead(const stk_op *op)
{
    const unsigned views = STK_OP_STRIDED | STK_OP_OWN_MEMORY;

    return (op->traits & STK_OP_WINDOWED) || (op->traits & views) == views;
}

static bool can_follow(const stk_op *op)
{
    return op->input_region != NULL;
}

/* Few of the others take samples with no layout. */
static bool can_follow_sound(const stk_op *op)
{
    return can_follow(op) &&
           (strcmp(op->name, "slice") == 0 || strcmp(op->name, "subscript") == 0 ||
            (op->traits & STK_OP_TIME_WINDOWS));
}

static bool can_pick(const stk_op *op)
{
    return op->only_picks != NULL;
}

static stk_arg number_arg(trial *t, const char *name, double number)
{
    double *kept = take(t, sizeof *kept);

    *kept = number;
    return (stk_arg){name, STK_ARG_NUMBERS, .numbers = {.data = kept, .type = STK_FLOAT64}};
}

static stk_arg text_arg(trial *t, const char *name, const char *text)
{
    const char **kept = take(t, sizeof *kept);

    *kept = text;
    return (stk_arg){name, STK_ARG_STRINGS, .strings = {kept, 1}};
}

static stk_status add_named(trial *t, const char *op, const stk_arg *args, stk_port *port)
{
    const stk_node_spec spec = {.size = sizeof spec, .op = op, .args = args};

    return stk_graph_add(t->graph, &spec, port);
}

/* At build, all is known of a constant, and of what is fed anything from nothing to its layout. */
static stk_status add_source(trial *t, const stk_tensor *samples, stk_port *port)
{
    const int told = roll(&t->dice, 8);
    stk_arg args[5] = {0}, *arg = args;

    if (told & 1)
        *arg++ = text_arg(t, "layout", samples->layout);
    if (told == 7 || t->feed_count == MAX_FEEDS) {
        t->has_constant = true;
        *arg = (stk_arg){"value", STK_ARG_NUMBERS, .numbers = *samples};
        return add_named(t, "constant", args, port);
    }
    if (told & 2)
        *arg++ = number_arg(t, "dtype", samples->type);
    if (told & 4)
        *arg++ = number_arg(t, "ndim", samples->ndim);
    char *name = take(t, 16);
    snprintf(name, 16, "fed%d", t->feed_count);
    *arg = text_arg(t, "name", name);
    t->feeds[t->feed_count++] =
        (stk_feed){.name = name, .samples = samples, .count = t->batch_size};
    return add_named(t, "external_source", args, port);
}

static char *write_expression(dice *d, char *at, int first, int count)
{
    static const char *const symbols[] = {"+", "-",  "*",  "/",  "//", "%", "**", "&", "|",
                                          "^", "<<", ">>", "==", "!=", "<", "<=", ">", ">="};
    static const char *const of_two[] = {"min", "max", "fpow", "atan2"};
    static const char *const of_one[] = {"-",     "-",    "~",    "abs",   "fabs", "sqrt", "rsqrt",
                                         "cbrt",  "exp",  "log",  "floor", "ceil", "sin",  "tan",
                                         "log10", "acos", "atan", "cosh",  "tanh", "atanh"};
    const bool is_wrapped = one_in(d, 4), is_call = one_in(d, 5);

    if (is_wrapped)
        at += sprintf(at, "%s(", PICK(d, of_one));
    if (count == 1) {
        at += sprintf(at, "$%d", first);
    } else {
        const int left = 1 + roll(d, (size_t)count - 1);
        at += sprintf(at, "%s(", is_call ? PICK(d, of_two) : "");
        at = write_expression(d, at, first, left);
        at += sprintf(at, " %s ", is_call ? "," : PICK(d, symbols));
        at = stpcpy(write_expression(d, at, first + left, count - left), ")");
    }
    return stpcpy(at, is_wrapped ? ")" : "");
}

static stk_status read_item(void *context, int64_t index, stk_workspace *ws)
{
    (void)index;
    return stk_give_item(ws, 0, context);
}

static stk_data_set *draw_data_set(trial *t, const recipe *r)
{
    stk_data_set *data = take(t, sizeof *data);
    stk_rows *rows = take(t, sizeof *rows);

    rows->first = *draw_batch(t, r, NULL, NULL);
    *data = (stk_data_set){.size = sizeof *data,
                           .length = goes_wild(&t->dice, WILD_EXTENT) ? INT64_MAX : 3,
                           .output_count = 1,
                           .arrays = rows,
                           .read = read_item,
                           .context = &rows->first};
    return data;
}

static stk_arg draw_text(trial *t, const node *n, const stk_param *param, const recipe *r)
{
    size_t count = 0;

    if (param->kind == STK_PARAM_CHOICE) {
        while (param->choices[count])
            count++;
        return text_arg(t, param->name, param->choices[roll(&t->dice, STK_MAX(count, 1))]);
    }
    if (strcmp(param->name, "expression") != 0)
        return (stk_arg){param->name, STK_ARG_STRINGS, .strings = draw_strings(t, r)};
    char *text = take(t, MAX_EXPRESSION);
    write_expression(&t->dice, stpcpy(text, n->input_count == 1 ? "-" : ""), 0, n->input_count);
    return text_arg(t, param->name, text);
}

static stk_tensor *draw_numbers(trial *t, const stk_param *param, const recipe *r)
{
    static const recipe flag = {.forms = "", .high = 1, .flags = INTEGERS},
                        type = {.forms = "0|0|0|0|9|9|9|9|9|9|1|2|3|4|5|6|7|8|8|10|11",
                                .flags = LITERAL},
                        interp = {.forms = "1|0|1|2|1|0|2|3|4|5", .flags = LITERAL},
                        color = {.forms = "0|1|2|3|0|2|3|4", .flags = LITERAL};
    static const recipe *const by_kind[STK_PARAM_GROUP] = {[STK_PARAM_BOOL] = &flag,
                                                           [STK_PARAM_TYPE] = &type,
                                                           [STK_PARAM_INTERP] = &interp,
                                                           [STK_PARAM_COLOR] = &color};
    const unsigned wild_kinds = t->dice.wild_kinds;

    if (!by_kind[param->kind])
        return draw_batch(t, r, param, NULL);
    t->dice.wild_kinds &= WILD_FORM; /* One check, in the graph, refuses all wild numbers. */
    stk_tensor *samples = draw_batch(t, by_kind[param->kind], param, NULL);
    t->dice.wild_kinds = wild_kinds;
    return samples;
}

static stk_status decode_as_grey(void *context, stk_workspace *ws, const char *fault,
                                 stk_tensor *pixels)
{
    static const uint8_t grey = 128;

    (void)context, (void)ws, (void)fault;
    *pixels = (stk_tensor){(void *)&grey, STK_UINT8, 3, .shape = {9, 14, 3}};
    return STK_OK;
}

static void *draw_pointer(trial *t, const node *n, const stk_param *param, const recipe *r)
{
    static stk_fallback fallback = {sizeof fallback, .decode = decode_as_grey};
    static struct ArrowArray batch;
    static stk_arrow_table table = {sizeof table, &toy_schema, &batch, .batch_count = 1};

    if (strcmp(param->name, "fallback") == 0)
        return &fallback;
    if (strcmp(param->name, "decoder") == 0)
        return &toy_decoder;
    if (strcmp(n->op->name, "readers.arrow") != 0)
        return draw_data_set(t, r);
    REQUIRE(batch.release || make_toy_batch(0, TOY_GROUP_ROWS, &batch) == STK_OK);
    return &table;
}

static stk_status draw_arg(trial *t, node *n, const stk_param *param, const recipe *r)
{
    stk_arg *arg = &n->args[n->arg_count++];

    REQUIRE(n->arg_count < MAX_ARGS - 1);
    if (param->kind == STK_PARAM_POINTER) {
        *arg = (stk_arg){param->name, STK_ARG_POINTER, .pointer = draw_pointer(t, n, param, r)};
    } else if (param->kind == STK_PARAM_STRING || param->kind == STK_PARAM_STRINGS ||
               param->kind == STK_PARAM_CHOICE) {
        *arg = draw_text(t, n, param, r);
    } else if (param->per_sample && one_in(&t->dice, 3)) {
        *arg = (stk_arg){param->name, STK_ARG_PORT, .port = {0}};
        return add_source(t, draw_numbers(t, param, r), &arg->port);
    } else {
        *arg = (stk_arg){param->name, STK_ARG_NUMBERS, .numbers = *draw_numbers(t, param, r)};
    }
    return STK_OK;
}

static void draw_ways(trial *t, node *n)
{
    const char *ways = NULL;
    char *bound = stpcpy(n->bound, ","), *chosen = stpcpy(n->chosen, ",");

    for (int set = 0; (ways = ways_of(n->op, set)) && !goes_wild(&t->dice, WILD_FORM); set++) {
        bound += sprintf(bound, "%s,", ways);
        chosen += sprintf(chosen, "%s,", draw_form(t, ways));
    }
    for (char *bar = n->bound; (bar = strchr(bar, '|'));)
        *bar = ',';
}

/* Whether an optional input or argument is given. If the ways do not say, it is by chance. */
static bool is_given(trial *t, const node *n, const char *name, int rarity)
{
    char word[MAX_NAMES];

    snprintf(word, sizeof word, ",%s,", name);
    return strstr(n->bound, word) ? strstr(n->chosen, word) != NULL : one_in(&t->dice, rarity);
}

static stk_status draw_args(trial *t, node *n, const stk_param *table)
{
    for (const stk_param *param = table; param && param->size; param = stk_next_param(param)) {
        if (param->kind == STK_PARAM_GROUP) {
            STK_TRY(draw_args(t, n, param->group));
        } else if (!param->hint) {
            const recipe *r = recipe_for_param(n->op, param);
            if (param->required || (r->flags & ALWAYS) || is_given(t, n, param->name, n->rarity))
                STK_TRY(draw_arg(t, n, param, r));
        }
    }
    return STK_OK;
}

static void note_ranks(trial *t, const node *n, const stk_tensor *first)
{
    for (int i = 0; i < t->batch_size; i++) {
        t->extents[i]['I'] = n->input_count;
        t->extents[i]['R'] = first ? first->ndim : 3;
        t->extents[i]['S'] = first && strchr(first->layout, 'D') ? 3 : 2;
        t->extents[i]['T'] = t->extents[i]['S'] + 1;
    }
}

/* Input 0 is the tip, if there is one. */
static stk_status draw_inputs(trial *t, node *n, tip *last)
{
    n->input_count = n->op->min_inputs;
    while (n->input_count < STK_MIN(n->op->max_inputs, MAX_INPUTS) &&
           is_given(t, n, (char[]){(char)('0' + n->input_count), 0}, 2))
        n->input_count++;
    n->inputs[0] = last->port;
    note_ranks(t, n, last->like);
    for (int i = last->output_count > 0; i < n->input_count; i++) {
        const recipe *r = recipe_for_input(n->op, i);
        if ((r->flags & TWIN) && !last->like)
            r = recipe_for_input(n->op, 0);
        const stk_tensor *samples = draw_batch(t, r, NULL, last->like);
        if (i == 0 && !(r->flags & (FILES | PATHS)))
            note_ranks(t, n, last->like = samples);
        STK_TRY(add_source(t, samples, &n->inputs[i]));
    }
    return STK_OK;
}

/* A video input is fed one file, which it cuts into batches. */
static void feed_file(trial *t, node *n)
{
    REQUIRE(t->feed_count < MAX_FEEDS);
    n->args[n->arg_count++] = text_arg(t, "name", "file");
    t->feeds[t->feed_count++] =
        (stk_feed){.name = "file",
                   .samples = draw_batch(t, recipe_for_input(n->op, 0), NULL, NULL),
                   .count = 1};
}

static bool is_mixed(const stk_op *op)
{
    return op->pack || (op->stages && !op->read);
}

static stk_status add_node(trial *t, const stk_op *op, int rarity, tip *last)
{
    node n = {.op = op, .rarity = rarity};

    t->node_count++;
    draw_ways(t, &n);
    STK_TRY(draw_inputs(t, &n, last));
    STK_TRY(draw_args(t, &n, op->params));
    if (op->traits & STK_OP_FED)
        feed_file(t, &n);
    if (t->on_gpu && !one_in(&t->dice, 8))
        n.args[n.arg_count++] = text_arg(t, "device", is_mixed(op) ? "mixed" : "gpu");
    const stk_node_spec spec = {.size = sizeof spec,
                                .op = op->name,
                                .inputs = n.inputs,
                                .input_count = n.input_count,
                                .args = n.args};
    STK_TRY(stk_check_node(&spec, &last->output_count));
    return stk_graph_add(t->graph, &spec, &last->port);
}

/* It is mostly tame, or else the subject would seldom run. */
static stk_status add_neighbor(trial *t, const stk_op *op, tip *last)
{
    const int wildness = t->dice.wildness;

    t->dice.wildness /= 4;
    const stk_status status = add_node(t, op, 8, last);
    t->dice.wildness = wildness;
    return status;
}

static bool takes_pictures(const stk_op *op)
{
    return op->min_inputs > 0 && !(op->traits & STK_OP_WAITS) &&
           (recipe_for_input(op, 0)->flags & LABELLED);
}

/* The rate is at times an output too, which takes an outline. */
static stk_status follow_sound(trial *t, tip *last)
{
    static const stk_tensor sound = {.type = STK_FLOAT32, .ndim = 2, .shape = {9, 2}};
    const stk_port rate = {last->port.node, 1};
    stk_tensor *like = take(t, MAX_BATCH * sizeof *like);

    for (int i = 0; i < MAX_BATCH; i++)
        like[i] = sound;
    last->like = like;
    if (one_in(&t->dice, 2))
        STK_TRY(stk_graph_add_output(t->graph, rate));
    STK_TRY(add_neighbor(t, draw_op(&t->dice, can_follow_sound), last));
    return one_in(&t->dice, 2) ? add_neighbor(t, draw_op(&t->dice, can_follow_sound), last)
                               : STK_OK;
}

static stk_status add_nodes(trial *t, tip *last)
{
    static const int rarities[] = {6, 4, 3, 3, 2, 2};
    dice *d = &t->dice;
    const stk_op *op = t->subject;

    if (op->fuse && one_in(d, 2))
        STK_TRY(add_node(t, op, 2, last));
    else if (takes_pictures(op) && one_in(d, 4))
        STK_TRY(add_neighbor(t, draw_op(d, can_lead), last));
    STK_TRY(add_node(t, op, PICK(d, rarities), last));
    if (op->outline && !one_in(d, 4))
        STK_TRY(follow_sound(t, last));
    else if (last->output_count == 1 && (op->traits & STK_OP_WINDOWED) && one_in(d, 3))
        STK_TRY(add_neighbor(t, draw_op(d, can_follow), last));
    else if (op->stages && one_in(d, 3))
        STK_TRY(add_neighbor(t, draw_op(d, one_in(d, 2) ? can_pick : can_follow), last));
    return STK_OK;
}

stk_status draw_trial(trial *t, const uint8_t *bytes, size_t size)
{
    static const unsigned wild_kinds[] = {0, 1, 1, 1, 1, 1, 1, 2, 2, 2, 3, 3, 4, 4, 5, 7};
    tip last = {0};

    *t = (trial){.dice = {.at = bytes, .end = bytes + size}};
    t->subject = draw_op(&t->dice, can_be_subject);
    t->dice.wild_kinds = PICK(&t->dice, wild_kinds);
    t->dice.wildness = 12 + roll(&t->dice, 24);
    /* A batch's samples lie end to end, so only the last one's overruns show. */
    t->batch_size = one_in(&t->dice, 3) ? 2 + roll(&t->dice, MAX_BATCH - 1) : 1;
    const bool has_kernel =
        t->subject->launch || t->subject->launch_batch || t->subject->pack || t->subject->stages;
    t->on_gpu = one_in(&t->dice, has_kernel ? 3 : 32);
    draw_extents(t);
    STK_TRY(stk_graph_create(&t->graph));
    STK_TRY(add_nodes(t, &last));
    for (; last.port.output < STK_MIN(last.output_count, MAX_OUTPUTS); last.port.output++)
        STK_TRY(stk_graph_add_output(t->graph, last.port));
    return STK_OK;
}
