/* The starts and ends that a list of videos may have after its labels. */
#ifndef STK_FORMATS_TIME_RANGES_H
#define STK_FORMATS_TIME_RANGES_H

#include "formats/labels.h"

typedef struct stk_time_range {
    double start, end; /* 0 if left out */
} stk_time_range;

/* It starts as zeros, but for `are_allowed`. */
typedef struct stk_time_ranges {
    bool are_allowed;
    stk_time_range *at; /* one for each of a list's rows */
    size_t count, capacity;
} stk_time_ranges;

/* Either field may be NULL or empty. */
stk_status stk_add_time_range(stk_time_ranges *ranges, const char *start, const char *end);
/* Adds the range that follows the label of a row, if any does, and cuts it off. */
stk_status stk_take_time_range(stk_time_ranges *ranges, char *row, const char *separators,
                               stk_label_kind kind);

#endif
