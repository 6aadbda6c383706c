#include "formats/decimal.h"
#include "graph/json/json.h"
#include "kernels/convert/convert.h"
#include "tensor/type.h"

#include <inttypes.h>
#include <math.h>

json_t *stk_json_port(stk_port port)
{
    return json_pack("[ii]", port.node, port.output);
}

static json_t *real(double number, stk_type type)
{
    if (!isfinite(number))
        return json_string(isnan(number) ? "nan" : number > 0 ? "inf" : "-inf");
    return json_real(type == STK_FLOAT64 ? number : stk_shortest_decimal((float)number));
}

/* A double holds every element but those of 64-bit integers. */
static json_t *element(const stk_tensor *numbers, int64_t index)
{
    if (numbers->type == STK_INT64)
        return json_integer(((const int64_t *)numbers->data)[index]);
    if (numbers->type == STK_UINT64) {
        const uint64_t large = ((const uint64_t *)numbers->data)[index];
        return large > INT64_MAX ? json_sprintf("%" PRIu64, large) : json_integer((int64_t)large);
    }
    const double number = stk_number_at(numbers, index);
    if (stk_type_is_float(numbers->type))
        return real(number, numbers->type);
    return numbers->type == STK_BOOL ? json_boolean(number != 0) : json_integer((int64_t)number);
}

static json_t *elements(const void *data, stk_type type, int64_t count)
{
    const stk_tensor numbers = {.data = (void *)data, .type = type};
    json_t *list = json_array();

    for (int64_t i = 0; list && i < count; i++)
        list = stk_json_appended(list, element(&numbers, i));
    return list;
}

static json_t *strings(stk_strings all)
{
    json_t *list = json_array();

    for (int64_t i = 0; list && i < all.count; i++)
        list = stk_json_appended(list, stk_json_text(all.at[i]));
    return list;
}

static json_t *tensor(const stk_tensor *value)
{
    return json_pack("{sssoso}", "type", stk_type_words[value->type], "shape",
                     elements(value->shape, STK_INT64, value->ndim), "data",
                     elements(value->data, value->type, stk_tensor_volume(value)));
}

json_t *stk_json_constant(const stk_call *call, const stk_setting *setting)
{
    const stk_param *param = setting->field->param;
    const void *field = (const char *)call->args + setting->field->offset;

    switch (param->kind) {
    case STK_PARAM_BOOL:
        return json_boolean(*(const bool *)field);
    case STK_PARAM_INT:
        return json_integer(*(const int64_t *)field);
    case STK_PARAM_FLOAT:
        return real(*(const float *)field, STK_FLOAT32);
    case STK_PARAM_STRING:
    case STK_PARAM_CHOICE:
        return stk_json_text(setting->value.strings.at[0]);
    case STK_PARAM_INTS:
        return elements(((const stk_ints *)field)->at, STK_INT64, ((const stk_ints *)field)->count);
    case STK_PARAM_FLOATS:
        return elements(((const stk_floats *)field)->at, STK_FLOAT32,
                        ((const stk_floats *)field)->count);
    case STK_PARAM_STRINGS:
        return strings(*(const stk_strings *)field);
    case STK_PARAM_TENSOR:
        return tensor(&setting->value.numbers);
    default: {
        const int member = *(const int *)field;
        return member < 0 ? json_integer(member) : json_string(stk_words_for(param)[member]);
    }
    }
}
