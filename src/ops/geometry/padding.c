#include "ops/geometry/padding.h"

#include "base/arith.h"
#include "ops/common/describe.h"
#include "ops/common/image_layout.h"
#include "tensor/tensor.h"

#include <inttypes.h>
#include <stoker/gpu.h>

const stk_param stk_padding_params[] = {
    STK_PARAM(INTS, stk_padding_args, padding, .list = STK_LIST(0), .per_sample = true,
              .min = -STK_LONGEST_MARGIN, .max = STK_LONGEST_MARGIN, .min_count = 1, .max_count = 4,
              .doc = "The margins, in pixels: one for all sides, (left and right, top and bottom) "
                     "or (left, top, right, bottom). A negative one cuts, before the others are "
                     "added."),
    STK_PARAM(CHOICE, stk_padding_args, mode,
              .choices = STK_WORDS("constant", "edge", "reflect", "symmetric"), .text = "constant",
              .doc = "What the margins hold: `fill_values`, the edge (aa|abc), or a mirror image "
                     "without the edge (cb|abc) or with it (ba|abc)."),
    STK_PARAM(FLOATS, stk_padding_args, fill_values, .list = STK_LIST(0), .min_count = 1,
              .doc = "What constant margins hold: one value, or one for each channel."),
    {0},
};

static stk_bounds_args bounds_of(const stk_padding_args *args)
{
    return (stk_bounds_args){STK_BOUNDS_PAD, args->fill_values};
}

enum { LEFT, TOP, RIGHT, BOTTOM };

/* A list of one or two margins repeats. */
static int64_t margin_at(stk_ints margins, int edge)
{
    return margins.at[edge % margins.count];
}

stk_status stk_padding_begin(stk_workspace *ws, stk_padded_cut *job)
{
    const stk_padding_args *args = stk_args(ws);
    const stk_bounds_args bounds = bounds_of(args);
    const stk_ints margins = args->padding;
    stk_tensor image;

    if (margins.count == 3)
        return stk_fail(STK_ERROR_ARGUMENT, "'padding' needs 1, 2 or 4 numbers; got 3");
    STK_TRY(stk_as_image(stk_input(ws, 0), &image));
    stk_tensor *out = stk_output_like(ws, 0, &image);
    const bool has_axes = stk_rank_and_layout_are_known(&image);

    stk_window_whole(&image, &job->cut.window);
    job->cut.ndim = image.ndim;
    job->cut.reversed = 0;
    for (int axis = 0; axis < image.ndim; axis++)
        if (!has_axes || image.layout[axis] == 'H' || image.layout[axis] == 'W')
            out->shape[axis] = STK_UNKNOWN;
    for (int i = 0; i < 2; i++) {
        const int axis = has_axes ? stk_tensor_axis(&image, "HW"[i]) : -1;

        job->sides[i] = (stk_padded_side){
            .axis = axis,
            .extent = has_axes ? STK_MIN(image.shape[axis], STK_FARTHEST) : STK_UNKNOWN,
            .before = margin_at(margins, i == 0 ? TOP : LEFT),
            .after = margin_at(margins, i == 0 ? BOTTOM : RIGHT),
        };
    }
    return stk_bounds_check_fill(&bounds, out);
}

typedef struct {
    int64_t start, length;
} span;

/* What negative margins leave of the input. Its length may be negative. */
static span kept_part(const stk_padded_side *side)
{
    const int64_t start = STK_MAX(-side->before, 0);

    return (span){start, side->extent + STK_MIN(side->after, 0) - start};
}

stk_status stk_padding_choose(stk_workspace *ws, stk_padded_cut *job, const stk_padded_side *side,
                              int64_t start, int64_t length)
{
    const stk_padding_args *args = stk_args(ws);
    stk_tensor *out = stk_output(ws, 0);

    if (length < 0 || (length > 0 && args->mode != STK_PAD_CONSTANT && kept_part(side).length <= 0))
        return stk_fail(STK_ERROR_DATA,
                        "margins of %" PRId64 " and %" PRId64
                        " leave nothing of the input's %" PRId64 " pixels on axis %c",
                        side->before, side->after, side->extent, out->layout[side->axis]);
    job->cut.window.origin[side->axis] = start - side->before;
    job->cut.window.shape[side->axis] = out->shape[side->axis] = length;
    return STK_OK;
}

/* Whether a part of the result, along one side, has margins that are made of the input's pixels. */
static bool repeats_pixels(const stk_workspace *ws, const stk_padded_side *side, span part)
{
    const stk_padding_args *args = stk_args(ws);
    const stk_padded_cut *job = stk_job(ws);
    const span kept = kept_part(side);
    const int64_t start = job->cut.window.origin[side->axis] + part.start - kept.start;

    return args->mode != STK_PAD_CONSTANT && (start < 0 || start + part.length > kept.length);
}

void stk_padding_input_region(stk_workspace *ws, const stk_region *wanted, stk_region *needed)
{
    const stk_padded_cut *job = stk_job(ws);

    stk_cut_input_region(ws, wanted, needed);
    for (const stk_padded_side *side = job->sides; side < job->sides + 2; side++) {
        const int axis = side->axis;

        if (repeats_pixels(ws, side, (span){wanted->origin[axis], wanted->shape[axis]})) {
            needed->origin[axis] = kept_part(side).start;
            needed->shape[axis] = kept_part(side).length;
        }
    }
}

/* Pixels of the input at even steps: 1, -1, or 0 for one that is repeated. */
typedef struct {
    int64_t first, step, length;
} pixel_run;

/* The longest that starts at `place`, in or beyond `extent` pixels. */
static pixel_run run_at(const stk_padding_args *args, int64_t place, int64_t extent)
{
    if (place >= 0 && place < extent)
        return (pixel_run){place, 1, extent - place};
    if (args->mode == STK_PAD_EDGE || extent == 1)
        return place < 0 ? (pixel_run){0, 0, -place} : (pixel_run){extent - 1, 0, INT64_MAX};

    const int64_t with_edge = args->mode == STK_PAD_SYMMETRIC;
    const int64_t period = 2 * (extent - 1 + with_edge), phase = (place % period + period) % period;

    if (phase < extent)
        return (pixel_run){phase, 1, extent - phase};
    return (pixel_run){period - phase - with_edge, -1, period - phase};
}

/* Copies a block for each run along H with each along W. `done` sides are settled. */
static stk_status copy_runs(stk_workspace *ws, int done, const stk_tensor *to,
                            const stk_tensor *from)
{
    if (done == 2)
        return stk_copy(ws, to, from);

    const stk_padded_cut *job = stk_job(ws);
    const int axis = job->sides[done].axis;
    const span kept = kept_part(&job->sides[done]);
    const int64_t start = job->cut.window.origin[axis] + stk_output_origin(ws)[axis] - kept.start;
    const int64_t held = stk_input_origin(ws)[axis] - kept.start;

    for (int64_t at = 0, length = 0; at < to->shape[axis]; at += length) {
        const pixel_run next = run_at(stk_args(ws), start + at, kept.length);
        stk_tensor target = *to, source = *from;

        length = STK_MIN(next.length, to->shape[axis] - at);
        stk_tensor_narrow(&target, axis, at, length);
        stk_tensor_narrow(&source, axis, next.first - held, 1);
        source.shape[axis] = length;
        source.strides[axis] *= next.step;
        STK_TRY(copy_runs(ws, done + 1, &target, &source));
    }
    return STK_OK;
}

stk_status stk_padding_run(stk_workspace *ws)
{
    const stk_padded_cut *job = stk_job(ws);
    const stk_tensor *out = stk_output(ws, 0);
    const stk_bounds_args bounds = bounds_of(stk_args(ws));
    const int64_t *origin = stk_output_origin(ws);
    bool repeats = false;

    for (const stk_padded_side *side = job->sides; side < job->sides + 2; side++)
        repeats |= repeats_pixels(ws, side, (span){origin[side->axis], out->shape[side->axis]});
    if (!repeats)
        return stk_cut_run(ws, &bounds);
    STK_TRY(stk_allocate_output(ws, 0));
    return stk_tensor_volume(out) > 0 ? copy_runs(ws, 0, out, stk_input(ws, 0)) : STK_OK;
}
