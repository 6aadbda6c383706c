#include "formats/labels.h"

#include "base/alloc.h"
#include "formats/decimal.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <stoker/op.h>
#include <string.h>

#define DIGITS "0123456789"

void stk_labels_free(stk_labels *labels)
{
    for (size_t i = 0; i < labels->count; i++)
        stk_free(labels->names[i]);
    stk_free((void *)labels->names);
    *labels = (stk_labels){.kind = labels->kind};
}

stk_status stk_add_class(stk_labels *labels, const char *name)
{
    STK_TRY(STK_RESERVE(labels->names, labels->capacity, labels->count + 1));
    if (!(labels->names[labels->count] = stk_strdup(name)))
        return STK_ERROR_MEMORY;
    labels->count++;
    return STK_OK;
}

static const char *skip_sign(const char *text)
{
    return text + (*text == '-' || *text == '+');
}

static stk_status parse_integer(const char *text, int32_t *label)
{
    const char *digits = skip_sign(text), *rest = digits + strspn(digits, DIGITS);
    int64_t value = strtoll(text, NULL, 10);

    /* pandas writes 3 as 3.0 once a column has held a missing value, and NumPy as 3.00e+00. But
     * 3.000 may be three thousand. */
    if (strpbrk(rest, "eE") ? !stk_parse_integer(text, strlen(text), &value)
                            : rest == digits || (*rest && strcmp(rest, ".0") != 0))
        return stk_fail(STK_ERROR_DATA,
                        "expected an integer label, but got \"%.200s\"; for the names of classes "
                        "pass label_kind=\"name\", and for real numbers label_kind=\"float\"",
                        text);
    if (value < INT32_MIN || value > INT32_MAX)
        return stk_fail(STK_ERROR_DATA, "the label %.200s does not fit in 32 bits", text);
    *label = (int32_t)value;
    return STK_OK;
}

static bool may_group_thousands(const char *text)
{
    const char *digits = skip_sign(text), *rest = digits + strspn(digits, DIGITS);

    return *rest == ',' && *digits != '0' && rest > digits && rest - digits <= 3 &&
           strspn(rest + 1, DIGITS) == 3 && rest[4] == '\0';
}

static stk_status parse_float(const char *text, int32_t *label)
{
    char copy[400];
    double value = 0;

    if (may_group_thousands(text))
        return stk_fail(STK_ERROR_DATA,
                        "the comma in the label \"%s\" may mark decimals or thousands; save the "
                        "labels with a decimal point, and no groups",
                        text);
    const size_t length = (size_t)snprintf(copy, sizeof copy, "%s", text);
    char *comma = strchr(copy, ',');
    if (comma)
        *comma = '.';
    if (length >= sizeof copy || !stk_parse_double(copy, length, &value) || isinf((float)value))
        return stk_fail(STK_ERROR_DATA,
                        "expected a finite float32 as the label, but got \"%.200s\"", text);
    memcpy(label, &(float){(float)value}, sizeof *label);
    return STK_OK;
}

static stk_status parse_name(stk_labels *labels, const char *text, int32_t *label)
{
    if (!*text)
        return stk_fail(STK_ERROR_DATA, "the label is empty");
    if (labels->count == 0 || strcmp(labels->names[labels->count - 1], text) != 0)
        STK_TRY(stk_add_class(labels, text));
    *label = (int32_t)labels->count - 1;
    return STK_OK;
}

stk_status stk_parse_label(stk_labels *labels, const char *text, int32_t *label)
{
    if (labels->kind == STK_LABEL_NAME)
        return parse_name(labels, text, label);
    return labels->kind == STK_LABEL_FLOAT ? parse_float(text, label) : parse_integer(text, label);
}

typedef struct {
    const char *name;
    int32_t label;
} named_label;

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const named_label *)a)->name, ((const named_label *)b)->name);
}

/* Fills `classes` and `sorted` from names that may repeat, unless the user has ordered them. */
static stk_status list_classes(stk_strings names, bool is_ordered, named_label *sorted,
                               stk_labels *classes)
{
    for (int64_t i = 0; i < names.count; i++) {
        sorted[i] = (named_label){names.at[i], (int32_t)i};
        if (is_ordered)
            STK_TRY(stk_add_class(classes, names.at[i]));
    }
    qsort(sorted, (size_t)names.count, sizeof *sorted, compare_names);
    for (int64_t i = 0; i < names.count; i++) {
        const char *name = sorted[i].name;
        const bool repeats = i > 0 && strcmp(sorted[i - 1].name, name) == 0;
        if (is_ordered && repeats)
            return stk_fail(STK_ERROR_ARGUMENT, "`class_names` has \"%.200s\" twice", name);
        if (is_ordered || repeats)
            continue;
        sorted[classes->count] = (named_label){name, (int32_t)classes->count};
        STK_TRY(stk_add_class(classes, name));
    }
    return STK_OK;
}

static stk_status relabel(stk_path_table *table, const stk_labels *met, const named_label *sorted,
                          size_t count)
{
    stk_path path;

    for (size_t i = 0; i < table->count; i++) {
        const named_label wanted = {.name = met->names[table->entries[i].label]};
        const named_label *found = bsearch(&wanted, sorted, count, sizeof *sorted, compare_names);
        if (!found) {
            stk_path_table_get(table, i, &path);
            return stk_fail(STK_ERROR_DATA,
                            "the label \"%.200s\" of \"%s\" is not in `class_names`", wanted.name,
                            path.listed);
        }
        table->entries[i].label = found->label;
    }
    return STK_OK;
}

stk_status stk_number_classes(stk_labels *labels, stk_strings given, stk_path_table *table)
{
    const stk_strings names = given.count ? given : stk_class_names(labels);
    stk_labels classes = {.kind = labels->kind};
    named_label *sorted = NULL;

    STK_TRY(STK_NEW(sorted, names.count));
    stk_status status = list_classes(names, given.count > 0, sorted, &classes);
    if (status == STK_OK)
        status = relabel(table, labels, sorted, classes.count);
    stk_free(sorted);
    stk_labels_free(labels);
    *labels = classes;
    return status;
}

static int next_letter(const char **text)
{
    *text += strspn(*text, " \t._");
    const int letter = (unsigned char)*(*text)++;
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

static int compare_loosely(const void *first, const void *second)
{
    const char *a = *(const char *const *)first, *b = *(const char *const *)second;

    for (;;) {
        const int one = next_letter(&a), other = next_letter(&b);
        if (one != other || one == 0)
            return one - other;
    }
}

stk_status stk_find_alike_classes(const stk_labels *classes, const char *alike[2])
{
    const char **sorted = NULL;

    STK_TRY(STK_NEW(sorted, classes->count));
    memcpy((void *)sorted, (const void *)classes->names, classes->count * sizeof *sorted);
    qsort((void *)sorted, classes->count, sizeof *sorted, compare_loosely);
    for (size_t i = 1; i < classes->count; i++)
        if (compare_loosely((const void *)&sorted[i - 1], (const void *)&sorted[i]) == 0) {
            alike[0] = sorted[i - 1];
            alike[1] = sorted[i];
            break;
        }
    stk_free((const void *)sorted);
    return STK_OK;
}
