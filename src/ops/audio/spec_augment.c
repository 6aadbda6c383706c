#include "base/arith.h"
#include "kernels/convert/convert.h"
#include "ops/common/describe.h"
#include "ops/common/fill.h"
#include "ops/common/on_device.h"
#include "ops/common/scratch.h"
#include "ops/reductions/gpu_totals.h"
#include "ops/reductions/totals.h"

#include <float.h>
#include <math.h>

typedef struct {
    int64_t num_freq_masks, max_freq_width, num_time_masks, max_time_width, length;
    float max_time_fraction, time_masks_per_frame, fill_value;
    bool fill_with_mean;
    enum { FREQUENCY_MAJOR, TIME_MAJOR } layout;
} augment_args;

enum { MAX_MASKS = 1000, ADAPTIVE_MASK_LIMIT = 20 };

#define COUNT .max = MAX_MASKS, .per_sample = true
#define EXTENT .max = INT32_MAX, .per_sample = true
#define FRACTION .optional = true, .max = 1, .per_sample = true

static const stk_param params[] = {
    STK_PARAM(INT, augment_args, num_freq_masks, .value = 2, COUNT,
              .doc = "The number of frequency masks."),
    STK_PARAM(INT, augment_args, max_freq_width, .value = 27, EXTENT,
              .doc = "The greatest width of a frequency mask, in bins: the paper's F."),
    STK_PARAM(INT, augment_args, num_time_masks, .value = 2, COUNT,
              .doc = "The number of time masks."),
    STK_PARAM(INT, augment_args, max_time_width, .value = 100, EXTENT,
              .doc = "The greatest width of a time mask, in frames: the paper's T."),
    STK_PARAM(FLOAT, augment_args, max_time_fraction, FRACTION,
              .doc = "The greatest width of a time mask, as a fraction of the length: the paper's "
                     "p. With this, `max_time_width` applies only if it is given."),
    STK_PARAM(FLOAT, augment_args, time_masks_per_frame, FRACTION,
              .doc = "Makes the number of time masks this fraction of the length, rounded down. "
                     "It is at most `num_time_masks` if that is given, and otherwise at most 20."),
    STK_PARAM(FLOAT, augment_args, fill_value, .min = -FLT_MAX, .max = FLT_MAX, .per_sample = true,
              .doc = "What the masks are filled with."),
    STK_PARAM(BOOL, augment_args, fill_with_mean,
              .doc = "Instead of `fill_value`: fills them with the sample's mean."),
    STK_PARAM(INT, augment_args, length, .optional = true, EXTENT,
              .doc = "The number of frames before any padding. Later frames are not masked, and "
                     "count in neither the length nor the mean. It may exceed the input's."),
    STK_PARAM(CHOICE, augment_args, layout, .text = "ft", .choices = STK_WORDS("ft", "tf"),
              .doc = "The last two axes of an input with no layout, as `mel_filter_bank` and "
                     "`to_decibels` give it. Pass what `spectrogram` got."),
    {0},
};

typedef struct {
    int axis;
    int64_t count, max_width;
} mask_set;

static stk_status find_axes(const augment_args *args, const stk_tensor *in, int *freq, int *time)
{
    const bool is_time_major = args->layout == TIME_MAJOR;

    *freq = in->layout[0] ? stk_tensor_axis(in, 'f') : in->ndim - 2 + is_time_major;
    *time = in->layout[0] ? stk_tensor_axis(in, 't') : in->ndim - 1 - is_time_major;
    if (*freq >= 0 && *time >= 0)
        return STK_OK;
    return stk_fail(STK_ERROR_DATA,
                    "the input needs the axes 'f' and 't', or two axes and no layout; got %s",
                    stk_describe(in).text);
}

static stk_status describe(stk_workspace *ws)
{
    const augment_args *args = stk_args(ws);
    const stk_tensor *in = stk_output_like(ws, 0, stk_input(ws, 0));
    int freq = 0, time = 0;

    if (args->fill_with_mean && stk_given(ws, &args->fill_value))
        return stk_fail(STK_ERROR_ARGUMENT,
                        "'fill_with_mean' cannot be combined with 'fill_value'");
    if (in->type != STK_NO_TYPE && !stk_type_is_float(in->type))
        return stk_fail(STK_ERROR_DATA, "the input must hold floats, not %s",
                        stk_type_name(in->type));
    return stk_rank_and_layout_are_known(in) ? find_axes(args, in, &freq, &time) : STK_OK;
}

/* Rounds down, but 0.04 of 100 is 4 although the float is a little less than 0.04. */
static int64_t fraction_of(float fraction, int64_t length)
{
    return (int64_t)(fraction * (1 + (double)FLT_EPSILON) * (double)length);
}

static mask_set time_masks(const stk_workspace *ws, int axis, int64_t length)
{
    const augment_args *args = stk_args(ws);
    mask_set masks = {axis, args->num_time_masks, args->max_time_width};

    if (stk_given(ws, &args->time_masks_per_frame)) {
        const int64_t limit =
            stk_given(ws, &args->num_time_masks) ? masks.count : ADAPTIVE_MASK_LIMIT;

        masks.count = STK_MIN(fraction_of(args->time_masks_per_frame, length), limit);
    }
    if (stk_given(ws, &args->max_time_fraction)) {
        const int64_t limit = stk_given(ws, &args->max_time_width) ? masks.max_width : length;

        masks.max_width = STK_MIN(fraction_of(args->max_time_fraction, length), limit);
    }
    return masks;
}

static stk_status mean_on_cpu(stk_workspace *ws, const stk_tensor *in, const stk_grouping *all,
                              void *mean)
{
    const void *elements = NULL;
    stk_fold fold;

    STK_TRY(stk_begin_totals(ws, STK_FOLD_SUM, in->type, 1, &fold));
    STK_TRY(stk_elements_as(ws, in, fold.type, &elements));
    stk_fold_in(&fold, all, elements);
    *(double *)fold.totals /= (double)all->group_size;
    stk_convert(mean, in->type, fold.totals, STK_FLOAT64, 1);
    return STK_OK;
}

static stk_status mean_on_gpu(stk_workspace *ws, const stk_tensor *in, const stk_grouping *all,
                              void *mean)
{
    const stk_finish_job result = {
        .out = stk_address_of(mean), .type = in->type, .divisor = (double)all->group_size};
    stk_gpu_fold fold =
        stk_begin_gpu_fold(ws, STK_FOLD_SUM, in->type, 1, stk_count_fold_parts(all));

    STK_TRY(stk_gpu_fold_in(ws, &fold, all, stk_address_of(in->data)));
    return stk_finish_gpu_fold(ws, &fold, result);
}

/* Makes `view` repeat its own mean. */
static stk_status replace_with_mean(stk_workspace *ws, stk_tensor *view)
{
    stk_tensor mean = {.type = view->type};

    STK_TRY(stk_move_to_scratch(ws, &mean));
    STK_TRY(stk_require_dense(ws, view));
    stk_barrier(ws);
    const stk_grouping all = stk_group_along(view, (1U << view->ndim) - 1);
    STK_TRY((stk_on_gpu(ws) ? mean_on_gpu : mean_on_cpu)(ws, view, &all, mean.data));
    view->data = mean.data;
    memset(view->strides, 0, sizeof view->strides);
    return STK_OK;
}

/* As in the paper, a width is in [0, max_width] and a start in [0, extent - width). */
static void draw_masks(stk_random *random, mask_set masks, bool *masked, int64_t extent)
{
    memset(masked, false, (size_t)extent);
    for (int64_t i = 0; i < masks.count; i++) {
        const uint64_t width =
            stk_random_below(random, (uint64_t)STK_MIN(masks.max_width, extent) + 1);
        const uint64_t starts = STK_MAX((uint64_t)extent - width, 1);

        memset(masked + stk_random_below(random, starts), true, width);
    }
}

/* Masks that overlap are filled as one, since jobs on the GPU may not write the same element. */
static stk_status apply_masks(stk_workspace *ws, stk_random *random, mask_set masks,
                              const stk_tensor *out, const stk_tensor *filler)
{
    const int64_t extent = out->shape[masks.axis];
    bool *masked = stk_scratch(ws, (size_t)extent);

    if (!masked)
        return STK_ERROR_MEMORY;
    draw_masks(random, masks, masked, extent);
    stk_barrier(ws);
    for (int64_t start = 0, end = 0; start < extent; start = end) {
        while (end < extent && masked[end] == masked[start])
            end++;
        if (!masked[start])
            continue;
        stk_tensor band = *out, fill = *filler;
        stk_tensor_narrow(&band, masks.axis, start, end - start);
        fill.shape[masks.axis] = end - start;
        STK_TRY(stk_copy(ws, &band, &fill));
    }
    return STK_OK;
}

static stk_status run(stk_workspace *ws)
{
    const augment_args *args = stk_args(ws);
    stk_tensor out = *stk_output(ws, 0), filler = *stk_input(ws, 0);
    stk_random random = stk_sample_random(ws);
    int freq = 0, time = 0;

    STK_TRY(find_axes(args, &out, &freq, &time));
    STK_TRY(stk_copy(ws, &out, stk_input(ws, 0)));
    if (stk_given(ws, &args->length))
        out.shape[time] = filler.shape[time] = STK_MIN(args->length, out.shape[time]);
    if (stk_tensor_volume(&out) == 0)
        return STK_OK;
    if (args->fill_with_mean)
        STK_TRY(replace_with_mean(ws, &filler));
    else
        STK_TRY(stk_make_filler_from_values(ws, &filler, (stk_floats){&args->fill_value, 1}, -1));

    const mask_set freq_masks = {freq, args->num_freq_masks, args->max_freq_width};
    STK_TRY(apply_masks(ws, &random, freq_masks, &out, &filler));
    return apply_masks(ws, &random, time_masks(ws, time, out.shape[time]), &out, &filler);
}

const stk_op stk_op_spec_augment = {
    .size = sizeof(stk_op),
    .name = "spec_augment",
    .doc = "Masks random bands of frequencies and of frames in a spectrogram, as SpecAugment does "
           "(Park et al. 2019). Widths and places are uniform, and masks may overlap. The axes are "
           "those named f and t, or with no layout the last two; all others share the masks. The "
           "defaults are the paper's LD policy, without time warping.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(augment_args),
    .traits = STK_OP_RANDOM | STK_OP_STRIDED,
    .infer = describe,
    .setup = describe,
    .run = run,
    .launch = run,
};
