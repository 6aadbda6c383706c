#include "formats/number.h"
#include "base/alloc.h"
#include "formats/text.h"
#include "ops/decoders/encoded_input.h"

#include <string.h>

#define WHITE_SPACE " \t\n\v\f\r"

typedef struct {
    stk_type dtype;
} number_args;

static const stk_param params[] = {
    STK_PARAM(TYPE, number_args, dtype, .value = STK_INT64,
              .doc = "Type of the result. A number that it cannot hold, such as 0.5 or 300 for "
                     "uint8, is an error; only a float type rounds."),
    {0},
};

static stk_status describe(stk_workspace *ws)
{
    const number_args *args = stk_args(ws);

    stk_shape_output(ws, 0, args->dtype, 0, NULL);
    return stk_check_encoded_input(ws);
}

static stk_status read_trimmed(const char *text, const stk_tensor *out)
{
    text += strspn(text, WHITE_SPACE);
    size_t length = strlen(text);
    while (length > 0 && strchr(WHITE_SPACE, text[length - 1]))
        length--;
    return stk_read_number(text, length, out->type, out->data);
}

static stk_status run(stk_workspace *ws)
{
    const stk_tensor *in = stk_input(ws, 0);
    char *text = NULL;

    STK_TRY(stk_decode_text(in->data, stk_tensor_bytes(in), &text));
    const stk_status status = read_trimmed(text, stk_output(ws, 0));
    stk_free(text);
    return status;
}

const stk_op stk_op_decoders_number = {
    .size = sizeof(stk_op),
    .name = "decoders.number",
    .doc = "Gives the one number that bytes or text spell, such as the class in a `.cls` file. "
           "White space around it does not matter.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(number_args),
    .traits = STK_OP_LOADS,
    .infer = describe,
    .setup = describe,
    .run = run,
};
