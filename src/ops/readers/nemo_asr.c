#include "base/alloc.h"
#include "base/arith.h"
#include "formats/decimal.h"
#include "ops/audio/decoding.h"
#include "ops/common/arguments.h"
#include "ops/readers/utterances.h"
#include "storage/sparse_file.h"
#include "tensor/tensor.h"

#include <float.h>
#include <string.h>

typedef struct {
    stk_strings manifest_filepaths;
    const char *file_root;
    float min_duration, max_duration;
    stk_type dtype;
    bool downmix;
    float sample_rate;
    stk_resampler_args resampler;
    bool read_sample_rate, read_text, read_idxs;
    bool only_durations;
    stk_reader_args reader;
} nemo_args;

#define FINITE .min = -FLT_MAX, .max = FLT_MAX

static const stk_param params[] = {
    STK_PARAM(STRINGS, nemo_args, manifest_filepaths, .required = true,
              .doc = "Paths or addresses of JSON Lines files. Each entry has an `audio_filepath`, "
                     "and perhaps a `text`, and an `offset` and a `duration` in seconds."),
    STK_PARAM(STRING, nemo_args, file_root, .optional = true,
              .doc = "The folder that relative paths start from: a path, an address, or a zip "
                     "archive. By default the manifest's folder or the working directory, "
                     "whichever has the files; it is an error if both do."),
    STK_PARAM(FLOAT, nemo_args, min_duration, FINITE,
              .doc = "If positive, leaves out the entries whose `duration` is less, or missing."),
    STK_PARAM(FLOAT, nemo_args, max_duration, FINITE,
              .doc = "If positive, leaves out the entries whose `duration` is more."),
    STK_PARAM(TYPE, nemo_args, dtype, .value = STK_FLOAT32,
              .doc = "int16, int32 or float32, as in `decoders.audio`."),
    STK_PARAM(BOOL, nemo_args, downmix, .value = true,
              .doc = "Whether to give the mean of the channels, and not (time, channels)."),
    STK_PARAM(FLOAT, nemo_args, sample_rate, .value = -1, FINITE,
              .doc = "If positive, the rate in Hz to resample to."),
    STK_GROUP(nemo_args, resampler, stk_resampler_params),
    STK_PARAM(BOOL, nemo_args, read_sample_rate, .value = true,
              .doc = "Adds the recording's rate in Hz, as a float32 scalar. As in DALI, that is "
                     "the rate before any resampling."),
    STK_PARAM(BOOL, nemo_args, read_text, .value = true,
              .doc = "Adds the transcript: a str from a loader, and otherwise its bytes in UTF-8, "
                     "with no terminator."),
    STK_PARAM(BOOL, nemo_args, read_idxs,
              .doc = "Adds the entry's place among those that are kept of its own manifest, as "
                     "int64 of shape (1,)."),
    STK_PARAM(BOOL, nemo_args, only_durations,
              .doc = "Gives only each entry's seconds, as a float64 scalar, for making buckets. "
                     "A recording is opened only if its entry has no `duration`."),
    STK_HINT(BOOL, normalize_text),
    STK_READER_PARAMS(nemo_args, reader),
    {0},
};

typedef struct {
    stk_utterances utterances;
    stk_resampler *resampler;
} nemo_reader;

typedef struct {
    const stk_listed_manifest *manifest;
    int64_t place; /* in that */
    const stk_utterance *utterance;
} nemo_job;

static const int64_t one[] = {1};

static int text_output(const nemo_args *args)
{
    return 1 + args->read_sample_rate;
}

static int place_output(const nemo_args *args)
{
    return text_output(args) + args->read_text;
}

static int count_outputs(const void *context)
{
    const nemo_args *args = context;

    return args->only_durations ? 1 : place_output(args) + args->read_idxs;
}

static stk_status infer(stk_workspace *ws)
{
    const nemo_args *args = stk_args(ws);

    STK_TRY(stk_refuse_empty_list(ws, &args->manifest_filepaths, "manifest_filepaths"));
    if (args->only_durations) {
        stk_shape_output(ws, 0, STK_FLOAT64, 0, NULL);
        return STK_OK;
    }
    if (args->read_sample_rate)
        stk_shape_output(ws, 1, STK_FLOAT32, 0, NULL);
    if (args->read_text)
        stk_tensor_set_layout(stk_shape_output(ws, text_output(args), STK_UINT8, 1, NULL),
                              STK_UNKNOWN_LAYOUT);
    if (args->read_idxs)
        stk_shape_output(ws, place_output(args), STK_INT64, 1, one);
    return stk_infer_decoded_audio(ws, args->dtype, args->downmix);
}

static stk_status open_reader(stk_workspace *ws, void **state)
{
    const nemo_args *args = stk_args(ws);
    /* As a float, a limit of 0.1 would leave out a duration of 0.1. */
    const stk_nemo_settings settings = {stk_shortest_decimal(args->min_duration),
                                        stk_shortest_decimal(args->max_duration),
                                        .keeps_text = args->read_text && !args->only_durations};
    nemo_reader *reader;

    STK_TRY(STK_NEW(reader, 1));
    *state = reader;
    STK_TRY(stk_create_resampler(&args->resampler, &reader->resampler));
    return stk_list_utterances(ws, &reader->utterances, args->manifest_filepaths, args->file_root,
                               settings);
}

static void close_reader(void *state)
{
    nemo_reader *reader = state;

    if (reader) {
        stk_utterances_free(&reader->utterances);
        stk_free(reader->resampler);
    }
    stk_free(reader);
}

static void describe_reader(const void *state, stk_reader_info *info)
{
    const nemo_reader *reader = state;

    info->epoch_size = reader->utterances.count;
    info->fingerprint = reader->utterances.fingerprint;
}

/* Fills an output that has its shape. */
static stk_status give(stk_workspace *ws, const stk_tensor *out, int index, const void *data)
{
    STK_TRY(stk_allocate_output(ws, index));
    if (stk_tensor_bytes(out) > 0)
        memcpy(out->data, data, stk_tensor_bytes(out));
    return STK_OK;
}

static stk_status give_scalar(stk_workspace *ws, int index, stk_type type, const void *value)
{
    return give(ws, stk_shape_output(ws, index, type, 0, NULL), index, value);
}

/* Programs that are written for DALI have no loader, and their iterators must give them bytes. */
static stk_status give_text(stk_workspace *ws, int index, const nemo_job *job)
{
    const stk_nemo_manifest *content = &job->manifest->content;
    const size_t start = stk_nemo_text_start(content, (size_t)job->place);
    const int64_t bytes = (int64_t)(job->utterance->text_end - start);
    stk_tensor *out = stk_shape_output(ws, index, STK_UINT8, 1, &bytes);

    if (stk_assigned_index(ws) >= 0)
        stk_tensor_set_layout(out, STK_TEXT_LAYOUT);
    return give(ws, out, index, bytes > 0 ? content->text + start : "");
}

/* Times are rounded down to samples, as DALI and NeMo do. */
static stk_status find_part(const nemo_job *job, const stk_audio_info *info, stk_stretch *part)
{
    const double rate = info->sample_rate, length = (double)info->length;
    const double start = job->utterance->offset * rate, wanted = job->utterance->duration * rate;

    if (start >= STK_MAX(length, 1))
        return stk_fail(STK_ERROR_DATA,
                        "its `offset` in \"%s\" is %.9g s, past the recording's end at %.9g s",
                        job->manifest->path, job->utterance->offset, length / rate);
    *part = (stk_stretch){(int64_t)start, info->length - (int64_t)start};
    if (wanted >= 0 && wanted < (double)part->length)
        part->length = (int64_t)wanted;
    return STK_OK;
}

static stk_status give_audio(stk_workspace *ws, const stk_audio *audio)
{
    const nemo_args *args = stk_args(ws);
    const nemo_reader *reader = stk_state(ws);
    stk_audio_decoding decoding = stk_plan_audio_decoding(
        audio, reader->resampler, args->sample_rate, args->dtype, args->downmix);
    const float rate = (float)decoding.change.in_rate;

    STK_TRY(find_part(stk_job(ws), &audio->info, &decoding.part));
    if (args->only_durations)
        return give_scalar(ws, 0, STK_FLOAT64,
                           &(double){(double)decoding.part.length / decoding.change.in_rate});
    stk_describe_decoded_audio(ws, &decoding);
    STK_TRY(stk_allocate_output(ws, 0));
    STK_TRY(stk_decode_audio(ws, &decoding));
    return args->read_sample_rate ? give_scalar(ws, 1, STK_FLOAT32, &rate) : STK_OK;
}

static stk_status read_recording(stk_workspace *ws, const stk_file *file)
{
    stk_sparse_file sparse;
    stk_audio audio;

    stk_sparse_file_init(&sparse, stk_node_storage(ws), file);
    stk_status status = stk_open_audio(&audio, &sparse.file, stk_workspace_options(ws));
    if (status == STK_OK)
        status = give_audio(ws, &audio);
    stk_close_audio(&audio);
    stk_sparse_file_free(&sparse);
    return status;
}

static stk_status read_sample(stk_workspace *ws, int64_t index)
{
    const nemo_args *args = stk_args(ws);
    const nemo_reader *reader = stk_state(ws);
    nemo_job *job = stk_job(ws);

    job->manifest = stk_find_manifest_of(&reader->utterances, index);
    job->place = index - job->manifest->first;
    job->utterance = &job->manifest->content.utterances[job->place];
    if (args->only_durations && job->utterance->duration >= 0)
        return give_scalar(ws, 0, STK_FLOAT64, &job->utterance->duration);
    STK_TRY(stk_listing_read(ws, &job->manifest->listing, job->place, read_recording));
    if (args->only_durations)
        return STK_OK;
    if (args->read_text)
        STK_TRY(give_text(ws, text_output(args), job));
    if (!args->read_idxs)
        return STK_OK;
    const int last = place_output(args);
    return give(ws, stk_shape_output(ws, last, STK_INT64, 1, one), last, &job->place);
}

const stk_op stk_op_readers_nemo_asr = {
    .size = sizeof(stk_op),
    .name = "readers.nemo_asr",
    .old_names = STK_WORDS("nemo_asr_reader"),
    .doc = "Reads speech by NeMo's manifests. Gives each entry's decoded samples, and then its "
           "rate, transcript and index as they are asked for. Of a WAV or FLAC file, only the "
           "entry's part is read. A `duration` that runs past the recording's end is cut, and an "
           "`offset` that lies past it makes a bad sample.",
    .count_outputs = count_outputs,
    .params = params,
    .args_size = sizeof(nemo_args),
    .job_size = sizeof(nemo_job),
    .traits = STK_READER_TRAITS,
    .infer = infer,
    .open = open_reader,
    .close = close_reader,
    .describe_reader = describe_reader,
    .read = read_sample,
};
