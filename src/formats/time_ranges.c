#include "formats/time_ranges.h"

#include "base/alloc.h"
#include "base/arith.h"
#include "formats/csv.h"
#include "formats/decimal.h"

#include <stdio.h>
#include <stoker/op.h>
#include <string.h>

/* It may be quoted, and have a decimal comma. */
static bool parse_number(const char *field, size_t length, double *value)
{
    char copy[64];

    if (snprintf(copy, sizeof copy, "%.*s", (int)length, field) >= (int)sizeof copy)
        return false;
    char *text = stk_csv_trim(copy, STK_BLANKS);
    stk_csv_unquote(text);
    if (strchr(text, ','))
        *strchr(text, ',') = '.';
    return stk_parse_double(text, strlen(text), value);
}

static stk_status parse_bound(const char *field, const char *what, double *bound)
{
    if (!field || !*field || parse_number(field, strlen(field), bound))
        return STK_OK;
    return stk_fail(STK_ERROR_DATA, "the %s must be a number, but is \"%.100s\"", what, field);
}

static stk_status add_range(stk_time_ranges *ranges, stk_time_range range)
{
    STK_TRY(STK_RESERVE(ranges->at, ranges->capacity, ranges->count + 1));
    ranges->at[ranges->count++] = range;
    return STK_OK;
}

stk_status stk_add_time_range(stk_time_ranges *ranges, const char *start, const char *end)
{
    stk_time_range range = {0};

    STK_TRY(parse_bound(start, "start", &range.start));
    STK_TRY(parse_bound(end, "end", &range.end));
    return add_range(ranges, range);
}

/* Where the row would end without its last field, if that is a number and not its only field. */
static char *before_last_number(const char *row, char *end, const char *separators, double *value)
{
    char *start = end;

    while (start > row && !strchr(separators, start[-1]))
        start--;
    if (start == row || !parse_number(start, (size_t)(end - start), value))
        return NULL;
    for (start--; start > row && strchr(STK_BLANKS, start[-1]);)
        start--;
    return start;
}

/* A name may itself end in a number, so after one there must be both a start and an end. */
stk_status stk_take_time_range(stk_time_ranges *ranges, char *row, const char *separators,
                               stk_label_kind kind)
{
    char *ends[4] = {row + strlen(row)};
    double numbers[3] = {0}; /* from the last one back */
    int count = 0;

    while (count < 3 &&
           (ends[count + 1] = before_last_number(row, ends[count], separators, &numbers[count])))
        count++;
    const int taken = kind == STK_LABEL_NAME ? (count < 2 ? 0 : 2) : STK_MAX(count - 1, 0);
    *ends[taken] = '\0';
    return add_range(ranges,
                     (stk_time_range){taken ? numbers[taken - 1] : 0, taken == 2 ? numbers[0] : 0});
}
