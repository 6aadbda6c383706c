#include <inttypes.h>
#include <stoker/op.h>
#include <string.h>

typedef struct {
    const stk_tensor *values;
    int64_t default_key;
} bucket_args;

static const stk_param params[] = {
    STK_PARAM(TENSOR, bucket_args, values, .optional = true,
              .doc = "A row for each key from 0 on, such as a height and a width. The output is "
                     "then the key's row."),
    STK_PARAM(INT, bucket_args, default_key, .optional = true,
              .doc = "The key where there are no buckets, as in `run()` or a preview."),
    {0},
};

static stk_status describe(stk_workspace *ws)
{
    const bucket_args *args = stk_args(ws);
    const stk_tensor *values = args->values;

    if (!stk_given(ws, &args->values))
        stk_shape_output(ws, 0, STK_INT64, 0, NULL);
    else if (values->ndim > 0)
        stk_shape_output(ws, 0, values->type, values->ndim - 1, values->shape + 1);
    else
        return stk_fail(STK_ERROR_ARGUMENT, "`values` must have a row for each key");
    return STK_OK;
}

static stk_status run(stk_workspace *ws)
{
    const bucket_args *args = stk_args(ws);
    const stk_tensor *output = stk_output(ws, 0);
    const size_t bytes = stk_tensor_bytes(output);
    int64_t key = args->default_key;

    if (!stk_sample_bucket(ws, &key) && !stk_given(ws, &args->default_key))
        return stk_fail(STK_ERROR_ARGUMENT,
                        "the batch has no bucket; use Loader(buckets=...), or give `default_key`");
    if (!stk_given(ws, &args->values)) {
        *(int64_t *)output->data = key;
        return STK_OK;
    }
    if (key < 0 || key >= args->values->shape[0])
        return stk_fail(STK_ERROR_INDEX,
                        "the key is %" PRId64 ", and `values` has %" PRId64 " rows", key,
                        args->values->shape[0]);
    if (bytes > 0)
        memcpy(output->data, (const char *)args->values->data + (size_t)key * bytes, bytes);
    return STK_OK;
}

const stk_op stk_op_bucket = {
    .size = sizeof(stk_op),
    .name = "bucket",
    .doc = "Gives the key of the bucket that a loader has made the batch from, as an int64.",
    .outputs = 1,
    .params = params,
    .args_size = sizeof(bucket_args),
    .traits = STK_OP_IMPURE,
    .infer = describe,
    .setup = describe,
    .run = run,
};
