#include "preview/preview.h"

#include "base/arith.h"
#include "base/compose.h"
#include "base/error.h"
#include "codecs/png_encoder.h"
#include "exec/pipeline.h"
#include "tensor/tensor.h"

#include <inttypes.h>

enum { MOST_SAMPLES = 1024 };

/* The first samples of an output, where the host can read them. */
typedef struct {
    int output;
    stk_tensor *samples;
    char *copy;
} host_samples;

typedef struct {
    stk_batch **batches;
    int batch_count, count;
    stk_audio_form *forms;       /* of each output */
    const stk_audio_form *audio; /* of the one that is shown, or NULL for images */
    host_samples images, labels, texts;
    stk_picture_axes axes;
    int64_t longest; /* of the clips; 1 for images */
    int frames;      /* that are shown of each sample */
    stk_picture *pictures;
    stk_normalizing normalizing;
    stk_value_range range;
    stk_canvas sheet;
} preview;

/* 0 for samples that cannot be shown. Lists of boxes have two axes too, so that counts least. */
static int image_score(const preview *p, int output)
{
    enum { TWO_AXES = 1, WAVEFORM, SPECTROGRAM, MORE_AXES, NAMED_AXES };
    const stk_tensor *sample = stk_batch_sample(p->batches[output], 0);

    if (stk_tensor_axis(sample, 'H') >= 0 && stk_tensor_axis(sample, 'W') >= 0)
        return NAMED_AXES;
    if (p->forms[output].kind != STK_NOT_AUDIO)
        return p->forms[output].kind == STK_WAVEFORM ? WAVEFORM : SPECTROGRAM;
    return sample->ndim > 2 ? MORE_AXES : sample->ndim == 2 ? TWO_AXES : 0;
}

static stk_status choose_images(preview *p, int wanted)
{
    int best = STK_MAX(wanted, 0);

    if (best >= p->batch_count)
        return stk_fail(STK_ERROR_INDEX, "there is no output %d to preview: the pipeline has %d",
                        best, p->batch_count);
    for (int i = 1; i < p->batch_count && wanted < 0; i++)
        if (image_score(p, i) > image_score(p, best))
            best = i;
    if (!image_score(p, best))
        return stk_fail(STK_ERROR_DATA, "a preview needs images, but output %d is %s", best,
                        stk_describe(stk_batch_sample(p->batches[best], 0)).text);
    if (stk_batch_size(p->batches[best]) == 0)
        return stk_fail(STK_ERROR_DATA, "there is nothing to preview: the batch is empty");
    p->images.output = best;
    p->audio = p->forms[best].kind != STK_NOT_AUDIO ? &p->forms[best] : NULL;
    p->count = STK_MIN(p->count, stk_batch_size(p->batches[best]));
    return STK_OK;
}

static bool holds_text(const stk_batch *batch)
{
    return stk_tensor_is_text(stk_batch_sample(batch, 0));
}

static bool holds_labels(const stk_batch *batch)
{
    return !holds_text(batch) && stk_batch_is_uniform(batch) &&
           stk_tensor_volume(stk_batch_sample(batch, 0)) == 1;
}

static int find_other_output(const preview *p, bool (*holds)(const stk_batch *))
{
    for (int i = 0; i < p->batch_count; i++)
        if (i != p->images.output && stk_batch_size(p->batches[i]) >= p->count &&
            holds(p->batches[i]))
            return i;
    return STK_NONE;
}

static stk_status bring_to_host(const preview *p, host_samples *host)
{
    stk_batch *batch = p->batches[host->output];
    size_t bytes = 0;

    STK_TRY(STK_NEW(host->samples, p->count));
    for (int i = 0; i < p->count; i++) {
        host->samples[i] = *stk_batch_sample(batch, i);
        bytes += stk_tensor_bytes(&host->samples[i]);
    }
    if (stk_batch_device(batch) < 0)
        return STK_OK;
    STK_TRY(STK_NEW(host->copy, bytes + 1));
    char *next = host->copy;
    for (int i = 0; i < p->count; next += stk_tensor_bytes(&host->samples[i++]))
        host->samples[i].data = next;
    return stk_batch_copy_to_host(batch, 0, bytes, host->copy);
}

static stk_status take_pictures(preview *p)
{
    p->axes = p->audio ? p->audio->axes : stk_find_picture_axes(p->images.samples, p->count);
    p->longest = stk_most_frames(p->images.samples, p->count, p->axes);
    p->frames = (int)STK_MIN(p->longest, STK_SHOWN_FRAMES);
    STK_TRY(STK_NEW(p->pictures, p->count * p->frames));
    for (ptrdiff_t i = 0; i < p->count; i++)
        stk_take_pictures(&p->images.samples[i], p->axes, p->frames, &p->pictures[i * p->frames]);
    return STK_OK;
}

static stk_status draw_images(preview *p, const stk_plan *plan, const stk_sheet_contents *contents)
{
    STK_TRY(stk_find_normalizing(plan, p->images.output, &p->normalizing));
    if (p->normalizing.axis && p->normalizing.axis + p->images.samples->ndim != p->axes.channel)
        p->normalizing.is_known = false;
    p->range = stk_choose_value_range(p->pictures, p->count * p->frames, &p->normalizing);
    return stk_draw_contact_sheet(contents, &p->range, &p->sheet);
}

static stk_status draw_audio(preview *p, const stk_sheet_contents *contents)
{
    p->range = stk_choose_audio_range(p->pictures, p->count, p->audio);
    return stk_draw_audio_sheet(contents, &p->range, p->audio->kind, &p->sheet);
}

static stk_status draw_sheet(preview *p, const stk_plan *plan)
{
    STK_TRY(bring_to_host(p, &p->images));
    if ((p->labels.output = find_other_output(p, holds_labels)) != STK_NONE)
        STK_TRY(bring_to_host(p, &p->labels));
    if ((p->texts.output = find_other_output(p, holds_text)) != STK_NONE)
        STK_TRY(bring_to_host(p, &p->texts));
    STK_TRY(take_pictures(p));

    const stk_sheet_contents contents = {p->pictures, p->labels.samples, p->texts.samples, p->count,
                                         p->frames};
    return p->audio ? draw_audio(p, &contents) : draw_images(p, plan, &contents);
}

static void describe_audio(FILE *out, const preview *p)
{
    const bool is_waveform = p->audio->kind == STK_WAVEFORM;
    const char *unit = p->audio->unit == STK_DECIBELS ? " dB" : "";
    int64_t longest = 0;

    for (int i = 0; i < p->count; i++)
        longest = STK_MAX(longest, p->pictures[i].width);
    fprintf(out, "; %s of up to %" PRId64 " %s, to one time scale",
            is_waveform ? "waveforms" : "spectrograms", longest,
            is_waveform ? "samples" : "frames");
    if (is_waveform)
        fprintf(out, "; from %.4g to %.4g", p->range.black, p->range.white);
    else
        fprintf(out, "; low frequencies at the bottom; %s%.4g%s is black and %.4g%s pale yellow",
                p->range.is_logarithmic ? "on a log scale, " : "", p->range.black, unit,
                p->range.white, unit);
}

static void describe_images(FILE *out, const preview *p)
{
    const stk_tensor *first = p->images.samples;
    const bool has_channels = p->axes.channel != STK_NONE, has_frames = p->axes.frame != STK_NONE;

    if (p->frames > 1)
        fputs("; a clip in each row", out);
    if (p->frames < p->longest)
        fprintf(out, ", with %d of up to %" PRId64 " frames", p->frames, p->longest);
    if (first->ndim > 2 + has_channels + has_frames)
        fputs("; the middle slice", out);
    if (has_channels && first->shape[p->axes.channel] > p->pictures->channels)
        fputs(p->pictures->channels == 1 ? "; the first channel" : "; the first 3 channels", out);
    if (p->normalizing.is_known)
        fputs("; normalising undone", out);
    fprintf(out, "; %s%g is black and %g white", p->range.is_stretched ? "stretched, so " : "",
            p->range.black, p->range.white);
}

static stk_status write_caption(FILE *out, const void *context)
{
    const preview *p = context;

    fprintf(out, "%d sample%s of output %d", p->count, p->count == 1 ? "" : "s", p->images.output);
    (p->audio ? describe_audio : describe_images)(out, p);
    if (p->labels.samples)
        fprintf(out, "; labels from output %d", p->labels.output);
    if (p->texts.samples)
        fprintf(out, "; text from output %d", p->texts.output);
    return STK_OK;
}

static stk_status make(preview *p, stk_pipeline *pipeline, int timeout_ms, int output)
{
    if (p->count < 1 || p->count > MOST_SAMPLES)
        return stk_fail(STK_ERROR_ARGUMENT, "a preview shows from 1 to %d samples, but got %d",
                        MOST_SAMPLES, p->count);
    STK_TRY(stk_pipeline_take_over(pipeline, NULL, NULL));
    if (!(p->batches = stk_calloc((size_t)p->batch_count, sizeof(stk_batch *))))
        return STK_ERROR_MEMORY;
    STK_TRY(stk_executor_peek(pipeline->executor, timeout_ms, p->batches));
    STK_TRY(STK_NEW(p->forms, p->batch_count));
    STK_TRY(stk_find_audio_forms(pipeline->plan, p->batches, p->forms));
    STK_TRY(choose_images(p, output));
    return draw_sheet(p, pipeline->plan);
}

static void clear(preview *p)
{
    for (int i = 0; p->batches && i < p->batch_count; i++)
        stk_batch_release(p->batches[i]);
    stk_free(p->batches);
    stk_free(p->forms);
    stk_free(p->images.samples);
    stk_free(p->images.copy);
    stk_free(p->labels.samples);
    stk_free(p->labels.copy);
    stk_free(p->texts.samples);
    stk_free(p->texts.copy);
    stk_free(p->pictures);
    stk_free(p->sheet.pixels);
}

stk_status stk_pipeline_preview(stk_pipeline *pipeline, int timeout_ms, int output, int count,
                                char **png, size_t *bytes, char **caption)
{
    preview p = {.batch_count = stk_pipeline_output_count(pipeline), .count = count};
    char *text = NULL;
    stk_status status = make(&p, pipeline, timeout_ms, output);

    if (status == STK_OK)
        status = stk_compose(write_caption, &p, &text);
    if (status == STK_OK)
        status = stk_encode_png(p.sheet.pixels, p.sheet.height, p.sheet.width, png, bytes);
    if (status == STK_OK)
        *caption = text;
    else
        stk_free(text);
    clear(&p);
    return status;
}
