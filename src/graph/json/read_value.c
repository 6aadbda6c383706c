#include "base/error.h"
#include "base/limit.h"
#include "graph/json/json.h"
#include "kernels/convert/convert.h"
#include "tensor/tensor.h"
#include "tensor/type.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

stk_status stk_read_port(json_t *json, stk_port *port)
{
    *port = (stk_port){-1, -1};
    if (json_array_size(json) != 2)
        return stk_fail(STK_ERROR_DATA,
                        "expected a node's id and an output's number, as in [3, 0]");
    STK_TRY(stk_read_int(json_array_get(json, 0), &port->node));
    return stk_read_int(json_array_get(json, 1), &port->output);
}

/* One value stands for a list of one. */
static size_t length_of(const json_t *json)
{
    return json_is_array(json) ? json_array_size(json) : 1;
}

static json_t *item_of(json_t *json, size_t index)
{
    return json_is_array(json) ? json_array_get(json, index) : json;
}

static stk_status read_strings(json_t *json, stk_arena *memory, stk_strings *strings)
{
    const char **texts = stk_arena_take(memory, length_of(json) * sizeof *texts);

    if (!texts)
        return STK_ERROR_MEMORY;
    *strings = (stk_strings){texts, (int64_t)length_of(json)};
    for (size_t i = 0; i < length_of(json); i++)
        STK_TRY(stk_read_json_text(item_of(json, i), memory, &texts[i]));
    return STK_OK;
}

/* Converting would round or clamp without a word. */
static stk_status store_number(void *to, stk_type type, const void *from, stk_type from_type)
{
    const double number = stk_number_at(&(stk_tensor){.data = (void *)from, .type = from_type}, 0);

    stk_convert(to, type, from, from_type, 1);
    if (stk_type_is_float(type) ||
        stk_number_at(&(stk_tensor){.data = to, .type = type}, 0) == number)
        return STK_OK;
    return stk_fail(STK_ERROR_DATA, "%s cannot hold %.17g", stk_type_name(type), number);
}

/* The numbers that JSON has no way to write. */
static stk_status read_spelt_number(const char *text, stk_type type, void *to)
{
    const double special = !strcmp(text, "inf")    ? INFINITY
                           : !strcmp(text, "-inf") ? -INFINITY
                                                   : NAN;

    if (!isnan(special) || !strcmp(text, "nan"))
        return store_number(to, type, &special, STK_FLOAT64);
    errno = 0;
    const uint64_t large = strtoull(text, NULL, 10);
    if (type != STK_UINT64 || !*text || text[strspn(text, "0123456789")] || errno)
        return stk_fail(STK_ERROR_DATA, "expected a number, but got the text '%s'", text);
    memcpy(to, &large, sizeof large);
    return STK_OK;
}

static stk_status read_number(const json_t *json, stk_type type, void *to)
{
    const int64_t integer = json_is_true(json) ? 1 : json_integer_value(json);
    const double real = json_real_value(json);

    if (json_is_string(json))
        return read_spelt_number(json_string_value(json), type, to);
    if (json_is_real(json))
        return store_number(to, type, &real, STK_FLOAT64);
    if (json_is_integer(json) || json_is_boolean(json))
        return store_number(to, type, &integer, STK_INT64);
    return stk_fail(STK_ERROR_DATA, "expected a number or a flat list of numbers");
}

static stk_status read_numbers(json_t *json, stk_type type, stk_arena *memory, stk_tensor *numbers)
{
    const size_t count = length_of(json), size = stk_type_size(type);

    *numbers = (stk_tensor){.type = type, .ndim = json_is_array(json), .shape = {(int64_t)count}};
    if (!(numbers->data = stk_arena_take(memory, count * size)))
        return STK_ERROR_MEMORY;
    for (size_t i = 0; i < count; i++)
        STK_TRY(read_number(item_of(json, i), type, (char *)numbers->data + i * size));
    return STK_OK;
}

static stk_status read_tensor(json_t *json, stk_arena *memory, stk_tensor *tensor)
{
    const char *type_word = NULL;
    json_t *extents = NULL, *data = NULL;
    stk_tensor shape;
    int type = 0;

    STK_TRY(stk_unpack(json, "{sssoso}", "type", &type_word, "shape", &extents, "data", &data));
    STK_TRY(stk_read_word(stk_type_words, type_word, &type));
    STK_TRY(read_numbers(extents, STK_INT64, memory, &shape));
    STK_TRY(read_numbers(data, type, memory, tensor));
    STK_TRY(stk_check_limit(STK_LIMIT_RANK, shape.shape[0]));
    tensor->ndim = (int)shape.shape[0];
    memcpy(tensor->shape, shape.data, (size_t)tensor->ndim * sizeof(int64_t));
    STK_TRY(stk_tensor_check(tensor));
    if ((size_t)stk_tensor_volume(tensor) != length_of(data))
        return stk_fail(STK_ERROR_DATA, "%zu numbers do not make %s", length_of(data),
                        stk_describe(tensor).text);
    return STK_OK;
}

static stk_status read_member(const char *const *words, const char *word, stk_arena *memory,
                              stk_tensor *number)
{
    *number = (stk_tensor){.type = STK_INT32, .data = stk_arena_take(memory, sizeof(int))};
    return number->data ? stk_read_word(words, word, number->data) : STK_ERROR_MEMORY;
}

static bool has_only_integers(json_t *json)
{
    for (size_t i = 0; i < length_of(json); i++)
        if (!json_is_integer(item_of(json, i)))
            return false;
    return true;
}

stk_status stk_read_arg(json_t *json, const stk_param *param, stk_arena *memory, stk_arg *arg)
{
    json_t *port = NULL;

    if (json_object_get(json, "from")) {
        arg->kind = STK_ARG_PORT;
        STK_TRY(stk_unpack(json, "{so}", "from", &port));
        return stk_read_port(port, &arg->port);
    }
    if (stk_param_takes_strings(param)) {
        arg->kind = STK_ARG_STRINGS;
        return read_strings(json, memory, &arg->strings);
    }
    arg->kind = STK_ARG_NUMBERS;
    if (json_is_object(json))
        return read_tensor(json, memory, &arg->numbers);
    if (json_is_string(json) && stk_words_for(param))
        return read_member(stk_words_for(param), json_string_value(json), memory, &arg->numbers);
    return read_numbers(json, has_only_integers(json) ? STK_INT64 : STK_FLOAT64, memory,
                        &arg->numbers);
}
