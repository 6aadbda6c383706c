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
static int image_score(const stk_batch *batch)
{
    const stk_tensor *sample = stk_batch_sample(batch, 0);

    if (stk_tensor_axis(sample, 'H') >= 0 && stk_tensor_axis(sample, 'W') >= 0)
        return 3;
    return STK_CLAMP(sample->ndim - 1, 0, 2);
}

static stk_status choose_images(preview *p, int wanted)
{
    int best = STK_MAX(wanted, 0);

    if (best >= p->batch_count)
        return stk_fail(STK_ERROR_INDEX, "there is no output %d to preview: the pipeline has %d",
                        best, p->batch_count);
    for (int i = 1; i < p->batch_count && wanted < 0; i++)
        if (image_score(p->batches[i]) > image_score(p->batches[best]))
            best = i;
    if (!image_score(p->batches[best]))
        return stk_fail(STK_ERROR_DATA, "a preview needs images, but output %d is %s", best,
                        stk_describe(stk_batch_sample(p->batches[best], 0)).text);
    if (stk_batch_size(p->batches[best]) == 0)
        return stk_fail(STK_ERROR_DATA, "there is nothing to preview: the batch is empty");
    p->images.output = best;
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
    p->axes = stk_find_picture_axes(p->images.samples, p->count);
    p->longest = stk_most_frames(p->images.samples, p->count, p->axes);
    p->frames = (int)STK_MIN(p->longest, STK_SHOWN_FRAMES);
    STK_TRY(STK_NEW(p->pictures, p->count * p->frames));
    for (ptrdiff_t i = 0; i < p->count; i++)
        stk_take_pictures(&p->images.samples[i], p->axes, p->frames, &p->pictures[i * p->frames]);
    return STK_OK;
}

static stk_status draw_sheet(preview *p, const stk_plan *plan)
{
    STK_TRY(bring_to_host(p, &p->images));
    if ((p->labels.output = find_other_output(p, holds_labels)) != STK_NONE)
        STK_TRY(bring_to_host(p, &p->labels));
    if ((p->texts.output = find_other_output(p, holds_text)) != STK_NONE)
        STK_TRY(bring_to_host(p, &p->texts));
    STK_TRY(take_pictures(p));

    STK_TRY(stk_find_normalizing(plan, p->images.output, &p->normalizing));
    if (p->normalizing.axis && p->normalizing.axis + p->images.samples->ndim != p->axes.channel)
        p->normalizing.is_known = false;
    p->range = stk_choose_value_range(p->pictures, p->count * p->frames, &p->normalizing);
    const stk_sheet_contents contents = {p->pictures, p->labels.samples, p->texts.samples, p->count,
                                         p->frames};
    return stk_draw_contact_sheet(&contents, &p->range, &p->sheet);
}

static stk_status write_caption(FILE *out, const void *context)
{
    const preview *p = context;
    const stk_tensor *first = p->images.samples;
    const bool has_channels = p->axes.channel != STK_NONE, has_frames = p->axes.frame != STK_NONE;

    fprintf(out, "%d sample%s of output %d", p->count, p->count == 1 ? "" : "s", p->images.output);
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
    STK_TRY(choose_images(p, output));
    return draw_sheet(p, pipeline->plan);
}

static void clear(preview *p)
{
    for (int i = 0; p->batches && i < p->batch_count; i++)
        stk_batch_release(p->batches[i]);
    stk_free(p->batches);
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
