/* look_up_planes: any arithmetic on the levels of an image, and its transposition, in one pass. */
#include "kernels/lookup/planes.h"
#include "ops/common/describe.h"
#include "tensor/tensor.h"

typedef struct {
    const stk_tensor *tables;
} planes_args;

static const stk_param params[] = {
    STK_PARAM(TENSOR, planes_args, tables, .required = true, .per_sample = true,
              .doc = "256 results for each channel. The output has their type."),
    {0},
};

static stk_status setup(stk_workspace *ws)
{
    const stk_tensor *in = stk_input(ws, 0), *tables = ((const planes_args *)stk_args(ws))->tables;

    STK_TRY(stk_check_uint8(in));
    if (in->ndim != 3 || stk_tensor_volume(tables) / 256 != in->shape[2] ||
        stk_tensor_volume(tables) % 256)
        return stk_fail(STK_ERROR_DATA, "tables of %s do not fit an input of %s",
                        stk_describe(tables).text, stk_describe(in).text);
    const int64_t shape[] = {in->shape[2], in->shape[0], in->shape[1]};
    stk_tensor_set_layout(stk_shape_output(ws, 0, tables->type, 3, shape), "CHW");
    return STK_OK;
}

static stk_status run(stk_workspace *ws)
{
    const planes_args *args = stk_args(ws);

    if (stk_tensor_volume(stk_input(ws, 0)) > 0)
        stk_look_up_planes(stk_output(ws, 0), stk_input(ws, 0), args->tables->data);
    return STK_OK;
}

const stk_op stk_op_look_up_planes = {
    .size = sizeof(stk_op),
    .name = "look_up_planes",
    .doc = "Turns a uint8 HWC image into CHW, and replaces each byte by its channel's entry.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(planes_args),
    .traits = STK_OP_STRIDED | STK_OP_HIDDEN,
    .setup = setup,
    .run = run,
};
