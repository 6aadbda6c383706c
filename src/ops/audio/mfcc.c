#include "ops/audio/lines.h"
#include "ops/common/describe.h"

#include <float.h>

typedef struct {
    int64_t n_mfcc, dct_type, axis;
    bool normalize;
    float lifter;
} mfcc_args;

static const stk_param params[] = {
    STK_PARAM(INT, mfcc_args, n_mfcc, .value = 20, .min = 1, .max = INT32_MAX,
              .doc = "How many coefficients to keep, if there are that many."),
    STK_PARAM(INT, mfcc_args, dct_type, .value = 2, .min = 1, .max = 4,
              .doc = "Which discrete cosine transform. Each is half of SciPy's."),
    STK_PARAM(BOOL, mfcc_args, normalize,
              .doc = "Whether the transform is orthonormal. Not for type 1."),
    STK_PARAM(INT, mfcc_args, axis, .doc = "The axis of the mel bands."),
    STK_PARAM(FLOAT, mfcc_args, lifter, .min = -FLT_MAX, .max = FLT_MAX,
              .doc = "Unless 0, coefficient i is multiplied by "
                     "1 + lifter / 2 * sin(pi * (i + 1) / lifter)."),
    {0},
};

/* The weight of element i of n in coefficient k. */
static double dct_weight(const mfcc_args *args, double k, double i, double n)
{
    const double norm = args->normalize ? sqrt(2 / n) : 1;

    switch (args->dct_type) {
    case 1:
        return cos(M_PI * k * i / (n - 1)) * (i == 0 || i == n - 1 ? 0.5 : 1);
    case 2:
        return cos(M_PI * k * (i + 0.5) / n) * norm * (args->normalize && k == 0 ? M_SQRT1_2 : 1);
    case 3:
        return cos(M_PI * (k + 0.5) * i / n) * norm *
               (i > 0             ? 1
                : args->normalize ? M_SQRT1_2
                                  : 0.5);
    default:
        return cos(M_PI * (k + 0.5) * (i + 0.5) / n) * norm;
    }
}

static double lift(const mfcc_args *args, double k)
{
    return args->lifter == 0 ? 1 : 1 + args->lifter / 2.0 * sin(M_PI * (k + 1) / args->lifter);
}

static void make_tables(stk_tables *tables, const void *given, stk_scratch_layout *layout)
{
    const mfcc_args *args = given;
    const int64_t length = tables->transform.length;
    stk_band_matrix *m = &tables->matrix;

    m->rows = STK_MIN(args->n_mfcc, length);
    m->weight_count = m->rows * length;
    m->bands = stk_scratch_part(layout, m->rows, sizeof *m->bands);
    m->weights = stk_scratch_part(layout, m->weight_count, sizeof *m->weights);
    for (int64_t k = 0; m->bands && k < m->rows; k++) {
        m->bands[k] = (stk_band){0, (int32_t)length, k * length};
        for (int64_t i = 0; i < length; i++)
            m->weights[k * length + i] =
                (float)(dct_weight(args, (double)k, (double)i, (double)length) *
                        lift(args, (double)k));
    }
    tables->transform.matrix = m;
}

static stk_status describe(stk_workspace *ws)
{
    const mfcc_args *args = stk_args(ws);
    const stk_tensor *in = stk_input(ws, 0);
    int axis = STK_UNKNOWN;

    if (args->dct_type == 1 && args->normalize)
        return stk_fail(STK_ERROR_ARGUMENT, "normalize does not go with dct_type=1");
    STK_TRY(stk_check_float_input(in));
    STK_TRY(stk_find_transformed_axis(in, args->axis, &axis));
    const int64_t length = axis == STK_UNKNOWN ? STK_UNKNOWN : in->shape[axis];
    if (length > INT32_MAX || (length == 1 && args->dct_type == 1))
        return stk_fail(STK_ERROR_DATA, "axis %d of %s is too %s for this transform", axis,
                        stk_describe(in).text, length == 1 ? "short" : "long");
    stk_describe_transformed(ws, axis, STK_MIN(args->n_mfcc, length));
    return STK_OK;
}

static stk_status run(stk_workspace *ws)
{
    const mfcc_args *args = stk_args(ws);
    const stk_tensor *in = stk_input(ws, 0);
    int axis = 0;

    STK_TRY(stk_find_transformed_axis(in, args->axis, &axis));
    return stk_transform_axis(ws, make_tables, axis, in->shape[axis]);
}

const stk_op stk_op_mfcc = {
    .size = sizeof(stk_op),
    .name = "mfcc",
    .doc = "Mel-frequency cepstral coefficients: the cosine transform of a mel spectrogram, which "
           "is usually in decibels.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(mfcc_args),
    .infer = describe,
    .setup = describe,
    .run = run,
    .launch = run,
    STK_TABLE_CALLBACKS,
};
