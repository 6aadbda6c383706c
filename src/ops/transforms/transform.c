#include "ops/transforms/transform.h"

#include "base/arith.h"
#include "ops/common/image_layout.h"
#include "tensor/tensor.h"

#include <math.h>

stk_status stk_transform_set_ndim(stk_affine *map, const stk_numbers *numbers)
{
    if (numbers->count < 1 || numbers->count > STK_MAX_COORDINATES)
        return stk_fail(STK_ERROR_ARGUMENT, "'%s' must have 1 to %d values, not %d", numbers->name,
                        STK_MAX_COORDINATES, numbers->count);
    map->ndim = numbers->count;
    return STK_OK;
}

stk_status stk_transform_center(stk_affine *map, stk_frames *frames, const stk_tensor *center)
{
    stk_numbers point;

    if (!center)
        return STK_OK;
    STK_TRY(stk_read_frame_exactly(frames, "center", center, map->ndim, &point));
    stk_affine_anchor(map, point.at, point.at);
    return STK_OK;
}

static stk_status read_input(const stk_tensor *in, stk_frames *frames, stk_affine *map)
{
    const int first = stk_is_sequence(in);
    const int64_t rows = in->ndim == first + 2 ? in->shape[first] : 0;
    stk_numbers numbers;

    if (rows < 1 || rows > STK_MAX_COORDINATES || in->shape[first + 1] != rows + 1)
        return stk_fail(STK_ERROR_DATA,
                        "an input must be a matrix of n rows and n + 1 columns, with n from 1 to "
                        "%d; got %s",
                        STK_MAX_COORDINATES, stk_describe(in).text);
    STK_TRY(stk_read_frame(frames, "input", in, &numbers));
    *map = stk_affine_from_rows((int)rows, numbers.at);
    return STK_OK;
}

static stk_status append(const stk_workspace *ws, stk_affine *map, const stk_affine *next)
{
    const bool reverse_order = *(const bool *)stk_args(ws);

    if (map->ndim == 0)
        *map = *next;
    else if (map->ndim == next->ndim)
        *map = reverse_order ? stk_affine_then(next, map) : stk_affine_then(map, next);
    else
        return stk_fail(STK_ERROR_DATA, "cannot combine transforms of %d and %d dimensions",
                        map->ndim, next->ndim);
    return STK_OK;
}

static stk_status make_frame(const stk_workspace *ws, stk_transform_job *job, stk_affine *map)
{
    stk_affine next = {0};

    map->ndim = 0;
    for (int i = 0; i < stk_input_count(ws); i++) {
        STK_TRY(read_input(stk_input(ws, i), &job->frames, &next));
        STK_TRY(append(ws, map, &next));
    }
    if (!job->make)
        return STK_OK;
    next = stk_affine_identity(map->ndim);
    STK_TRY(job->make(stk_args(ws), &job->frames, &next));
    return append(ws, map, &next);
}

static stk_status describe(stk_workspace *ws, stk_transform_job *job)
{
    stk_affine map;

    STK_TRY(make_frame(ws, job, &map));
    const int64_t shape[] = {job->frames.count, map.ndim, map.ndim + 1};
    if (job->frames.count)
        stk_tensor_set_layout(stk_shape_output(ws, 0, STK_FLOAT32, 3, shape), "F**");
    else
        stk_shape_output(ws, 0, STK_FLOAT32, 2, shape + 1);
    return STK_OK;
}

stk_status stk_transform_infer(stk_workspace *ws, const stk_param *params,
                               stk_transform_maker *make)
{
    bool constant;

    STK_TRY(stk_check_frame_constants(ws, params, &constant));
    if (constant && stk_input_count(ws) == 0)
        return describe(ws, &(stk_transform_job){.make = make});
    stk_output(ws, 0)->type = STK_FLOAT32;
    return STK_OK;
}

stk_status stk_transform_setup(stk_workspace *ws, stk_transform_maker *make)
{
    stk_transform_job *job = stk_job(ws);

    *job = (stk_transform_job){.make = make};
    return describe(ws, job);
}

stk_status stk_transform_run(stk_workspace *ws)
{
    stk_transform_job job = *(const stk_transform_job *)stk_job(ws);
    float *out = stk_output(ws, 0)->data;
    stk_affine map;

    for (; job.frames.index < STK_MAX(job.frames.count, 1); job.frames.index++) {
        STK_TRY(make_frame(ws, &job, &map));
        for (int i = 0; i < map.ndim; i++) {
            for (int j = 0; j <= map.ndim; j++, out++) {
                *out = (float)(j < map.ndim ? map.matrix[i][j] : map.offset[i]);
                if (!isfinite(*out))
                    return stk_fail(STK_ERROR_ARGUMENT, "the transform is too large for float32");
            }
        }
    }
    return STK_OK;
}
