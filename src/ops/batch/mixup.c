#include "kernels/elementwise/mix.h"
#include "ops/batch/mixing.h"

static stk_status check_type(stk_type type)
{
    if (type == STK_NO_TYPE || type == STK_UINT8 || type == STK_FLOAT16 || type == STK_FLOAT32)
        return STK_OK;
    return stk_fail(STK_ERROR_DATA, "images must be uint8, float16 or float32; got %s",
                    stk_type_name(type));
}

static stk_status infer(stk_workspace *ws)
{
    STK_TRY(check_type(stk_input(ws, 0)->type));
    return stk_mixing_infer(ws);
}

/* NOLINTBEGIN(readability-non-const-parameter): it is an stk_image_mixer. */
static stk_status blend(const stk_tensor *out, const stk_tensor *own, const stk_tensor *partner,
                        stk_random *random, double *share)
{
    (void)random;
    STK_TRY(check_type(out->type));
    stk_mix(out->data, own->data, partner->data, out->type, stk_tensor_volume(out), *share);
    return STK_OK;
}
/* NOLINTEND(readability-non-const-parameter) */

static stk_status run_batch(stk_workspace *ws)
{
    return stk_mix_batch(ws, blend);
}

const stk_op stk_op_mixup = {
    .size = sizeof(stk_op),
    .name = "mixup",
    .doc = "Blends each image with the one before it in the batch, as torchvision's MixUp does. "
           "They are float32, float16 or uint8, which is rounded." STK_MIXING_DOC,
    .min_inputs = 2,
    .max_inputs = 2,
    .outputs = 2,
    .params = stk_mixing_params,
    .args_size = sizeof(stk_mixing_args),
    .traits = STK_OP_RANDOM,
    .infer = infer,
    .run_batch = run_batch,
};
