#include "formats/shards/braces.h"

#include "base/address.h"
#include "base/alloc.h"
#include "base/arith.h"
#include "base/error.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

enum { MAX_DIGITS = 18, MAX_BRACES = 64, TOO_MANY = STK_MAX_PATHS + 1 };

/* A stretch of a pattern, and what follows it once the groups around it are left. */
typedef struct piece {
    const char *at, *end;
    const struct piece *next;
} piece;

/* A pair of braces that stands for several texts: a range of numbers, or else a list. */
typedef struct {
    const char *open, *close;
    bool is_range;
    int64_t first, last;
    int width;
} group;

/* The first of `stops` that is not within further braces, or the text's end. */
static const char *find_outside_braces(const char *at, const char *stops)
{
    for (int depth = 0; *at && (depth > 0 || !strchr(stops, *at)); at++)
        depth += (*at == '{') - (*at == '}');
    return at;
}

static bool parse_range(group *g)
{
    const char *first = g->open + 1;
    const size_t first_digits = strspn(first, DIGITS);

    if (first_digits == 0 || strncmp(first + first_digits, "..", 2) != 0)
        return false;
    const char *last = first + first_digits + 2;
    const size_t last_digits = strspn(last, DIGITS);
    const size_t digits = STK_MAX(first_digits, last_digits);
    if (last_digits == 0 || last + last_digits != g->close || digits > MAX_DIGITS)
        return false;
    const bool padded = (first_digits > 1 && *first == '0') || (last_digits > 1 && *last == '0');
    g->first = strtoll(first, NULL, 10);
    g->last = strtoll(last, NULL, 10);
    g->width = padded ? (int)digits : 0;
    return true;
}

static bool find_group(piece text, group *g)
{
    for (const char *at = text.at; (at = memchr(at, '{', (size_t)(text.end - at))); at++) {
        *g = (group){.open = at, .close = find_outside_braces(at + 1, "}")};
        g->is_range = parse_range(g);
        if (*g->close && (g->is_range || find_outside_braces(at + 1, ",}") != g->close))
            return true;
    }
    return false;
}

/* Moves to a list's next item, from one that ends at the opening brace at first. */
static bool next_item(const group *g, piece *item)
{
    if (item->end == g->close)
        return false;
    item->at = item->end + 1;
    item->end = find_outside_braces(item->at, ",}");
    return true;
}

/* How many paths it stands for, but no more than TOO_MANY. */
static int64_t count_paths(piece text)
{
    int64_t product = 1;

    for (group g; find_group(text, &g); text.at = g.close + 1) {
        int64_t sum = g.is_range ? llabs(g.last - g.first) + 1 : 0;
        for (piece item = {.end = g.open}; !g.is_range && next_item(&g, &item);)
            sum += count_paths(item);
        product *= STK_MIN(sum, TOO_MANY);
        product = STK_MIN(product, TOO_MANY);
    }
    return product;
}

stk_status stk_paths_add(stk_paths *paths, const char *path)
{
    STK_TRY(STK_RESERVE(paths->at, paths->capacity, paths->count + 1));
    paths->at[paths->count] = stk_strdup(path);
    return paths->at[paths->count++] ? STK_OK : STK_ERROR_MEMORY;
}

/* `path` is written as far as `to`. It never gets longer than the pattern. */
static stk_status expand(stk_paths *paths, char *path, char *to, piece text)
{
    group g;

    if (!find_group(text, &g)) {
        to = mempcpy(to, text.at, (size_t)(text.end - text.at));
        *to = '\0';
        return text.next ? expand(paths, path, to, *text.next) : stk_paths_add(paths, path);
    }
    const piece rest = {g.close + 1, text.end, text.next};
    const int step = g.first <= g.last ? 1 : -1;

    to = mempcpy(to, text.at, (size_t)(g.open - text.at));
    for (int64_t number = g.first; g.is_range && number != g.last + step; number += step)
        STK_TRY(expand(paths, path, to + sprintf(to, "%0*" PRId64, g.width, number), rest));
    for (piece item = {.end = g.open, .next = &rest}; !g.is_range && next_item(&g, &item);)
        STK_TRY(expand(paths, path, to, item));
    return STK_OK;
}

static stk_status add_pattern(stk_paths *paths, const stk_storage *storage, const char *text)
{
    const piece whole = {text, strchr(text, '\0'), NULL};
    char path[PATH_MAX];
    size_t braces = 0;

    for (const char *at = text; *at; at++)
        braces += *at == '{';
    bool is_plain = braces == 0 || strlen(text) >= PATH_MAX;
    if (!is_plain && stk_scheme_length(text) == 0) { /* A file may have that very name. */
        const stk_status looked = storage->stat(storage->context, text, &(stk_file_info){0});
        is_plain = looked == STK_OK;
        if (!is_plain && !stk_is_out_of_reach())
            return looked;
    }
    if (!is_plain && braces > MAX_BRACES)
        return stk_fail(STK_ERROR_ARGUMENT, "it has more than %d pairs of braces", MAX_BRACES);
    if ((int64_t)paths->count + (is_plain ? 1 : count_paths(whole)) > STK_MAX_PATHS)
        return stk_fail(STK_ERROR_ARGUMENT, "there are more than %d paths", STK_MAX_PATHS);
    return is_plain ? stk_paths_add(paths, text) : expand(paths, path, path, whole);
}

stk_status stk_expand_braces(stk_paths *paths, const stk_storage *storage, stk_strings patterns)
{
    for (int64_t i = 0; i < patterns.count; i++)
        STK_TRY(stk_error_prefix(add_pattern(paths, storage, patterns.at[i]),
                                 "cannot expand \"%s\": ", patterns.at[i]));
    return STK_OK;
}

void stk_paths_free(stk_paths *paths)
{
    for (size_t i = 0; i < paths->count; i++)
        stk_free(paths->at[i]);
    stk_free((void *)paths->at);
}
