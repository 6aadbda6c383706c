/* Following a path through a tape. */
#include "base/arith.h"
#include "base/error.h"
#include "base/utf8.h"
#include "formats/decimal.h"
#include "formats/json/tape.h"

#include <inttypes.h>
#include <string.h>

enum { LISTED_KEYS = 20, LONGEST_KEY = 60 };

/* A key or an index, with its backslashes. */
typedef struct {
    const char *text;
    size_t length;
} step;

static bool read_index(step part, int64_t *index)
{
    return strspn(part.text, "-0123456789") >= part.length &&
           stk_parse_integer(part.text, part.length, index);
}

/* Cuts off the step at `*rest`, with the dot before it. Gives false if that is no step. */
static bool take_step(const char **rest, bool is_first, step *part)
{
    const char *at = *rest;
    int64_t index = 0;

    if (*at == '[') {
        *part = (step){at + 1, strcspn(at + 1, "]")};
        *rest = part->text + part->length + 1;
        return part->text[part->length] == ']' && read_index(*part, &index);
    }
    if (!is_first && *at++ != '.')
        return false;
    part->text = at;
    for (; *at && *at != '.' && *at != '['; at++)
        if (*at == '\\' && !*++at)
            return false;
    part->length = (size_t)(at - part->text);
    *rest = at;
    return part->length > 0;
}

stk_status stk_check_json_path(const char *path)
{
    step part;

    for (const char *rest = path; *rest;)
        if (!take_step(&rest, rest == path, &part))
            return stk_fail(STK_ERROR_ARGUMENT,
                            "'%.200s' is not a path, such as size.w or boxes[0].label; within a "
                            "key, put a backslash before . [ and \\",
                            path);
    return STK_OK;
}

static bool is_key(const stk_token *key, step part)
{
    size_t matched = 0;

    for (size_t i = 0; i < part.length; i++) {
        i += part.text[i] == '\\';
        if (matched == key->length || key->text[matched++] != part.text[i])
            return false;
    }
    return matched == key->length;
}

static const stk_token *next_key(const stk_token *key)
{
    return stk_json_last_token(key + 1) + 1;
}

static stk_status refuse_key(const stk_token *object, step part)
{
    const stk_status status =
        stk_fail(STK_ERROR_DATA, "there is no key '%.*s'", (int)part.length, part.text);
    int count = 0;

    for (const stk_token *key = object + 1; key->kind == STK_TOKEN_KEY; key = next_key(key)) {
        if (count == LISTED_KEYS)
            return stk_error_suffix(status, ", ...");
        stk_error_suffix(status, "%s'%.*s'", count++ ? ", " : "; the keys are ",
                         (int)stk_utf8_span(key->text, STK_MIN(key->length, LONGEST_KEY)),
                         key->text);
    }
    return status;
}

/* Of keys that come twice the last counts, as in Python and JavaScript. */
static stk_status enter_object(const stk_token **value, step part)
{
    const stk_token *object = *value;

    for (const stk_token *key = object + 1; key->kind == STK_TOKEN_KEY; key = next_key(key))
        if (is_key(key, part))
            *value = key + 1;
    return *value == object ? refuse_key(object, part) : STK_OK;
}

static stk_status enter_array(const stk_token **value, int64_t index)
{
    const stk_token *item = *value + 1;
    int64_t count = 0;

    for (; item->kind != STK_TOKEN_END; item = stk_json_last_token(item) + 1)
        count++;
    if (index < -count || index >= count)
        return stk_fail(STK_ERROR_DATA, "there is no item %" PRId64 " in a list of %" PRId64, index,
                        count);
    item = *value + 1;
    for (int64_t left = index < 0 ? index + count : index; left > 0; left--)
        item = stk_json_last_token(item) + 1;
    *value = item;
    return STK_OK;
}

static stk_status enter(const stk_token **value, step part)
{
    static const char *const kinds[] = {
        [STK_TOKEN_NULL] = "null",       [STK_TOKEN_BOOL] = "a bool",
        [STK_TOKEN_NUMBER] = "a number", [STK_TOKEN_STRING] = "a string",
        [STK_TOKEN_ARRAY] = "a list",
    };
    int64_t index = 0;

    if ((*value)->kind == STK_TOKEN_OBJECT)
        return enter_object(value, part);
    if ((*value)->kind == STK_TOKEN_ARRAY && read_index(part, &index))
        return enter_array(value, index);
    return stk_fail(STK_ERROR_DATA, "there is no '%.*s' in %s", (int)part.length, part.text,
                    kinds[(*value)->kind]);
}

stk_status stk_json_find(const stk_token *root, const char *path, const stk_token **found)
{
    step part;

    *found = root;
    for (const char *rest = path; *rest && take_step(&rest, rest == path, &part);)
        STK_TRY(enter(found, part));
    return STK_OK;
}
