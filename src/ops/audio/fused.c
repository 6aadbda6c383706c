/* What the planner makes of a spectrogram and the steps after it. A block of frames goes through
 * all of them while it is in cache, and the spectrogram is never stored. */
#include "ops/audio/features.h"

/* The arguments of a step that is left out are zero. */
typedef struct {
    stk_spectrogram_args spectrogram;
    stk_mel_args mel;
    stk_decibel_args decibels;
} fused_args;

#define SPECTROGRAM STK_GROUP(fused_args, spectrogram, stk_spectrogram_params)
#define MEL STK_GROUP(fused_args, mel, stk_mel_params)
#define DECIBELS STK_GROUP(fused_args, decibels, stk_decibel_params)

static stk_status describe(stk_workspace *ws)
{
    const fused_args *args = stk_args(ws);
    const int64_t filters = args->mel.nfilter;

    return stk_describe_spectrogram(ws, &args->spectrogram,
                                    filters ? filters : stk_spectrogram_bins(&args->spectrogram));
}

static void make_tables(stk_tables *tables, const void *given, stk_scratch_layout *layout)
{
    const fused_args *args = given;

    stk_add_spectrum(tables, &args->spectrogram, layout);
    if (args->mel.nfilter)
        stk_add_mel_filters(tables, &args->mel, layout);
}

/* Decibels below the greatest value have to wait for the last frame. */
static stk_status run(stk_workspace *ws)
{
    const fused_args *args = stk_args(ws);
    const stk_decibels db = stk_make_decibels(&args->decibels);
    stk_line_transform transform;

    STK_TRY(stk_find_transform(ws, make_tables, args->spectrogram.window_length, &transform));
    transform.decibels = db.reference != 0 ? &db : NULL;
    STK_TRY(stk_transform_frames(ws, &args->spectrogram, &transform));
    if (args->decibels.multiplier != 0 && !transform.decibels)
        stk_convert_to_decibels(&args->decibels, stk_output(ws, 0), stk_output(ws, 0));
    return STK_OK;
}

#define FUSED(name_, ...)                                                                          \
    {                                                                                              \
        .size = sizeof(stk_op), .name = (name_), .min_inputs = 1, .max_inputs = 1, .outputs = 1,   \
        .params = (const stk_param[]){__VA_ARGS__, {0}}, .args_size = sizeof(fused_args),          \
        .infer = describe, .setup = describe, .run = run, STK_TABLE_CALLBACKS                      \
    }
static const stk_op mel = FUSED("mel_spectrogram", SPECTROGRAM, MEL);
static const stk_op logarithmic = FUSED("log_spectrogram", SPECTROGRAM, DECIBELS);
static const stk_op log_mel = FUSED("log_mel_spectrogram", SPECTROGRAM, MEL, DECIBELS);

const stk_op *stk_fuse_mel_filters(const stk_op *producer)
{
    return producer == &stk_op_spectrogram ? &mel : NULL;
}

const stk_op *stk_fuse_decibels(const stk_op *producer)
{
    return producer == &stk_op_spectrogram ? &logarithmic : producer == &mel ? &log_mel : NULL;
}
