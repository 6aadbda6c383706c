#include "ops/indexing/subscripts.h"

#include <stdlib.h>
#include <stoker/op.h>
#include <string.h>

static bool accept(const char **at, const char *word)
{
    *at += strspn(*at, " ");
    if (strncmp(*at, word, strlen(word)) != 0)
        return false;
    *at += strlen(word);
    return true;
}

/* These give false if the text is malformed. A number beyond int64 saturates. */

static bool parse_index(const char **at, int input_count, stk_subscript_number *index)
{
    const bool is_input = accept(at, "$");
    char *end = NULL;

    index->value = strtoll(*at, &end, 10);
    index->given = end != *at;
    *at = end;
    if (is_input && (index->value < 1 || index->value >= input_count))
        return false;
    index->input = is_input ? (int)index->value : 0;
    return true;
}

static bool parse_new_axis(const char **at, stk_subscript *subscript)
{
    subscript->kind = STK_SUBSCRIPT_NEW_AXIS;
    if (!accept(at, "("))
        return true;
    if (**at <= ' ' || **at > '~' || **at == STK_UNKNOWN_LAYOUT[0])
        return false;
    subscript->letter = *(*at)++;
    return accept(at, ")");
}

static bool parse_subscript(const char **at, int input_count, stk_subscript *subscript)
{
    if (accept(at, "...")) {
        subscript->kind = STK_SUBSCRIPT_ELLIPSIS;
        return true;
    }
    if (accept(at, "newaxis"))
        return parse_new_axis(at, subscript);
    if (!parse_index(at, input_count, &subscript->start))
        return false;
    subscript->kind = accept(at, ":") ? STK_SUBSCRIPT_RANGE : STK_SUBSCRIPT_INDEX;
    if (subscript->kind == STK_SUBSCRIPT_INDEX)
        return subscript->start.given;
    return parse_index(at, input_count, &subscript->stop) &&
           (!accept(at, ":") || parse_index(at, input_count, &subscript->step));
}

static stk_status malformed(const char *text, const char *at)
{
    return stk_fail(STK_ERROR_ARGUMENT, "the subscripts '%.200s' are malformed at character %td",
                    text, at - text + 1);
}

stk_status stk_parse_subscripts(const char *text, int input_count, stk_subscripts *subscripts)
{
    const char *at = text;
    int ellipses = 0;

    *subscripts = (stk_subscripts){0};
    do {
        if (subscripts->count == STK_MAX_SUBSCRIPTS)
            return stk_fail(STK_ERROR_ARGUMENT, "there may be up to %d subscripts",
                            STK_MAX_SUBSCRIPTS);
        stk_subscript *subscript = &subscripts->at[subscripts->count++];
        if (!parse_subscript(&at, input_count, subscript))
            return malformed(text, at);
        ellipses += subscript->kind == STK_SUBSCRIPT_ELLIPSIS;
        subscripts->consumed +=
            subscript->kind == STK_SUBSCRIPT_INDEX || subscript->kind == STK_SUBSCRIPT_RANGE;
        subscripts->growth +=
            (subscript->kind == STK_SUBSCRIPT_NEW_AXIS) - (subscript->kind == STK_SUBSCRIPT_INDEX);
    } while (accept(&at, ","));
    if (*at)
        return malformed(text, at);
    if (ellipses > 1)
        return stk_fail(STK_ERROR_ARGUMENT, "there may be only one '...' in '%.200s'", text);
    if (ellipses == 0)
        subscripts->at[subscripts->count++].kind = STK_SUBSCRIPT_ELLIPSIS;
    return STK_OK;
}
