/* Labels as lists spell them. Each becomes the 32 bits that a path table has for it. */
#ifndef STK_FORMATS_LABELS_H
#define STK_FORMATS_LABELS_H

#include "formats/path_table.h"

typedef enum stk_label_kind { STK_LABEL_INTEGER, STK_LABEL_NAME, STK_LABEL_FLOAT } stk_label_kind;

/* It starts as zeros, but for its kind. */
typedef struct stk_labels {
    stk_label_kind kind;
    char **names; /* as they were met, and after stk_number_classes() by their labels */
    size_t count, capacity;
} stk_labels;

void stk_labels_free(stk_labels *labels);

static inline stk_strings stk_class_names(const stk_labels *labels)
{
    return (stk_strings){(const char *const *)labels->names, (int64_t)labels->count};
}

/* A float gives its bits, and a name a place in `names`. */
stk_status stk_parse_label(stk_labels *labels, const char *text, int32_t *label);
stk_status stk_add_class(stk_labels *labels, const char *name);

/* Turns the places that the table has into the numbers of classes: by the order of `given`, or
 * by that of their names' bytes if it is empty. */
stk_status stk_number_classes(stk_labels *labels, stk_strings given, stk_path_table *table);

/* Gives two names that differ only in ASCII's case, blanks, underscores or points, if there are
 * any. */
stk_status stk_find_alike_classes(const stk_labels *classes, const char *alike[2]);

#endif
