#include "base/arith.h"
#include "kernels/audio/window_energy.h"
#include "ops/common/describe.h"
#include "ops/common/scratch.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

typedef struct {
    float cutoff_db, reference_power;
    int64_t window_length;
} nonsilent_args;

static const stk_param params[] = {
    STK_PARAM(FLOAT, nonsilent_args, cutoff_db, .value = -60, .min = -1000, .max = 1000,
              .per_sample = true,
              .doc = "A window is silent if its power, in dB of the reference, is below this."),
    STK_PARAM(FLOAT, nonsilent_args, reference_power, .optional = true, .min = FLT_MIN,
              .max = FLT_MAX, .per_sample = true,
              .doc = "The mean square that counts as 0 dB; integers are not rescaled. By default "
                     "it is that of the loudest window, so a signal of zeros is kept whole."),
    STK_PARAM(INT, nonsilent_args, window_length, .value = 2048, .min = 1, .max = INT32_MAX,
              .per_sample = true,
              .doc = "The number of samples over which power is averaged. A shorter signal uses "
                     "its own length."),
    STK_HINT(INT, reset_interval),
    {0},
};

enum { START, LENGTH };

static stk_status describe(stk_workspace *ws)
{
    const stk_tensor *in = stk_input(ws, 0);

    if (!stk_may_equal(in->ndim, 1) || in->type == STK_BOOL)
        return stk_fail(STK_ERROR_DATA, "the input must be mono audio: one axis of numbers; got %s",
                        stk_describe(in).text);
    if (in->ndim == 1 && in->shape[0] > INT32_MAX)
        return stk_fail(STK_ERROR_DATA,
                        "the input is too long for an int32 result: %" PRId64 " samples",
                        in->shape[0]);
    stk_shape_output(ws, START, STK_INT32, 0, NULL);
    stk_shape_output(ws, LENGTH, STK_INT32, 0, NULL);
    return STK_OK;
}

static stk_status run(stk_workspace *ws)
{
    const nonsilent_args *args = stk_args(ws);
    const stk_tensor *in = stk_input(ws, 0);
    const int64_t length = in->shape[0], window = STK_MIN(args->window_length, length);
    double *energies = stk_scratch(ws, (size_t)length * sizeof *energies);
    const void *signal = NULL;

    if (!energies)
        return STK_ERROR_MEMORY;
    STK_TRY(stk_elements_as(ws, in, STK_FLOAT32, &signal));
    double reference = stk_window_energies(energies, signal, length, window);
    if (stk_given(ws, &args->reference_power))
        reference = args->reference_power * (double)window;

    const double cutoff = reference * pow(10, args->cutoff_db / 10.0);
    int64_t first = 0, end = length;
    while (end > 0 && energies[end - 1] < cutoff)
        end--;
    while (first < end && energies[first] < cutoff)
        first++;

    const int64_t start = end > 0 ? STK_MAX(first - window + 1, 0) : 0;
    *(int32_t *)stk_output(ws, START)->data = (int32_t)start;
    *(int32_t *)stk_output(ws, LENGTH)->data = (int32_t)(end - start);
    return STK_OK;
}

const stk_op stk_op_nonsilent_region = {
    .size = sizeof(stk_op),
    .name = "nonsilent_region",
    .doc = "Finds what lies between the leading and the trailing silence of mono audio: from the "
           "start of the first sliding window that is not silent to the end of the last. Gives its "
           "start and its length as int32 scalars, for `slice`. Both are 0 if there is none.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 2,
    .params = params,
    .args_size = sizeof(nonsilent_args),
    .infer = describe,
    .setup = describe,
    .run = run,
};
