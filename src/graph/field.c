#include "graph/field.h"

#include "base/alloc.h"
#include "base/error.h"
#include "base/limit.h"
#include "base/spelling.h"
#include "kernels/convert/convert.h"
#include "tensor/tensor.h"
#include "tensor/type.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

stk_status stk_fields_append(stk_fields *fields, const stk_param *table, size_t offset)
{
    for (const stk_param *param = table; param && param->size; param = stk_next_param(param)) {
        if (param->kind == STK_PARAM_GROUP) {
            STK_TRY(stk_fields_append(fields, param->group, offset + param->offset));
            continue;
        }
        STK_TRY(STK_RESERVE(fields->at, fields->capacity, fields->count + 1));
        fields->at[fields->count++] = (stk_field){param, offset + param->offset};
    }
    return STK_OK;
}

const stk_field *stk_fields_find(const stk_fields *fields, const char *name)
{
    stk_suggestion guess = {.typed = name};

    for (int i = 0; i < fields->count; i++) {
        const stk_param *param = fields->at[i].param;
        const char *old_name = param->size > offsetof(stk_param, old_name) ? param->old_name : NULL;
        if (!strcmp(param->name, name) || (old_name && !strcmp(old_name, name)))
            return &fields->at[i];
    }
    for (int i = 0; i < fields->count; i++)
        stk_guess_consider(&guess, fields->at[i].param->name);
    stk_guess_suggest(&guess, stk_fail(STK_ERROR_NAME, "there is no argument '%s'", name));
    return NULL;
}

static void *place_of(const stk_field *field, void *args)
{
    return (char *)args + field->offset;
}

static int find_choice(const stk_param *param, const char *word)
{
    for (int i = 0; param->choices[i]; i++)
        if (!strcmp(param->choices[i], word))
            return i;
    return -1;
}

size_t stk_field_default_room(const stk_field *field)
{
    const stk_param *param = field->param;
    return param->kind == STK_PARAM_INTS ? (size_t)param->list.count * sizeof(int64_t) : 0;
}

void stk_field_set_default(const stk_field *field, void *args, void *room)
{
    const stk_param *param = field->param;
    void *place = place_of(field, args);

    switch (param->hint ? STK_PARAM_GROUP : param->kind) {
    case STK_PARAM_BOOL:
        *(bool *)place = param->value != 0;
        break;
    case STK_PARAM_INT:
        *(int64_t *)place = (int64_t)param->value;
        break;
    case STK_PARAM_FLOAT:
        *(float *)place = (float)param->value;
        break;
    case STK_PARAM_STRING:
        *(const char **)place = param->text || param->optional ? param->text : "";
        break;
    case STK_PARAM_CHOICE:
        *(int *)place = param->text ? find_choice(param, param->text) : 0;
        break;
    case STK_PARAM_TYPE:
        *(stk_type *)place = param->optional ? STK_NO_TYPE : (stk_type)param->value;
        break;
    case STK_PARAM_INTERP:
    case STK_PARAM_COLOR:
        *(int *)place = (int)param->value;
        break;
    case STK_PARAM_INTS:
        stk_convert(room, STK_INT64, param->list.at, STK_FLOAT32, param->list.count);
        *(stk_ints *)place = (stk_ints){room, param->list.count};
        break;
    case STK_PARAM_FLOATS:
        *(stk_floats *)place = param->list;
        break;
    default:
        break;
    }
}

size_t stk_field_room(const stk_field *field, const stk_tensor *numbers)
{
    switch (field->param->kind) {
    case STK_PARAM_INTS:
        return (size_t)stk_tensor_volume(numbers) * sizeof(int64_t);
    case STK_PARAM_FLOATS:
        return (size_t)stk_tensor_volume(numbers) * sizeof(float);
    default:
        return 0;
    }
}

static stk_status check_range(const stk_param *param, double number)
{
    if (!(param->min < param->max) || (number >= param->min && number <= param->max))
        return STK_OK;
    if (isinf(param->max))
        return stk_fail(STK_ERROR_ARGUMENT, "must be at least %.10g, not %.10g", param->min,
                        number);
    return stk_fail(STK_ERROR_ARGUMENT, "must be between %.10g and %.10g, not %.10g", param->min,
                    param->max, number);
}

static stk_status get_float(const stk_param *param, const stk_tensor *numbers, int64_t index,
                            float *value)
{
    const double number = stk_number_at(numbers, index);

    *value = (float)number;
    /* What rounds to a bound is that bound: a saved FLT_MAX is 3.4028235e38, which lies above it.
     */
    if (*value == (float)param->min || *value == (float)param->max)
        return STK_OK;
    return check_range(param, number);
}

/* Fractions are cut off, as in DALI: programs pass sizes that they got by dividing. */
static stk_status get_integer(const stk_param *param, const stk_tensor *numbers, int64_t index,
                              int64_t *value)
{
    const double number = trunc(stk_number_at(numbers, index));

    if (numbers->type == STK_INT64)
        *value = ((const int64_t *)numbers->data)[index];
    else if (numbers->type == STK_UINT64 && ((const uint64_t *)numbers->data)[index] <= INT64_MAX)
        *value = (int64_t)((const uint64_t *)numbers->data)[index];
    else if (fabs(number) < 0x1p63)
        *value = (int64_t)number;
    else
        return stk_fail(STK_ERROR_ARGUMENT, "must be a 64-bit integer, not %g", number);
    return check_range(param, number);
}

static stk_status get_member(const stk_tensor *numbers, int least, int greatest, const char *what,
                             int *value)
{
    const double number = stk_number_at(numbers, 0);

    if (!(number >= least && number <= greatest) || number != trunc(number))
        return stk_fail(STK_ERROR_ARGUMENT, "must be %s, not %g", what, number);
    *value = (int)number;
    return STK_OK;
}

static stk_status check_count(const stk_param *param, int64_t count)
{
    if (count >= param->min_count && (!param->max_count || count <= param->max_count))
        return STK_OK;
    if (count > STK_MAX_RANK && param->max_count == STK_MAX_RANK) /* It has a value per axis. */
        return stk_error_prefix(stk_check_limit(STK_LIMIT_RANK, count), "has too many values: ");
    const bool few = count < param->min_count;
    const int bound = few ? param->min_count : param->max_count;
    const char *how = param->min_count == param->max_count ? "" : few ? "at least " : "at most ";
    return stk_fail(STK_ERROR_ARGUMENT, "must have %s%d value%s, not %" PRId64, how, bound,
                    bound == 1 ? "" : "s", count);
}

static stk_status set_list(const stk_param *param, void *place, const stk_tensor *numbers,
                           void *room)
{
    const int64_t count = stk_tensor_volume(numbers);

    STK_TRY(check_count(param, count));
    if (param->kind == STK_PARAM_INTS) {
        *(stk_ints *)place = (stk_ints){room, count};
        for (int64_t i = 0; i < count; i++)
            STK_TRY(get_integer(param, numbers, i, (int64_t *)room + i));
    } else {
        *(stk_floats *)place = (stk_floats){room, count};
        for (int64_t i = 0; i < count; i++)
            STK_TRY(get_float(param, numbers, i, (float *)room + i));
    }
    return STK_OK;
}

static stk_status set_scalar(const stk_param *param, void *place, const stk_tensor *numbers)
{
    if (stk_tensor_volume(numbers) != 1)
        return stk_fail(STK_ERROR_ARGUMENT, "must be one number, not %s",
                        stk_describe(numbers).text);
    switch (param->kind) {
    case STK_PARAM_BOOL:
        *(bool *)place = stk_number_at(numbers, 0) != 0;
        return STK_OK;
    case STK_PARAM_INT:
        return get_integer(param, numbers, 0, place);
    case STK_PARAM_FLOAT:
        return get_float(param, numbers, 0, place);
    case STK_PARAM_TYPE:
        return get_member(numbers, param->optional ? STK_NO_TYPE : 0, STK_TYPE_COUNT - 1,
                          "an element type", place);
    case STK_PARAM_INTERP:
        return get_member(numbers, 0, STK_GAUSSIAN, "an interpolation type", place);
    default:
        return get_member(numbers, 0, STK_ANY_COLOR, "an image type", place);
    }
}

bool stk_param_takes_strings(const stk_param *param)
{
    return param->kind == STK_PARAM_STRING || param->kind == STK_PARAM_STRINGS ||
           param->kind == STK_PARAM_CHOICE;
}

static stk_status wrong_kind(const stk_param *param, const char *got)
{
    const char *wanted = stk_param_takes_strings(param)     ? "text"
                         : param->kind == STK_PARAM_POINTER ? "a pointer"
                                                            : "numbers";
    return stk_fail(STK_ERROR_ARGUMENT, "takes %s, not %s", wanted, got);
}

static stk_status set_numbers(const stk_param *param, void *place, const stk_tensor *numbers,
                              void *room)
{
    if (param->kind == STK_PARAM_STRINGS && stk_tensor_volume(numbers) == 0)
        return STK_OK; /* An empty list is of any kind. */
    if (stk_param_takes_strings(param) || param->kind == STK_PARAM_POINTER)
        return wrong_kind(param, "numbers");
    if (param->kind == STK_PARAM_INTS || param->kind == STK_PARAM_FLOATS)
        return set_list(param, place, numbers, room);
    if (param->kind != STK_PARAM_TENSOR)
        return set_scalar(param, place, numbers);
    *(const stk_tensor **)place = numbers;
    return STK_OK;
}

static stk_status set_choice(const stk_param *param, int *place, const char *word)
{
    if ((*place = find_choice(param, word)) >= 0)
        return STK_OK;
    stk_fail(STK_ERROR_ARGUMENT, "must be");
    for (int i = 0; param->choices[i]; i++)
        stk_error_suffix(STK_ERROR_ARGUMENT, "%s '%s'",
                         i == 0                  ? ""
                         : param->choices[i + 1] ? ","
                                                 : " or",
                         param->choices[i]);
    return stk_error_suffix(STK_ERROR_ARGUMENT, ", not '%s'", word);
}

static stk_status set_strings(const stk_param *param, void *place, stk_strings strings)
{
    if (!stk_param_takes_strings(param))
        return wrong_kind(param, "text");
    if (param->kind == STK_PARAM_STRINGS) {
        *(stk_strings *)place = strings;
        return check_count(param, strings.count);
    }
    if (strings.count != 1)
        return stk_fail(STK_ERROR_ARGUMENT, "must be one string, not %" PRId64, strings.count);
    if (param->kind == STK_PARAM_CHOICE)
        return set_choice(param, place, strings.at[0]);
    *(const char **)place = strings.at[0];
    return STK_OK;
}

static stk_status blame(const stk_field *field, stk_status status)
{
    return status == STK_OK ? status : stk_error_prefix(status, "'%s' ", field->param->name);
}

stk_status stk_field_set_numbers(const stk_field *field, void *args, const stk_tensor *numbers,
                                 void *room)
{
    return blame(field, set_numbers(field->param, place_of(field, args), numbers, room));
}

stk_status stk_field_set(const stk_field *field, void *args, const stk_arg *value, void *room)
{
    if (value->kind == STK_ARG_NUMBERS)
        return stk_field_set_numbers(field, args, &value->numbers, room);
    if (value->kind == STK_ARG_STRINGS)
        return blame(field, set_strings(field->param, place_of(field, args), value->strings));
    if (field->param->kind != STK_PARAM_POINTER)
        return blame(field, wrong_kind(field->param, "a pointer"));
    *(void **)place_of(field, args) = value->pointer;
    return STK_OK;
}
