#include <stoker/op.h>
#include <string.h>

typedef struct {
    enum { SOURCE_INFO, LAYOUT } key;
} property_args;

static const stk_param params[] = {
    STK_PARAM(
        CHOICE, property_args, key, .required = true, .choices = STK_WORDS("source_info", "layout"),
        .doc = "The file that the sample came from, below the reader's folder, or its layout."),
    {0},
};

static const char *property(const stk_workspace *ws)
{
    const property_args *args = stk_args(ws);
    const stk_tensor *in = stk_input(ws, 0);

    if (args->key == LAYOUT)
        return in->layout;
    return in->source ? in->source + in->source_root : "";
}

static stk_status infer(stk_workspace *ws)
{
    stk_shape_output(ws, 0, STK_UINT8, 1, NULL);
    return STK_OK;
}

static stk_status setup(stk_workspace *ws)
{
    stk_shape_output(ws, 0, STK_UINT8, 1, &(int64_t){(int64_t)strlen(property(ws))});
    return STK_OK;
}

static stk_status run(stk_workspace *ws)
{
    const stk_tensor *out = stk_output(ws, 0);

    memcpy(out->data, property(ws), stk_tensor_bytes(out));
    return STK_OK;
}

const stk_op stk_op_get_property = {
    .size = sizeof(stk_op),
    .name = "get_property",
    .doc = "Gives a property of each sample as a vector of bytes, which is empty if it has none.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(property_args),
    .traits = STK_OP_STRIDED | STK_OP_SEES_TEXT,
    .infer = infer,
    .setup = setup,
    .run = run,
};
