#include "ops/audio/lines.h"

#include "base/alloc.h"
#include "base/limit.h"
#include "ops/audio/gpu_lines.h"
#include "ops/common/axes.h"
#include "ops/common/describe.h"
#include "ops/common/on_device.h"

stk_status stk_check_float_input(const stk_tensor *in)
{
    if (stk_may_hold(in, STK_FLOAT32))
        return STK_OK;
    return stk_fail(STK_ERROR_DATA, "the input must be float32, not %s", stk_type_name(in->type));
}

stk_status stk_find_transformed_axis(const stk_tensor *in, int64_t given, int *axis)
{
    const stk_axes_args args = {.axes = {&given, 1}};
    stk_axes axes = {.at = {STK_UNKNOWN}};

    if (in->ndim != STK_UNKNOWN)
        STK_TRY(stk_resolve_axes(&args, in->ndim, in->layout, &axes));
    *axis = axes.at[0];
    return STK_OK;
}

void stk_describe_transformed(stk_workspace *ws, int axis, int64_t extent)
{
    const stk_tensor *in = stk_input(ws, 0);
    stk_tensor *out = stk_shape_output(ws, 0, STK_FLOAT32, in->ndim, in->shape);

    if (axis == STK_UNKNOWN)
        stk_forget_extents(out);
    else
        out->shape[axis] = extent;
}

stk_status stk_open_tables(stk_workspace *ws, void **thread_state)
{
    (void)ws;
    *thread_state = stk_calloc(1, sizeof(stk_tables));
    return *thread_state ? STK_OK : STK_ERROR_MEMORY;
}

void stk_close_tables(void *thread_state)
{
    const stk_tables *tables = thread_state;

    if (tables)
        stk_free(tables->memory);
    stk_free(tables);
}

static stk_status make_tables(stk_tables *tables, stk_table_maker *make, const void *args,
                              int64_t length)
{
    stk_scratch_layout layout = {0};

    stk_free(tables->memory);
    *tables = (stk_tables){.transform.length = length};
    make(tables, args, &layout);
    STK_TRY(stk_check_limit(STK_LIMIT_SAMPLE_BYTES, layout.used));
    *tables = (stk_tables){.transform.length = length, .bytes = (size_t)layout.used};
    if (!(tables->memory = stk_aligned_alloc(tables->bytes)))
        return STK_ERROR_MEMORY;
    make(tables, args, &(stk_scratch_layout){tables->memory, 0});
    return STK_OK;
}

stk_status stk_find_transform(stk_workspace *ws, stk_table_maker *make, int64_t length,
                              stk_line_transform *transform)
{
    stk_tables *tables = stk_thread_state(ws);

    if (!tables->memory || tables->transform.length != length)
        STK_TRY(make_tables(tables, make, stk_args(ws), length));
    *transform = tables->transform;
    return stk_upload_for_job(ws, tables->memory, tables->bytes, &tables->uploaded);
}

stk_status stk_transform_scratch(stk_workspace *ws, const stk_line_transform *transform,
                                 void **scratch)
{
    const int64_t bytes = stk_spectral_kernels_for(stk_simd_level())->scratch_bytes(transform);

    *scratch = stk_scratch(ws, (size_t)bytes);
    return *scratch ? STK_OK : STK_ERROR_MEMORY;
}

static int64_t volume(const stk_tensor *tensor, int first_axis, int end_axis)
{
    int64_t product = 1;

    for (int axis = first_axis; axis < end_axis; axis++)
        product *= tensor->shape[axis];
    return product;
}

static stk_status transform_lines(stk_workspace *ws, const stk_line_transform *transform,
                                  stk_lines to, stk_lines from, int64_t count, void *scratch)
{
    if (stk_on_gpu(ws))
        return stk_launch_lines(ws, to, from, count);
    stk_spectral_kernels_for(stk_simd_level())
        ->transform_lines(transform, to, from, count, scratch);
    return STK_OK;
}

stk_status stk_transform_axis(stk_workspace *ws, stk_table_maker *make, int axis, int64_t length)
{
    const stk_tensor *in = stk_input(ws, 0), *out = stk_output(ws, 0);
    stk_line_transform transform;
    void *scratch = NULL;

    if (stk_tensor_volume(out) == 0)
        return STK_OK;
    STK_TRY(stk_find_transform(ws, make, length, &transform));
    if (!stk_on_gpu(ws))
        STK_TRY(stk_transform_scratch(ws, &transform, &scratch));
    const int64_t outer = volume(in, 0, axis), inner = volume(in, axis + 1, in->ndim);
    const int64_t in_step = in->shape[axis] * inner, out_step = out->shape[axis] * inner;
    float *from = in->data, *to = out->data;

    if (inner == 1)
        return transform_lines(ws, &transform, (stk_lines){to, out_step, 1},
                               (stk_lines){from, in_step, 1}, outer, scratch);
    for (int64_t i = 0; i < outer; i++)
        STK_TRY(transform_lines(ws, &transform, (stk_lines){to + i * out_step, 1, inner},
                                (stk_lines){from + i * in_step, 1, inner}, inner, scratch));
    return STK_OK;
}
