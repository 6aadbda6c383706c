#include "ops/audio/lines.h"
#include "ops/common/describe.h"

typedef struct {
    int64_t nfft, axis, power;
} spectrum_args;

static const stk_param params[] = {
    STK_PARAM(INT, spectrum_args, nfft, .optional = true, .min = -1, .max = STK_MAX_FFT_SIZE,
              .doc = "Size of the FFT, which gives nfft // 2 + 1 bins. The input is cut or padded "
                     "with zeros to fit. By default, or if below 1, it is the axis's extent."),
    STK_PARAM(INT, spectrum_args, axis, .value = -1, .doc = "The axis to transform."),
    STK_PARAM(INT, spectrum_args, power, .value = 2, .min = 1, .max = 2,
              .doc = "1 for magnitudes, or 2 for their squares."),
    {0},
};

static stk_status describe(stk_workspace *ws)
{
    const spectrum_args *args = stk_args(ws);
    const stk_tensor *in = stk_input(ws, 0);
    int axis = STK_UNKNOWN;

    STK_TRY(stk_check_float_input(in));
    STK_TRY(stk_find_transformed_axis(in, args->axis, &axis));
    const int64_t size = args->nfft > 0 || axis == STK_UNKNOWN ? args->nfft : in->shape[axis];
    if (size > STK_MAX_FFT_SIZE)
        return stk_fail(STK_ERROR_DATA, "%s is too long for one FFT, which takes at most %d",
                        stk_describe(in).text, STK_MAX_FFT_SIZE);
    stk_describe_transformed(ws, axis, size > 0 ? stk_bin_count(size) : size);
    return STK_OK;
}

static void make_tables(stk_tables *tables, const void *given, stk_scratch_layout *layout)
{
    const spectrum_args *args = given;

    stk_plan_fft(&tables->fft, (int32_t)(args->nfft > 0 ? args->nfft : tables->transform.length),
                 layout);
    tables->transform.fft = &tables->fft;
    tables->transform.takes_root = args->power == 1;
}

static stk_status run(stk_workspace *ws)
{
    const spectrum_args *args = stk_args(ws);
    const stk_tensor *in = stk_input(ws, 0);
    int axis = 0;

    STK_TRY(stk_find_transformed_axis(in, args->axis, &axis));
    const int64_t extent = in->shape[axis];
    return stk_transform_axis(ws, make_tables, axis,
                              args->nfft > 0 ? STK_MIN(args->nfft, extent) : extent);
}

const stk_op stk_op_power_spectrum = {
    .size = sizeof(stk_op),
    .name = "power_spectrum",
    .doc = "The power at each frequency of a float32 signal, along one axis and with no window.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(spectrum_args),
    .infer = describe,
    .setup = describe,
    .run = run,
    .launch = run,
    STK_TABLE_CALLBACKS,
};
