/* Normalises eight pixels at a step. A row's last step overlaps the one before it, so there is no
 * scalar tail, and mirroring is only another shuffle. One loop is compiled for each form.
 *
 * A vector kernel defines `recipe` and HAS_STREAMING_STORES, includes this, and then defines the
 * three functions that are only declared here. */
#ifndef STK_KERNELS_NORMALIZE_LOOPS_H
#define STK_KERNELS_NORMALIZE_LOOPS_H

#include "kernels/normalize/normalize.h"

enum { STEP = 8, MOST_VECTORS = 4 };

typedef enum {
    RGB_BYTES_TO_PLANES,
    RGB_BYTES_TO_RGB,
    RGB_BYTES_TO_RGBX,
    RGB_FLOATS_TO_PLANES,
    BYTES_TO_PLANE,
    FLOATS_TO_PLANE,
} form;

/* What eight lanes of a step's output are made with. */
STK_SPECIALIZED recipe make_recipe(const stk_normalization *job, form f, int vector);
/* `from` is the lowest address of the step's pixels. `early` is 8 if they are mirrored, else 0. */
STK_SPECIALIZED void step(form f, stk_type type, bool stream, const recipe *recipes,
                          const char *from, int early, char *to, int64_t vector_stride);
STK_SPECIALIZED void finish_streaming(void);

STK_SPECIALIZED bool is_interleaved(form f)
{
    return f == RGB_BYTES_TO_RGB || f == RGB_BYTES_TO_RGBX;
}

STK_SPECIALIZED int vectors_per_step(form f)
{
    return f == RGB_BYTES_TO_RGBX ? 4 : f == BYTES_TO_PLANE || f == FLOATS_TO_PLANE ? 1 : 3;
}

STK_SPECIALIZED int channel_of(form f, int vector, int lane)
{
    return is_interleaved(f) ? (vector * STEP + lane) % vectors_per_step(f) : vector;
}

/* Where a shuffle finds a lane's input. A negative byte index gives zero. Byte shuffles stay within
 * 128 bits, so eight RGB pixels are read as bytes 0 to 15 and 8 to 23. */
STK_SPECIALIZED int source_of(form f, bool mirrored, int vector, int lane)
{
    const int out_pixel = is_interleaved(f) ? (vector * STEP + lane) / vectors_per_step(f) : lane;
    const int pixel = mirrored ? STEP - 1 - out_pixel : out_pixel;
    const int channel = channel_of(f, vector, lane), zero_extend = ~0xFF;

    if (f == FLOATS_TO_PLANE)
        return pixel;
    if (f == RGB_FLOATS_TO_PLANES)
        return (3 * pixel + channel) % STEP;
    if (f == BYTES_TO_PLANE)
        return zero_extend | pixel;
    return channel == 3 ? -1 : zero_extend | (3 * pixel + channel - (pixel < 4 ? 0 : 8));
}

STK_SPECIALIZED void normalize_rows(const stk_normalization *job, form f, stk_type type,
                                    bool stream)
{
    const stk_strided_pixels in = job->in, out = job->out;
    const int64_t height = job->height, last = job->width - STEP;
    const int64_t vector_stride =
        is_interleaved(f) ? STEP * out.channel_stride : out.channel_stride;
    const bool mirrored = in.pixel_stride < 0;
    const int early = mirrored ? 8 : 0;
    const char *lowest = in.data + (mirrored ? (STEP - 1) * in.pixel_stride : 0);
    recipe recipes[MOST_VECTORS];

#pragma GCC unroll 4
    for (int v = 0; v < vectors_per_step(f); v++)
        recipes[v] = make_recipe(job, f, v);
    for (int64_t y = 0; y < height; y++) {
        const char *from = lowest + y * in.row_stride;
        char *to = out.data + y * out.row_stride;

        for (int64_t x = 0; x < last; x += STEP)
            step(f, type, stream, recipes, from + x * in.pixel_stride, early,
                 to + x * out.pixel_stride, vector_stride);
        step(f, type, stream, recipes, from + last * in.pixel_stride, early,
             to + last * out.pixel_stride, vector_stride);
    }
    if (stream)
        finish_streaming();
}

/* Streaming stores must be aligned, and pay only if they fill whole cache lines. */
static bool can_stream(const stk_normalization *job, form f)
{
    const int64_t planes = is_interleaved(f) ? 0 : job->out.channel_stride;
    const int64_t row = job->width * job->out.pixel_stride;

    return HAS_STREAMING_STORES && job->bypass_cache && job->width % STEP == 0 &&
           job->out.row_stride == row && ((uintptr_t)job->out.data | (uintptr_t)planes) % 64 == 0;
}

STK_SPECIALIZED void normalize_form(const stk_normalization *job, form f)
{
    const stk_type type = job->out.type;
    const bool stream = can_stream(job, f);

    if (type == STK_FLOAT32 && stream)
        normalize_rows(job, f, STK_FLOAT32, true);
    else if (type == STK_FLOAT32)
        normalize_rows(job, f, STK_FLOAT32, false);
    else if (type == STK_FLOAT16 && stream)
        normalize_rows(job, f, STK_FLOAT16, true);
    else if (type == STK_FLOAT16)
        normalize_rows(job, f, STK_FLOAT16, false);
    else if (type == STK_UINT8)
        normalize_rows(job, f, STK_UINT8, false);
    else
        normalize_rows(job, f, STK_INT8, false);
}

static void normalize_planes(const stk_normalization *job)
{
    for (int64_t channel = 0; channel < job->in_channels; channel++) {
        stk_normalization plane = *job;

        plane.in.data += channel * job->in.channel_stride;
        plane.out.data += channel * job->out.channel_stride;
        plane.mean += channel;
        plane.factor += channel;
        if (job->in.type == STK_UINT8)
            normalize_form(&plane, BYTES_TO_PLANE);
        else
            normalize_form(&plane, FLOATS_TO_PLANE);
    }
}

static bool normalize_common_form(const stk_normalization *job)
{
    const stk_strided_pixels *in = &job->in, *out = &job->out;
    const bool bytes = in->type == STK_UINT8;

    if (job->width < STEP || !(bytes || in->type == STK_FLOAT32))
        return false;

    const int64_t in_size = bytes ? 1 : 4, out_size = (int64_t)stk_type_size(out->type);
    const int64_t in_pixel = in->pixel_stride < 0 ? -in->pixel_stride : in->pixel_stride;
    const bool rgb =
        job->in_channels == 3 && in->channel_stride == in_size && in_pixel == 3 * in_size;
    const bool to_planes = out->pixel_stride == out_size && job->out_channels == job->in_channels;
    const bool to_pixels =
        out->channel_stride == out_size && out->pixel_stride == job->out_channels * out_size;

    if (rgb && to_planes && bytes)
        normalize_form(job, RGB_BYTES_TO_PLANES);
    else if (rgb && to_planes)
        normalize_form(job, RGB_FLOATS_TO_PLANES);
    else if (rgb && to_pixels && bytes && job->out_channels == 3)
        normalize_form(job, RGB_BYTES_TO_RGB);
    else if (rgb && to_pixels && bytes && job->out_channels == 4)
        normalize_form(job, RGB_BYTES_TO_RGBX);
    else if (in_pixel == in_size && to_planes)
        normalize_planes(job);
    else
        return false;
    return true;
}

#endif
