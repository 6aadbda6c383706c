#include "ops/filters/apply.h"

#include "kernels/convolve/convolve_cuda.h"
#include "ops/common/on_device.h"

#include <stoker/gpu.h>

static stk_status upload(stk_workspace *ws, const void *weights, int64_t count,
                         stk_address *address)
{
    return stk_upload_for_job(ws, weights, (size_t)count * sizeof(stk_filter_cell), address);
}

static stk_status launch_dense(stk_workspace *ws, const stk_dense_filter *filter, void *to,
                               const void *from)
{
    const int64_t *size = filter->size;
    stk_dense_job job = stk_plan_dense_filter(filter);

    job.to = stk_address_of(to);
    job.from = stk_address_of(from);
    STK_TRY(upload(ws, filter->weights, size[0] * size[1] * size[2], &job.weights));
    return stk_enqueue(ws, job.tiling.across ? &stk_kernel_dense_tiles : &stk_kernel_dense_elements,
                       stk_filter_blocks(job.tiling, filter->out_shape, filter->data.channels),
                       &job);
}

stk_status stk_filter_plane_densely(stk_workspace *ws, const stk_planes *planes, int64_t plane,
                                    const stk_dense_filter *filter, stk_filter_scratch *scratch)
{
    void *to = stk_plane_data(planes, stk_output(ws, 0), plane);
    const void *from = stk_plane_data(planes, stk_input(ws, 0), plane);

    if (stk_on_gpu(ws))
        return launch_dense(ws, filter, to, from);
    STK_TRY(stk_reserve_filter_scratch(ws, scratch, stk_dense_filter_scratch(filter)));
    stk_apply_dense_filter(filter, to, from, scratch->memory, stk_simd_level());
    return STK_OK;
}

static stk_status run_plane(stk_workspace *ws, int64_t plane, const stk_separable_filter *filter,
                            stk_filter_scratch *scratch)
{
    const stk_planes *planes = stk_job(ws);

    STK_TRY(stk_reserve_filter_scratch(ws, scratch, stk_separable_filter_scratch(filter)));
    stk_apply_separable_filter(filter, stk_plane_data(planes, stk_output(ws, 0), plane),
                               stk_plane_data(planes, stk_input(ws, 0), plane), scratch->memory,
                               stk_simd_level());
    return STK_OK;
}

static stk_status plan_plane(stk_workspace *ws, int64_t plane, const stk_separable_filter *filter,
                             stk_filter_scratch *scratch, stk_separable_job *job)
{
    const stk_planes *planes = stk_job(ws);
    const int64_t weights = stk_count_filter_weights(filter);
    const int64_t sums = stk_tensor_volume(stk_input(ws, 0)) / planes->count * filter->term_count;

    *job = stk_plan_separable_filter(filter);
    job->to = stk_address_of(stk_plane_data(planes, stk_output(ws, 0), plane));
    job->from = stk_address_of(stk_plane_data(planes, stk_input(ws, 0), plane));
    for (int i = 0; !job->tiling.across && i < 2; i++)
        job->sums[i] = stk_device_scratch(ws, (size_t)sums * sizeof(stk_filter_cell));
    STK_TRY(stk_reserve_filter_scratch(ws, scratch, weights * (int64_t)sizeof(stk_filter_cell)));
    stk_pack_filter_weights(scratch->memory, filter);
    return upload(ws, scratch->memory, weights, &job->weights);
}

/* All planes share the barriers between the axes. Tiles are done in one go. */
static stk_status launch_planes(stk_workspace *ws, stk_separable_job *jobs, int64_t count)
{
    for (int axis = 0; axis < STK_FILTER_AXES; axis++) {
        for (stk_separable_job *job = jobs; job < jobs + count; job++) {
            const int64_t blocks =
                stk_filter_blocks(job->tiling, job->data.shape, job->data.channels);

            job->axis = axis;
            if (!job->tiling.across)
                STK_TRY(stk_enqueue(ws, &stk_kernel_separable_axis, blocks, job));
            else if (axis == 0)
                STK_TRY(stk_enqueue(ws, &stk_kernel_separable_tiles, blocks, job));
        }
        stk_barrier(ws);
    }
    return STK_OK;
}

stk_status stk_filter_planes_separably(stk_workspace *ws, stk_term_maker *make_terms)
{
    const stk_planes *planes = stk_job(ws);
    stk_separable_filter filter = {.data = planes->data};
    stk_filter_scratch weights = {0}, scratch = {0};
    stk_separable_job *jobs = NULL;

    if (stk_on_gpu(ws) && planes->count > 0) {
        jobs = stk_scratch(ws, (size_t)planes->count * sizeof *jobs);
        if (!jobs)
            return STK_ERROR_MEMORY;
    }
    for (int64_t plane = 0; plane < planes->count; plane++) {
        STK_TRY(make_terms(ws, stk_frame_of_plane(planes, plane), &weights, &filter));
        STK_TRY(jobs ? plan_plane(ws, plane, &filter, &scratch, &jobs[plane])
                     : run_plane(ws, plane, &filter, &scratch));
    }
    return jobs ? launch_planes(ws, jobs, planes->count) : STK_OK;
}
