#include "formats/shards/braces.h"

#include "base/alloc.h"
#include "base/arith.h"
#include "base/error.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_DIGITS = 18, MAX_GROUPS = 16 };

/* A pair of braces in a pattern. */
typedef struct {
    const char *pattern, *open, *close;
    int depth; /* how many groups were replaced before this one */
} group;

typedef struct {
    int64_t first, last;
    int width;
} range;

static stk_status expand(stk_paths *paths, const char *pattern, int depth);

/* The first of `stops` that is not within further braces, or the text's end. */
static const char *find_outside_braces(const char *at, const char *stops)
{
    for (int depth = 0; *at && (depth > 0 || !strchr(stops, *at)); at++)
        depth += (*at == '{') - (*at == '}');
    return at;
}

static bool parse_range(const group *g, range *r)
{
    const char *first = g->open + 1;
    const size_t first_digits = strspn(first, "0123456789");

    if (first_digits == 0 || strncmp(first + first_digits, "..", 2) != 0)
        return false;
    const char *last = first + first_digits + 2;
    const size_t last_digits = strspn(last, "0123456789");
    const size_t digits = STK_MAX(first_digits, last_digits);
    if (last_digits == 0 || last + last_digits != g->close || digits > MAX_DIGITS)
        return false;
    const bool padded = (first_digits > 1 && *first == '0') || (last_digits > 1 && *last == '0');
    *r = (range){strtoll(first, NULL, 10), strtoll(last, NULL, 10), padded ? (int)digits : 0};
    return true;
}

static stk_status substitute(stk_paths *paths, const group *g, const char *text, ptrdiff_t length)
{
    char pattern[PATH_MAX]; /* What replaces a group is shorter than the group. */

    if (g->depth == MAX_GROUPS)
        return stk_fail(STK_ERROR_ARGUMENT, "it has more than %d pairs of braces", MAX_GROUPS);
    snprintf(pattern, sizeof pattern, "%.*s%.*s%s", (int)(g->open - g->pattern), g->pattern,
             (int)length, text, g->close + 1);
    return expand(paths, pattern, g->depth + 1);
}

static stk_status expand_range(stk_paths *paths, const group *g, range r)
{
    const int step = r.first <= r.last ? 1 : -1;
    char text[MAX_DIGITS + 8];

    for (int64_t number = r.first; number != r.last + step; number += step) {
        const int length = snprintf(text, sizeof text, "%0*" PRId64, r.width, number);
        STK_TRY(substitute(paths, g, text, length));
    }
    return STK_OK;
}

static stk_status expand_list(stk_paths *paths, const group *g)
{
    for (const char *before = g->open, *end; before != g->close; before = end) {
        end = find_outside_braces(before + 1, ",}");
        STK_TRY(substitute(paths, g, before + 1, end - before - 1));
    }
    return STK_OK;
}

static stk_status append(stk_paths *paths, const char *path)
{
    if (paths->count == STK_MAX_PATHS)
        return stk_fail(STK_ERROR_ARGUMENT, "there are more than %d paths", STK_MAX_PATHS);
    STK_TRY(STK_RESERVE(paths->at, paths->capacity, paths->count + 1));
    paths->at[paths->count] = stk_strdup(path);
    return paths->at[paths->count++] ? STK_OK : STK_ERROR_MEMORY;
}

static stk_status expand(stk_paths *paths, const char *pattern, int depth)
{
    for (const char *open = strchr(pattern, '{'); open; open = strchr(open + 1, '{')) {
        const group g = {pattern, open, find_outside_braces(open + 1, "}"), depth};
        range r;
        if (*g.close && parse_range(&g, &r))
            return expand_range(paths, &g, r);
        if (*g.close && find_outside_braces(open + 1, ",}") != g.close)
            return expand_list(paths, &g);
    }
    return append(paths, pattern);
}

stk_status stk_expand_braces(stk_paths *paths, stk_strings patterns)
{
    for (int64_t i = 0; i < patterns.count; i++) {
        const char *text = patterns.at[i];
        const bool is_plain =
            !strchr(text, '{') || strlen(text) >= PATH_MAX || access(text, F_OK) == 0;
        STK_TRY(stk_error_prefix(is_plain ? append(paths, text) : expand(paths, text, 0),
                                 "cannot expand \"%s\": ", text));
    }
    return STK_OK;
}

void stk_paths_free(stk_paths *paths)
{
    for (size_t i = 0; i < paths->count; i++)
        stk_free(paths->at[i]);
    stk_free((void *)paths->at);
}
