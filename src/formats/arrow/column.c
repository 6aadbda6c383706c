/* From a column's name and a schema to the steps that lead to its values. */
#include "formats/arrow/column.h"

#include "base/arith.h"
#include "base/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LISTING_BYTES = 3000, NAME_BYTES = 512 };

typedef struct ArrowSchema schema;

static const struct {
    const char *format; /* or its start */
    stk_type type;
} numbers[] = {
    {"b", STK_BOOL},    {"c", STK_INT8},    {"C", STK_UINT8},   {"s", STK_INT16},
    {"S", STK_UINT16},  {"i", STK_INT32},   {"I", STK_UINT32},  {"l", STK_INT64},
    {"L", STK_UINT64},  {"e", STK_FLOAT16}, {"f", STK_FLOAT32}, {"g", STK_FLOAT64},
    {"tdD", STK_INT32}, {"tdm", STK_INT64}, {"tts", STK_INT32}, {"ttm", STK_INT32},
    {"ttu", STK_INT64}, {"ttn", STK_INT64}, {"ts", STK_INT64},  {"tD", STK_INT64},
};

static const struct {
    const char *format; /* If it ends in a colon, the step's value follows. */
    stk_arrow_step step;
} layouts[] = {
    {"z", {STK_ARROW_BYTES, 4}},        {"Z", {STK_ARROW_BYTES, 8}},
    {"u", {STK_ARROW_BYTES, 4}},        {"U", {STK_ARROW_BYTES, 8}},
    {"vz", {STK_ARROW_BYTES_VIEW, 0}},  {"vu", {STK_ARROW_BYTES_VIEW, 0}},
    {"w:", {STK_ARROW_FIXED_BYTES, 0}}, {"n", {STK_ARROW_NULLS, 0}},
    {"+l", {STK_ARROW_LIST, 4}},        {"+L", {STK_ARROW_LIST, 8}},
    {"+vl", {STK_ARROW_LIST_VIEW, 4}},  {"+vL", {STK_ARROW_LIST_VIEW, 8}},
    {"+m", {STK_ARROW_LIST, 4}},        {"+w:", {STK_ARROW_FIXED_LIST, 0}},
};

static const struct {
    const char *format, *name;
} refused[] = {
    {"d:", "decimal"},
    {"ti", "interval"},
    {"+u", "union"},
    {"+r", "run-end encoded"},
    {"_pl", "an integer of 128 bits"},
};

/* Formats. */

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static stk_type number_type(const schema *node)
{
    for (size_t i = 0; i < STK_COUNT(numbers); i++)
        if (starts_with(node->format, numbers[i].format))
            return numbers[i].type;
    return STK_NO_TYPE;
}

static bool find_layout(const schema *node, stk_arrow_step *step)
{
    for (size_t i = 0; i < STK_COUNT(layouts); i++) {
        if (!starts_with(node->format, layouts[i].format))
            continue;
        const char *colon = strchr(node->format, ':');
        *step = layouts[i].step;
        if (colon)
            step->value = (int32_t)strtol(colon + 1, NULL, 10);
        return true;
    }
    return false;
}

static bool is_struct(const schema *node)
{
    return strcmp(node->format, "+s") == 0;
}

static bool is_list(const schema *node)
{
    return node->format[0] == '+' && find_layout(node, &(stk_arrow_step){0});
}

static const char *name_of(const schema *node)
{
    return node->name ? node->name : "";
}

static stk_status refuse_type(const schema *node)
{
    for (size_t i = 0; i < STK_COUNT(refused); i++)
        if (starts_with(node->format, refused[i].format))
            return stk_fail(STK_ERROR_DATA, "its type is %s, which cannot be read; cast it first",
                            refused[i].name);
    return stk_fail(STK_ERROR_DATA, "its type, \"%s\" in Arrow's notation, cannot be read",
                    node->format);
}

/* Listing the columns. */

typedef struct {
    char text[LISTING_BYTES + NAME_BYTES + sizeof ", \"\", ..."];
    size_t length;
} listing;

static void list_fields(listing *list, const schema *node, const char *prefix)
{
    while (is_list(node))
        node = node->children[0];
    if (!is_struct(node) && list->length < LISTING_BYTES) {
        list->length += (size_t)sprintf(list->text + list->length, "%s\"%.*s\"",
                                        list->length ? ", " : "", NAME_BYTES, prefix);
        if (list->length >= LISTING_BYTES)
            strcpy(list->text + list->length, ", ...");
    }
    for (int64_t i = 0; is_struct(node) && i < node->n_children; i++) {
        char name[NAME_BYTES];
        snprintf(name, sizeof name, "%s%s%s", prefix, *prefix ? "." : "",
                 name_of(node->children[i]));
        list_fields(list, node->children[i], name);
    }
}

static stk_status suggest_fields(stk_status status, const schema *node, const char *prefix)
{
    listing list = {.length = 0};

    list_fields(&list, node, prefix);
    return stk_error_suffix(status, "%s", list.length ? list.text : "none");
}

/* Steps. */

static stk_status add_step(stk_arrow_field *field, stk_arrow_step step)
{
    if (field->step_count == STK_MAX_ARROW_STEPS || field->cells.ndim > STK_MAX_RANK)
        return stk_fail(STK_ERROR_DATA, "it is nested too deeply");
    field->steps[field->step_count++] = step;
    return STK_OK;
}

static stk_status enter_list(stk_arrow_field *field, const schema **node)
{
    stk_arrow_step step = {0};

    find_layout(*node, &step);
    if (step.kind == STK_ARROW_LIST_VIEW && field->cells.ndim > 0)
        return stk_fail(STK_ERROR_DATA, "it has list views inside lists; cast it first");
    *node = (*node)->children[0];
    field->cells.ndim++;
    return add_step(field, step);
}

static stk_status enter_dictionary(stk_arrow_field *field, const schema **node)
{
    const stk_arrow_step step = {STK_ARROW_DICTIONARY, number_type(*node)};

    if (field->cells.ndim > 0)
        return stk_fail(STK_ERROR_DATA, "it has a dictionary inside lists; cast it first");
    *node = (*node)->dictionary;
    return add_step(field, step);
}

static stk_status end_in_values(stk_arrow_field *field, const schema *node)
{
    stk_cell_type *cells = &field->cells;
    stk_arrow_step step = {STK_ARROW_NUMBERS, 0};

    cells->type = number_type(node);
    if (cells->type != STK_NO_TYPE) {
        snprintf(cells->unit, sizeof cells->unit, "%.3s", node->format[1] ? node->format : "");
    } else if (!find_layout(node, &step)) {
        return refuse_type(node);
    } else if (step.kind != STK_ARROW_NULLS) {
        *cells = (stk_cell_type){STK_UINT8, 1, .is_text = strpbrk(node->format, "uU")};
    }
    return add_step(field, step);
}

static bool holds_bytes(const schema *node)
{
    stk_arrow_step step = {0};

    return find_layout(node->dictionary ? node->dictionary : node, &step) &&
           step.kind >= STK_ARROW_BYTES && step.kind <= STK_ARROW_FIXED_BYTES;
}

/* The items of a list of strings lie apart, and are followed one by one. */
static stk_status end_in_strings(stk_arrow_field *field, const schema *node)
{
    if (--field->cells.ndim > 0)
        return stk_fail(STK_ERROR_DATA, "it has lists of lists of strings; pick one list by its "
                                        "number, as in \"captions.0\"");
    field->item_step = field->step_count;
    if (node->dictionary)
        STK_TRY(enter_dictionary(field, &node));
    STK_TRY(end_in_values(field, node));
    field->cells.ndim = 2;
    return STK_OK;
}

/* Names. Each function takes the part of the name that is left, or NULL. STK_ERROR_NAME is a dead
 * end, and has no message yet. */

typedef struct {
    const char *name;
    stk_arrow_column *column;
} search;

static stk_status follow(const search *s, const schema *node, const char *rest,
                         stk_arrow_field *field);

static stk_status follow_field(const search *s, const schema *node, int64_t child, const char *rest,
                               stk_arrow_field *field)
{
    for (int64_t i = 0; i < node->n_children; i++)
        if (i != child && !strcmp(name_of(node->children[i]), name_of(node->children[child])))
            return stk_fail(STK_ERROR_DATA, "two columns have that name");
    STK_TRY(add_step(field, (stk_arrow_step){STK_ARROW_FIELD, (int32_t)child}));
    return follow(s, node->children[child], rest, field);
}

static int64_t find_child(const schema *node, const char *name)
{
    for (int64_t i = 0; i < node->n_children; i++)
        if (strcmp(name_of(node->children[i]), name) == 0)
            return i;
    return -1;
}

/* A field whose own name has the dots comes first. */
static stk_status follow_struct(const search *s, const schema *node, const char *rest,
                                stk_arrow_field *field)
{
    const stk_arrow_field before = *field;
    const int64_t whole = find_child(node, rest);
    stk_status status = STK_ERROR_NAME;

    if (whole >= 0)
        return follow_field(s, node, whole, NULL, field);
    for (int64_t i = 0; status == STK_ERROR_NAME && i < node->n_children; i++) {
        const char *name = name_of(node->children[i]);
        if (!starts_with(rest, name) || rest[strlen(name)] != '.')
            continue;
        *field = before;
        status = follow_field(s, node, i, rest + strlen(name) + 1, field);
    }
    return status;
}

static stk_status follow_list(const search *s, const schema *node, const char *rest,
                              stk_arrow_field *field)
{
    const size_t digits = rest ? strspn(rest, "0123456789") : 0;

    STK_TRY(enter_list(field, &node));
    if (digits == 0 || digits > 9 || (rest[digits] && rest[digits] != '.'))
        return follow(s, node, rest, field);
    if (--field->cells.ndim > 0)
        return stk_fail(STK_ERROR_DATA, "a number cannot pick an item of each of several lists");
    STK_TRY(add_step(field, (stk_arrow_step){STK_ARROW_ITEM, (int32_t)strtol(rest, NULL, 10)}));
    return follow(s, node, rest[digits] ? rest + digits + 1 : NULL, field);
}

static stk_status end_in_struct(const search *s, const schema *node, stk_arrow_field *field)
{
    const int64_t bytes = find_child(node, "bytes"), path = find_child(node, "path");
    stk_arrow_field *paths = &s->column->paths;

    if (bytes < 0 || path < 0 || field == paths || !holds_bytes(node->children[path]))
        return suggest_fields(stk_fail(STK_ERROR_DATA, "it is a struct; name one of its fields: "),
                              node, s->name);
    *paths = *field;
    STK_TRY(follow_field(s, node, path, NULL, paths));
    STK_TRY(follow_field(s, node, bytes, NULL, field));
    if (field->cells.type == STK_NO_TYPE)
        field->cells = (stk_cell_type){STK_UINT8, .ndim = 1};
    return STK_OK;
}

static stk_status follow(const search *s, const schema *node, const char *rest,
                         stk_arrow_field *field)
{
    if (!rest && field->cells.ndim > 0 && holds_bytes(node))
        return end_in_strings(field, node);
    if (node->dictionary)
        STK_TRY(enter_dictionary(field, &node));
    if (is_list(node))
        return follow_list(s, node, rest, field);
    if (is_struct(node))
        return rest ? follow_struct(s, node, rest, field) : end_in_struct(s, node, field);
    return rest ? STK_ERROR_NAME : end_in_values(field, node);
}

stk_status stk_find_arrow_column(const schema *table, const char *name, stk_arrow_column *column)
{
    if (!is_struct(table))
        return stk_fail(STK_ERROR_ARGUMENT, "expected a table, but got a single array");
    *column = (stk_arrow_column){0};
    const stk_status status = follow(&(search){name, column}, table, name, &column->values);
    if (status != STK_ERROR_NAME)
        return stk_error_prefix(status, "the column \"%s\": ", name);
    return suggest_fields(
        stk_fail(STK_ERROR_ARGUMENT, "there is no column \"%s\"; the columns are ", name), table,
        "");
}

/* Types. */

typedef struct {
    char text[96];
} type_name;

static type_name name_type(const stk_cell_type *cells)
{
    static const char *const letters = "smunD";
    static const char *const units[] = {"seconds", "ms", "us", "ns", "days"};
    const char *unit = cells->unit[0] ? strchr(letters, cells->unit[2]) : NULL;
    const bool is_bytes = cells->type == STK_UINT8 && cells->ndim == 1;
    type_name name;

    if (is_bytes || cells->is_text)
        strcpy(name.text, !is_bytes ? "lists of text" : cells->is_text ? "text" : "bytes");
    else
        snprintf(name.text, sizeof name.text, "%s%s%s%s",
                 cells->ndim > 1 ? "nested lists of "
                 : cells->ndim   ? "lists of "
                                 : "",
                 stk_type_name(cells->type), unit ? " times in " : "",
                 unit && *unit ? units[unit - letters] : "");
    return name;
}

stk_status stk_merge_cell_types(stk_cell_type *known, const stk_cell_type *other)
{
    if (known->type == STK_NO_TYPE)
        *known = *other;
    if (other->type == STK_NO_TYPE ||
        (other->type == known->type && other->ndim == known->ndim &&
         other->is_text == known->is_text && strcmp(other->unit, known->unit) == 0))
        return STK_OK;
    return stk_fail(STK_ERROR_DATA, "it holds %s, but %s in earlier files", name_type(other).text,
                    name_type(known).text);
}
