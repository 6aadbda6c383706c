#include "formats/json/document.h"

#include "base/alloc.h"
#include "base/compose.h"
#include "base/error.h"
#include "base/utf8.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

stk_status stk_check_format(const json_t *json, const char *expected, int newest)
{
    const char *format = json_string_value(json_object_get(json, "format"));
    int64_t version = 0;

    STK_TRY(stk_read_int64_at(json, "version", &version));
    if (format && strcmp(format, expected) != 0)
        return stk_fail(STK_ERROR_DATA, "its \"format\" is '%.100s', not '%s'", format, expected);
    if (!format || version < 1)
        return stk_fail(STK_ERROR_DATA, "it lacks \"format\": \"%s\" or a \"version\"", expected);
    if (version > newest)
        return stk_fail(STK_ERROR_DATA,
                        "it is of version %" PRId64 ", and Stoker %s reads up to version %d: "
                        "a newer Stoker is needed",
                        version, STK_VERSION, newest);
    return STK_OK;
}

stk_status stk_unpack(json_t *json, const char *format, ...)
{
    json_error_t error;
    va_list args;

    va_start(args, format);
    errno = 0;
    const int failed = json_vunpack_ex(json, &error, JSON_STRICT, format, args);
    va_end(args);
    if (!failed)
        return STK_OK;
    if (errno == ENOMEM) /* jansson would speak of keys that are left over. */
        return stk_fail(STK_ERROR_MEMORY, "out of memory");
    return stk_fail(STK_ERROR_DATA, "%s", error.text);
}

stk_status stk_read_int64(const json_t *json, int64_t *number)
{
    const double real = json_real_value(json);

    if (json_is_integer(json))
        *number = json_integer_value(json);
    else if (json_is_real(json) && real == trunc(real) && fabs(real) < 0x1p53)
        *number = (int64_t)real; /* Some programs write 3 as 3.0. */
    else if (json && !json_is_null(json))
        return stk_fail(STK_ERROR_DATA, "expected a whole number");
    return STK_OK;
}

stk_status stk_read_int(const json_t *json, int *number)
{
    int64_t value = *number;

    STK_TRY(stk_read_int64(json, &value));
    if (value < INT32_MIN || value > INT32_MAX)
        return stk_fail(STK_ERROR_DATA, "expected a number of at most 32 bits");
    *number = (int)value;
    return STK_OK;
}

stk_status stk_read_int64_at(const json_t *object, const char *key, int64_t *number)
{
    return stk_error_prefix(stk_read_int64(json_object_get(object, key), number), "'%s': ", key);
}

stk_status stk_read_json_text(json_t *json, stk_arena *memory, const char **text)
{
    const char *digits = json_string_value(json_object_get(json, "hex"));

    if (!digits)
        return stk_unpack(json, "s", text);
    const size_t length = strlen(digits) / 2;
    char *bytes = stk_arena_take(memory, length + 1);
    if (!bytes)
        return STK_ERROR_MEMORY;
    for (size_t i = 0; i < length; i++)
        bytes[i] = (char)strtoul((char[]){digits[2 * i], digits[2 * i + 1], 0}, NULL, 16);
    bytes[length] = '\0';
    *text = bytes;
    if (strspn(digits, "0123456789abcdefABCDEF") != 2 * length || digits[2 * length] ||
        strlen(bytes) != length)
        return stk_fail(STK_ERROR_DATA, "'hex' must be pairs of hexadecimal digits, other than 00");
    return STK_OK;
}

json_t *stk_json_appended(json_t *list, json_t *item)
{
    if (json_array_append_new(list, item) == 0)
        return list;
    json_decref(list);
    return NULL;
}

json_t *stk_json_with(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) == 0)
        return object;
    json_decref(object);
    return NULL;
}

json_t *stk_json_text(const char *text)
{
    if (stk_is_utf8(text))
        return json_string(text);
    char *digits = stk_calloc(strlen(text) + 1, 2);
    for (size_t i = 0; digits && text[i]; i++)
        snprintf(digits + 2 * i, 3, "%02x", (uint8_t)text[i]);
    json_t *json = json_pack("{ss}", "hex", digits);
    stk_free(digits);
    return json;
}

json_t *stk_json_label(const char *text)
{
    char *label = stk_calloc(strlen(text) + 1, sizeof "\\xNN" - 1);

    for (char *to = label; to && *text;) {
        const int length = stk_utf8_length(text);
        if (length > 0)
            to = mempcpy(to, text, (size_t)length);
        else
            to += snprintf(to, sizeof "\\xNN", "\\x%02x", (uint8_t)*text);
        text += length > 0 ? length : 1;
    }
    json_t *json = json_string(label);
    stk_free(label);
    return json;
}

stk_status stk_write_json(FILE *out, json_t *json, size_t flags)
{
    const bool is_written = json && json_dumpf(json, out, flags) == 0;

    json_decref(json);
    return is_written ? STK_OK : stk_fail(STK_ERROR_MEMORY, "out of memory");
}

static stk_status write_one_line(FILE *out, const void *json)
{
    return stk_write_json(out, json_incref((json_t *)json), 0);
}

stk_status stk_dump_json(json_t *json, char **text)
{
    const stk_status status = stk_compose(write_one_line, json, text);

    json_decref(json);
    return status;
}
