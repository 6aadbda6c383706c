#include "base/error.h"
#include "formats/json/tape.h"
#include "formats/number.h"
#include "kernels/convert/convert.h"
#include "ops/common/describe.h"
#include "ops/decoders/encoded_input.h"
#include "ops/decoders/text.h"

#include <math.h>

typedef struct {
    const char *path;
    stk_type dtype;
    const stk_tensor *default_numbers;
    const char *default_text;
} json_args;

static const stk_param params[] = {
    STK_PARAM(STRING, json_args, path, .text = "",
              .doc =
                  "Keys and indices that lead to the value, as in `size.w` or `boxes[0].label`. "
                  "Within a key, a backslash goes before a dot. By default, the whole document."),
    STK_PARAM(TYPE, json_args, dtype, .optional = true,
              .doc =
                  "Type of the result. Numbers in quotes are then read too, and one that the "
                  "type cannot hold is an error. Without it, numbers give float64, true and false "
                  "give bool, a string gives text, and an object gives its JSON as text."),
    {.size = sizeof(stk_param),
     .kind = STK_PARAM_TENSOR,
     .name = "default",
     .offset = offsetof(json_args, default_numbers),
     .optional = true,
     .doc = "Numbers to give where the value is null or missing, which is otherwise an error."},
    STK_PARAM(STRING, json_args, default_text, .optional = true, .doc = "The same, for text."),
    {0},
};

static stk_status give_text(stk_workspace *ws, const char *text, size_t bytes)
{
    STK_TRY(stk_check_text(text, bytes));
    const stk_tensor *out = stk_shape_text(ws, (int64_t)bytes);
    STK_TRY(stk_allocate_output(ws, 0));
    if (bytes > 0)
        memcpy(out->data, text, bytes);
    return STK_OK;
}

/* The default. */

static stk_type default_type(const json_args *args)
{
    return stk_type_or(args->dtype,
                       args->default_numbers->type == STK_BOOL ? STK_BOOL : STK_FLOAT64);
}

static stk_status check_default_numbers(const stk_tensor *numbers, stk_type type)
{
    for (int64_t i = 0; i < stk_tensor_volume(numbers); i++) {
        const double number = stk_number_at(numbers, i);
        uint64_t element = 0;
        stk_convert(&element, type, &number, STK_FLOAT64, 1);
        const double stored = stk_number_at(&(stk_tensor){.data = &element, .type = type}, 0);
        if (stk_type_is_float(type) ? isfinite(number) && !isfinite(stored) : stored != number)
            return stk_fail(STK_ERROR_ARGUMENT, "the 'default' %g does not fit the 'dtype' %s",
                            number, stk_type_name(type));
    }
    return STK_OK;
}

static stk_status check_default(const json_args *args)
{
    if (args->default_text && (args->default_numbers || args->dtype != STK_NO_TYPE))
        return stk_fail(STK_ERROR_ARGUMENT,
                        "'default_text' goes with neither 'default' nor 'dtype'");
    if (args->default_text)
        return stk_error_prefix(stk_check_text(args->default_text, strlen(args->default_text)),
                                "'default_text': ");
    return args->default_numbers ? check_default_numbers(args->default_numbers, default_type(args))
                                 : STK_OK;
}

static stk_status give_default(stk_workspace *ws)
{
    const json_args *args = stk_args(ws);
    const stk_tensor *numbers = args->default_numbers;

    if (args->default_text)
        return give_text(ws, args->default_text, strlen(args->default_text));
    const stk_tensor *out =
        stk_shape_output(ws, 0, default_type(args), numbers->ndim, numbers->shape);
    STK_TRY(stk_allocate_output(ws, 0));
    stk_convert(out->data, out->type, numbers->data, numbers->type, stk_tensor_volume(out));
    return STK_OK;
}

/* The value. */

/* All numbers have one type, since a batch has, and JSON does not tell 1 from 1.0. */
static stk_status guess_type(const stk_token *value, stk_type *type)
{
    const stk_token *last = stk_json_last_token(value);
    bool has_bools = false, has_numbers = false;

    for (const stk_token *token = value; token <= last; token++) {
        if (token->kind == STK_TOKEN_STRING || token->kind == STK_TOKEN_OBJECT)
            return stk_fail(STK_ERROR_DATA, "a list of strings or objects makes no array; choose "
                                            "one of them with an index in 'path'");
        if (stk_is_long_integer(token->text, token->length))
            return stk_fail(STK_ERROR_DATA, "float64 would round %.*s, so it needs a 'dtype'",
                            (int)token->length, token->text);
        has_bools |= token->kind == STK_TOKEN_BOOL;
        has_numbers |= token->kind == STK_TOKEN_NUMBER;
    }
    *type = has_bools && !has_numbers ? STK_BOOL : STK_FLOAT64;
    return STK_OK;
}

static stk_status give_array(stk_workspace *ws, const stk_token *value, stk_type type)
{
    stk_tensor array = {0};

    if (type == STK_NO_TYPE)
        STK_TRY(guess_type(value, &type));
    STK_TRY(stk_json_measure(value, &array));
    const stk_tensor *out = stk_shape_output(ws, 0, type, array.ndim, array.shape);
    STK_TRY(stk_allocate_output(ws, 0));
    return stk_json_read_array(value, out);
}

static stk_status give_value(stk_workspace *ws, const stk_json_tape *tape)
{
    const json_args *args = stk_args(ws);
    const stk_token *value = NULL;
    stk_status status = stk_json_find(tape->tokens, args->path, &value);

    if (status == STK_OK && value->kind == STK_TOKEN_NULL)
        status = stk_fail(STK_ERROR_DATA, "the value is null");
    if (status != STK_OK && !args->default_numbers && !args->default_text)
        return status;
    if (status != STK_OK) {
        stk_clear_error();
        return give_default(ws);
    }
    if (args->dtype == STK_NO_TYPE && value->kind == STK_TOKEN_STRING)
        return give_text(ws, value->text, value->length);
    if (args->dtype == STK_NO_TYPE && value->kind == STK_TOKEN_OBJECT)
        return give_text(ws, tape->source + value->offset,
                         (size_t)(stk_json_last_token(value)->offset + 1 - value->offset));
    return give_array(ws, value, args->dtype);
}

/* The operator. */

static stk_status infer(stk_workspace *ws)
{
    const json_args *args = stk_args(ws);

    if (args->dtype == STK_NO_TYPE)
        stk_tensor_set_layout(stk_output(ws, 0), STK_TEXT_IF_BYTES);
    else
        stk_shape_output(ws, 0, args->dtype, STK_UNKNOWN, NULL);
    STK_TRY(stk_check_json_path(args->path));
    STK_TRY(check_default(args));
    return stk_check_encoded_input(ws);
}

static stk_status run(stk_workspace *ws)
{
    const json_args *args = stk_args(ws);
    const stk_tensor *in = stk_input(ws, 0);
    stk_json_tape tape = {0};

    STK_TRY(stk_check_encoded_input(ws));
    stk_status status = stk_json_tape_parse(&tape, in->data, stk_tensor_bytes(in));
    if (status == STK_OK && (status = give_value(ws, &tape)) != STK_OK && *args->path)
        stk_error_prefix(status, "at '%s': ", args->path);
    stk_json_tape_free(&tape);
    return status;
}

const stk_op stk_op_decoders_json = {
    .size = sizeof(stk_op),
    .name = "decoders.json",
    .doc = "Gives one value of the JSON in bytes or text: a number, an array of a list or of "
           "equally long lists, or text.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(json_args),
    .traits = STK_OP_LOADS | STK_OP_OWN_MEMORY,
    .infer = infer,
    .run = run,
};
