/* adjust_as_torch: one of torchvision's colour adjustments, as it makes them on uint8 tensors. */
#include "base/arith.h"
#include "kernels/color/enhance.h"
#include "kernels/color/torch.h"
#include "kernels/convert/convert.h"
#include "ops/color/picture.h"
#include "tensor/tensor.h"

#include <math.h>
#include <string.h>

enum { BRIGHTNESS, CONTRAST, SATURATION, HUE, SHARPNESS, AUTO_CONTRAST };

typedef struct {
    int64_t kind;
    const stk_tensor *amount;
    bool is_v2;
} adjust_args;

static const stk_param params[] = {
    STK_PARAM(INT, adjust_args, kind, .required = true, .per_sample = true, .max = AUTO_CONTRAST,
              .doc = "From 0: brightness, contrast, saturation, hue, sharpness, autocontrast."),
    STK_PARAM(TENSOR, adjust_args, amount, .required = true, .per_sample = true,
              .doc =
                  "The factor, or the shift of the hue in turns. A float64 keeps its precision."),
    STK_PARAM(BOOL, adjust_args, is_v2, .doc = "Whether to round as the second interface does."),
    {0},
};

typedef struct {
    const stk_torch_color_kernels *kernels;
    uint8_t *to;
    const uint8_t *from;
    int64_t height, width, channels;
    stk_torch_blend blend;
} task;

static void scale_levels(const task *t, float pivot)
{
    stk_byte_table table;

    t->kernels->scale_levels(&table, pivot, t->blend);
    stk_lookup(t->to, t->from, t->height * t->width * t->channels, &table);
}

static float mean_grey(const task *t)
{
    const int64_t pixels = t->height * t->width;
    const int64_t sum =
        t->channels == 3 ? t->kernels->sum_greys(t->from, pixels, t->blend.is_v2)
                         : stk_enhance_kernels_for(stk_simd_level())->sum_greys(t->from, pixels, 1);

    return (float)sum / (float)pixels;
}

/* The outermost pixels are their own blur, with which the first interface still blends them. */
static void sharpen(const task *t)
{
    const int64_t row = t->width * t->channels;
    stk_byte_table border;

    for (int level = 0; level <= UINT8_MAX; level++) {
        const float blended = (float)level * t->blend.own + (float)level * t->blend.baseline;
        border.at[level] = (uint8_t)(t->blend.is_v2 ? (float)level : STK_CLAMP(blended, 0, 255));
    }
    stk_lookup(t->to, t->from, t->height * row, &border);
    for (int64_t at = row + t->channels; at < (t->height - 1) * row; at += row)
        t->kernels->sharpen(t->to + at, t->from + at, row - 2 * t->channels, row, t->channels,
                            t->blend);
}

static void stretch(stk_byte_table *table, int low, int high, bool is_v2)
{
    const float span = (float)(high - low);

    for (int level = 0; level <= UINT8_MAX; level++) {
        const float above = (float)(level - low);
        const float stretched = span == 0 ? (float)level
                                : is_v2   ? above / (span * (1.0f / 255))
                                          : above * (1 / span * 255);

        table->at[level] = (uint8_t)STK_CLAMP(stretched, 0, 255);
    }
}

static void auto_contrast(const task *t)
{
    const int64_t pixels = t->height * t->width;
    stk_byte_table tables[3];
    uint8_t low[3], high[3];

    stk_enhance_kernels_for(stk_simd_level())->find_range(low, high, t->from, pixels, t->channels);
    for (int64_t channel = 0; channel < t->channels; channel++)
        stretch(&tables[channel], low[channel], high[channel], t->blend.is_v2);
    stk_lookup_channels(t->to, t->from, pixels, t->channels, tables);
}

static void adjust(const task *t, int64_t kind)
{
    const int64_t pixels = t->height * t->width;

    if (kind == BRIGHTNESS || kind == CONTRAST)
        scale_levels(t, kind == CONTRAST ? mean_grey(t) : 0);
    else if (kind == AUTO_CONTRAST)
        auto_contrast(t);
    else if (kind == SHARPNESS && t->height > 2 && t->width > 2)
        sharpen(t);
    else if (kind == SATURATION && t->channels == 3)
        t->kernels->saturate(t->to, t->from, pixels, t->blend);
    else if (kind == HUE && t->channels == 3)
        t->kernels->shift_hue(t->to, t->from, pixels, t->blend.own, t->blend.is_v2);
    else
        memcpy(t->to, t->from, (size_t)(pixels * t->channels));
}

static stk_status run(stk_workspace *ws)
{
    const adjust_args *args = stk_args(ws);
    const stk_tensor *in = stk_input(ws, 0);

    if (stk_tensor_volume(args->amount) != 1)
        return stk_fail(STK_ERROR_ARGUMENT, "'amount' must be one number, not %s",
                        stk_describe(args->amount).text);
    const double amount = stk_number_at(args->amount, 0);
    if (!(fabs(amount) <= (args->kind == HUE ? 0.5 : 1e6)))
        return stk_fail(STK_ERROR_ARGUMENT, "'amount' is out of range: %g", amount);
    if (stk_tensor_volume(in) > 0)
        adjust(&(task){.kernels = stk_torch_color_kernels_for(stk_simd_level()),
                       .to = stk_output(ws, 0)->data,
                       .from = in->data,
                       .height = in->shape[0],
                       .width = in->shape[1],
                       .channels = in->shape[2],
                       .blend = {(float)amount, (float)(1 - amount), args->is_v2}},
               args->kind);
    return STK_OK;
}

const stk_op stk_op_adjust_as_torch = {
    .size = sizeof(stk_op),
    .name = "adjust_as_torch",
    .doc = "Adjusts the colours of an image, with the very pixels that torchvision gives for a "
           "uint8 tensor.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(adjust_args),
    .traits = STK_OP_HIDDEN,
    .infer = stk_describe_still_picture,
    .setup = stk_describe_still_picture,
    .run = run,
};
