#include "formats/npy.h"
#include "ops/common/describe.h"
#include "ops/common/on_device.h"
#include "tensor/tensor.h"
#include "tensor/type.h"

#include <string.h>

typedef struct {
    stk_type dtype;
} numpy_args;

static const stk_param params[] = {
    STK_PARAM(TYPE, numpy_args, dtype, .optional = true,
              .doc = "Element type of the result, if not the file's. Converts as `cast` does."),
    {0},
};

static stk_status check_input(const stk_tensor *in)
{
    if (!stk_may_be_bytes(in))
        return stk_fail(STK_ERROR_DATA, "an npy file must be a list of uint8; got %s",
                        stk_describe(in).text);
    return STK_OK;
}

static stk_status infer(stk_workspace *ws)
{
    const numpy_args *args = stk_args(ws);
    stk_tensor *out = stk_output(ws, 0);

    out->type = args->dtype;
    stk_tensor_set_layout(out, "");
    return check_input(stk_input(ws, 0));
}

static stk_status setup(stk_workspace *ws)
{
    const numpy_args *args = stk_args(ws);
    const stk_tensor *in = stk_input(ws, 0);
    stk_npy *npy = stk_job(ws);

    STK_TRY(check_input(in));
    STK_TRY(stk_npy_parse(in->data, in->shape[0], npy));
    stk_shape_output(ws, 0, stk_type_or(args->dtype, npy->array.type), npy->array.ndim,
                     npy->array.shape);
    return STK_OK;
}

static stk_status move_to_native(stk_workspace *ws, const stk_npy *npy, stk_tensor *array)
{
    const size_t bytes = stk_tensor_bytes(array);
    void *copy = stk_scratch(ws, bytes);

    if (!copy)
        return STK_ERROR_MEMORY;
    array->data = memcpy(copy, array->data, bytes);
    stk_npy_make_native(npy, copy, (int64_t)bytes);
    return STK_OK;
}

static stk_status run(stk_workspace *ws)
{
    const stk_npy *npy = stk_job(ws);
    const stk_tensor *out = stk_output(ws, 0);
    stk_tensor array = npy->array;

    if (stk_tensor_volume(out) == 0)
        return stk_allocate_output(ws, 0);
    array.data = (char *)stk_input(ws, 0)->data + npy->offset;
    const bool usable =
        stk_npy_is_native(npy) && (uintptr_t)array.data % stk_type_size(array.type) == 0;
    if (usable && out->type == array.type) {
        stk_view_output(ws, 0, 0, &array);
        return STK_OK;
    }
    STK_TRY(stk_allocate_output(ws, 0));
    if (!usable)
        STK_TRY(move_to_native(ws, npy, &array));
    if (out->type == array.type)
        return stk_copy(ws, out, &array);
    STK_TRY(stk_require_dense(ws, &array));
    return stk_cast(ws, out, &array);
}

const stk_op stk_op_decoders_numpy = {
    .size = sizeof(stk_op),
    .name = "decoders.numpy",
    .doc = "Gives the array in the bytes of an npy file, as np.load does. The samples of a batch "
           "must agree in their number of axes, and without `dtype` in their type.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(numpy_args),
    .job_size = sizeof(stk_npy),
    .traits = STK_OP_LOADS | STK_OP_OWN_MEMORY,
    .infer = infer,
    .setup = setup,
    .run = run,
};
