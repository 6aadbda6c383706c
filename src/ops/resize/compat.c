#include "ops/resize/compat.h"

#include "base/arith.h"
#include "ops/common/describe.h"
#include "ops/resize/compat_gpu.h"
#include "tensor/tensor.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Pillow and PyTorch hold extents in floats, which count no further. */
enum { MAX_EXTENT = 1 << 24 };

/* The layout is HWC or FHWC. */
static int height_axis(const stk_tensor *tensor)
{
    return tensor->ndim == 4;
}

stk_status stk_compat_check(stk_workspace *ws, const stk_resampling_args *args)
{
    const stk_tensor *in = stk_input(ws, 0), *out = stk_output(ws, 0);

    if (stk_given(ws, &args->min_filter) || stk_given(ws, &args->mag_filter))
        return stk_fail(STK_ERROR_ARGUMENT,
                        "'compat' takes 'interp_type', not 'min_filter' or 'mag_filter'");
    if (args->interp_type == STK_GAUSSIAN)
        return stk_fail(STK_ERROR_ARGUMENT, "'compat' has no Gaussian filter");
    if (!stk_may_hold(out, STK_UINT8) ||
        (stk_rank_and_layout_are_known(out) && strcmp(out->layout, "HWC") != 0 &&
         strcmp(out->layout, "FHWC") != 0))
        return stk_fail(STK_ERROR_DATA,
                        "with 'compat', the input and the result must be uint8 HWC or FHWC; got %s",
                        stk_describe(out->type == in->type ? in : out).text);
    return STK_OK;
}

static stk_status check_sizing(const stk_workspace *ws, const stk_sizing_args *args)
{
    const bool limit_fits = stk_given(ws, &args->resize_shorter) && args->max_size.count == 1;

    if (stk_given(ws, &args->resize_x) || stk_given(ws, &args->resize_y) ||
        stk_given(ws, &args->resize_z) || stk_given(ws, &args->mode) ||
        stk_given(ws, &args->roi_start) || stk_given(ws, &args->subpixel_scale) ||
        (args->max_size.count > 0 && !limit_fits) || args->size.count > 2)
        return stk_fail(STK_ERROR_ARGUMENT,
                        "with 'compat', give the size only as 'size' (one or two numbers), "
                        "'resize_longer', or 'resize_shorter' and perhaps one 'max_size'");
    return STK_OK;
}

static void keep_aspect_ratio(const stk_sizing_args *args, const int64_t *in, double size[2])
{
    const int short_axis = in[1] <= in[0], long_axis = !short_axis;
    const double limit = args->max_size.count ? floorf(args->max_size.at[0]) : 0;
    const double in_short = (double)in[short_axis], in_long = (double)in[long_axis];
    double shorter = floorf(args->resize_shorter), longer = floorf(args->resize_longer);

    if (longer != 0)
        shorter = floor(longer * in_short / in_long);
    else
        longer = floor(shorter * in_long / in_short);
    if (limit > 0 && longer > limit) {
        shorter = floor(limit * shorter / longer);
        longer = limit;
    }
    size[short_axis] = shorter;
    size[long_axis] = longer;
}

static stk_status check_extents(const char *what, double height, double width)
{
    if (height >= 1 && width >= 1 && height <= MAX_EXTENT && width <= MAX_EXTENT)
        return STK_OK;
    return stk_fail(STK_ERROR_DATA,
                    "with 'compat', the %s height and width must be from 1 to %d; got %g and %g",
                    what, MAX_EXTENT, height, width);
}

stk_status stk_compat_size(stk_workspace *ws, const stk_sizing_args *args, bool is_inferring)
{
    stk_tensor *out = stk_output(ws, 0);
    const int y = height_axis(out);
    const int64_t *in = stk_input(ws, 0)->shape + y;
    double size[2];

    STK_TRY(check_sizing(ws, args));
    if (is_inferring && (args->size.count == 0 || stk_varies(ws, &args->size)))
        return STK_OK;
    if (args->size.count > 0) {
        size[0] = args->size.at[0];
        size[1] = args->size.at[args->size.count - 1];
    } else {
        STK_TRY(check_extents("input's", (double)in[0], (double)in[1]));
        keep_aspect_ratio(args, in, size);
    }
    STK_TRY(check_extents("result's", size[0], size[1]));
    for (int i = 0; i < 2 && out->ndim == y + 3; i++)
        out->shape[y + i] = (int64_t)size[i];
    return STK_OK;
}

static bool goes_down_first(stk_compat compat, const stk_pillow_axis *y, const stk_pillow_axis *x)
{
    const int64_t lost_rows = y->in_extent - y->out_extent;

    if (lost_rows <= 0 || compat == STK_AS_TORCH)
        return false;
    if (compat == STK_AS_PILLOW_12)
        return y->in_extent > 100 * x->in_extent;
    return lost_rows > 2 * (x->in_extent - x->out_extent);
}

stk_status stk_compat_setup(stk_workspace *ws, const stk_resampling_args *args, stk_compat compat,
                            const stk_region *window)
{
    const int y = height_axis(stk_output(ws, 0));
    const int64_t *size = stk_output(ws, 0)->shape + y, *in_size = window->shape + y;
    stk_compat_job *job = stk_job(ws);

    STK_TRY(check_extents("input's", (double)in_size[0], (double)in_size[1]));
    STK_TRY(check_extents("result's", (double)size[0], (double)size[1]));
    for (int i = 0; i < 2; i++) {
        job->corner[i] = window->origin[y + i];
        job->axes[i] = (stk_pillow_axis){
            .in_extent = in_size[i],
            .out_extent = size[i],
            .filter = args->interp_type == STK_TRIANGULAR ? STK_LINEAR : args->interp_type,
            .antialias = args->antialias,
            .as_torch = compat == STK_AS_TORCH,
        };
    }
    job->height_axis = y;
    job->down_first = goes_down_first(compat, &job->axes[0], &job->axes[1]);
    return STK_OK;
}

static stk_pixel_span source_along(const stk_compat_job *job, int axis, stk_pixel_span wanted)
{
    const stk_pixel_span source = stk_pillow_source(&job->axes[axis], wanted);

    return (stk_pixel_span){job->corner[axis] + source.first, source.count};
}

void stk_compat_input_region(stk_workspace *ws, const stk_region *wanted, stk_region *needed)
{
    const stk_compat_job *job = stk_job(ws);

    for (int i = 0, axis = job->height_axis; i < 2; i++, axis++) {
        if (wanted->shape[axis] == 0)
            continue;
        const stk_pixel_span source =
            source_along(job, i, (stk_pixel_span){wanted->origin[axis], wanted->shape[axis]});
        needed->origin[axis] = source.first;
        needed->shape[axis] = source.count;
    }
}

/* Of the first frame. */
static stk_byte_rows rows_of(const stk_tensor *image)
{
    const int y = height_axis(image);

    return (stk_byte_rows){image->data, image->strides[y], image->shape[y],
                           image->shape[y + 1] * image->shape[y + 2]};
}

static stk_status resize_frames(stk_workspace *ws, const stk_pillow_task *first,
                                stk_compat_frames frames)
{
    void *scratch = stk_scratch(ws, stk_pillow_resize_scratch_size(first));

    if (!scratch)
        return STK_ERROR_MEMORY;
    for (int64_t frame = 0; frame < frames.count; frame++) {
        stk_pillow_task task = *first;

        task.in.data += frame * frames.in_stride;
        task.out.data += frame * frames.out_stride;
        stk_pillow_resize(&task, scratch, stk_simd_level());
    }
    return STK_OK;
}

stk_status stk_compat_run(stk_workspace *ws)
{
    const stk_compat_job *job = stk_job(ws);
    const stk_tensor *out = stk_output(ws, 0);
    const int y = job->height_axis;
    stk_tensor in = *stk_input(ws, 0);
    stk_pixel_span wanted[2];

    if (stk_tensor_volume(out) == 0)
        return STK_OK;
    for (int i = 0; i < 2; i++) {
        wanted[i] = (stk_pixel_span){stk_output_origin(ws)[y + i], out->shape[y + i]};
        const stk_pixel_span source = source_along(job, i, wanted[i]);
        stk_tensor_narrow(&in, y + i, source.first - stk_input_origin(ws)[y + i], source.count);
    }
    STK_TRY(stk_resampling_need_dense_rows(ws, &in, y + 1));

    const stk_pillow_task task = {
        .y = job->axes[0],
        .x = job->axes[1],
        .rows = wanted[0],
        .columns = wanted[1],
        .channels = out->shape[y + 2],
        .in = rows_of(&in),
        .out = rows_of(out),
        .down_first = job->down_first,
    };
    const stk_compat_frames frames = {y ? out->shape[0] : 1, in.strides[0], out->strides[0]};
    return stk_on_gpu(ws) ? stk_compat_enqueue(ws, &task, frames)
                          : resize_frames(ws, &task, frames);
}
