#include "base/alloc.h"
#include "ops/audio/decoding.h"
#include "ops/audio/resampling_node.h"
#include "ops/decoders/encoded_input.h"
#include "storage/deferred_reads.h"
#include "tensor/tensor.h"

#include <float.h>

typedef struct {
    stk_type dtype;
    bool downmix;
    float sample_rate;
    stk_resampler_args resampler;
} decoder_args;

static const stk_param params[] = {
    STK_PARAM(TYPE, decoder_args, dtype, .value = STK_FLOAT32,
              .doc = "int16, int32 or float32. Floats go from -1 to 1, and integers over their "
                     "whole range."),
    STK_PARAM(BOOL, decoder_args, downmix,
              .doc = "Whether to give the mean of the channels, with the shape (time,)."),
    STK_PARAM(FLOAT, decoder_args, sample_rate, .per_sample = true, .min = -FLT_MAX, .max = FLT_MAX,
              .doc = "If positive, the rate in Hz to resample to."),
    STK_GROUP(decoder_args, resampler, stk_resampler_params),
    {0},
};

/* The file that a thread has open from `setup` to `run`. If a later node's `setup` fails, it stays
 * so until the next sample. */
typedef struct {
    stk_audio audio;
    stk_file file;
    char *path; /* if the file is our own */
} open_file;

static void close_file(open_file *f)
{
    stk_close_audio(&f->audio);
    if (f->path && f->file.handle)
        stk_file_close(&f->file);
    stk_free(f->path);
    *f = (open_file){0};
}

static stk_status open_thread(stk_workspace *ws, void **thread_state)
{
    (void)ws;
    *thread_state = stk_calloc(1, sizeof(open_file));
    return *thread_state ? STK_OK : STK_ERROR_MEMORY;
}

static void close_thread(void *thread_state)
{
    if (thread_state)
        close_file(thread_state);
    stk_free(thread_state);
}

static stk_status open_input(stk_workspace *ws, open_file *f)
{
    const stk_tensor *in = stk_input(ws, 0);

    STK_TRY(stk_check_encoded_input(ws));
    const char *path = stk_deferred_path(ws);
    stk_file file = stk_file_in_memory(in->data, in->shape[0]);

    if (path && !(f->path = stk_strdup(path)))
        return STK_ERROR_MEMORY;
    if (path)
        STK_TRY(stk_file_open(&file, stk_node_storage(ws), f->path));
    f->file = file;
    return stk_open_audio(&f->audio, &file, stk_workspace_options(ws));
}

static stk_status infer(stk_workspace *ws)
{
    const decoder_args *args = stk_args(ws);

    STK_TRY(stk_check_encoded_input(ws));
    stk_shape_output(ws, 1, STK_FLOAT32, 0, NULL);
    return stk_infer_decoded_audio(ws, args->dtype, args->downmix);
}

static stk_status open_resampler(stk_workspace *ws, void **state)
{
    return stk_open_resampler(&((const decoder_args *)stk_args(ws))->resampler, state);
}

static stk_status setup(stk_workspace *ws)
{
    const decoder_args *args = stk_args(ws);
    stk_audio_decoding *decoding = stk_job(ws);
    open_file *f = stk_thread_state(ws);

    close_file(f);
    const stk_status status = open_input(ws, f);
    if (status != STK_OK) {
        close_file(f);
        return status;
    }
    *decoding = stk_plan_audio_decoding(&f->audio, stk_state(ws), args->sample_rate, args->dtype,
                                        args->downmix);
    stk_describe_decoded_audio(ws, decoding);
    stk_shape_output(ws, 1, STK_FLOAT32, 0, NULL);
    return STK_OK;
}

static void give_rate(stk_workspace *ws)
{
    const stk_audio_decoding *decoding = stk_job(ws);

    *(float *)stk_output(ws, 1)->data = (float)decoding->change.out_rate;
}

static stk_status run(stk_workspace *ws)
{
    const stk_status status = stk_decode_audio(ws, stk_job(ws));

    close_file(stk_thread_state(ws));
    give_rate(ws);
    return status;
}

static stk_status run_outline(stk_workspace *ws)
{
    static const int32_t silence;
    stk_tensor view = *stk_output(ws, 0);

    close_file(stk_thread_state(ws));
    STK_TRY(stk_tensor_check(&view)); /* It takes no memory, unless it is folded. */
    view.data = (void *)&silence;
    view.strides[0] = view.strides[1] = 0;
    stk_view_output(ws, 0, STK_OUTLIVES_SAMPLES, &view);
    STK_TRY(stk_allocate_output(ws, 1));
    give_rate(ws);
    return STK_OK;
}

#define SHARED                                                                                     \
    .size = sizeof(stk_op), .min_inputs = 1, .max_inputs = 1, .outputs = 2, .params = params,      \
    .args_size = sizeof(decoder_args), .job_size = sizeof(stk_audio_decoding), .infer = infer,     \
    .open = open_resampler, .close = stk_close_resampler, .open_thread = open_thread,              \
    .close_thread = close_thread, .setup = setup

static const stk_op outline = {
    SHARED,
    .name = "audio_header",
    .traits = STK_OP_LOADS | STK_OP_READS_PARTS | STK_OP_OWN_MEMORY,
    .run = run_outline,
};

const stk_op stk_op_decoders_audio = {
    SHARED,
    .name = "decoders.audio",
    .old_names = STK_WORDS("audio_decoder"),
    .doc =
        "Decodes the bytes of a WAV, FLAC, Ogg Vorbis, Opus, MP3 or AAC file. Gives its samples, "
        "of shape (time, channels), and their rate in Hz as a float32 scalar. If only a slice "
        "of the samples is used, only that is decoded.",
    .traits = STK_OP_LOADS | STK_OP_READS_PARTS | STK_OP_WINDOWED | STK_OP_TIME_WINDOWS,
    .run = run,
    .outline = &outline,
};
