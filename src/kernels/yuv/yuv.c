#include "kernels/yuv/pixel.h"

#include <math.h>

void stk_round_yuv_matrix(stk_yuv_matrix *matrix)
{
    for (int c = 0; c < 3; c++) {
        for (int i = 0; i < 3; i++)
            matrix->fixed[c][i] = (int16_t)lrintf(matrix->real[c][i] * (1 << STK_YUV_WEIGHT_BITS));
        matrix->fixed[c][3] =
            (int16_t)lrintf((matrix->real[c][3] + 0.5F) * (1 << STK_YUV_SUM_BITS));
    }
}

typedef struct {
    void *to; /* has the pixel of column `left` */
    const uint8_t *rows[3];
    int64_t left;
    int shift_x, channels;
    stk_yuv_matrix matrix;
    float white;
} row_job;

/* As a copy, the job is safe from the stores and can stay in registers. */
STK_SPECIALIZED void convert_as(row_job job, int64_t begin, int64_t end, stk_type type,
                                bool is_deep)
{
    for (int64_t x = begin; x < end; x++) {
        const int32_t samples[3] = {yuv_sample(job.rows[0], x, is_deep),
                                    yuv_sample(job.rows[1], x >> job.shift_x, is_deep),
                                    yuv_sample(job.rows[2], x >> job.shift_x, is_deep)};
        for (int c = 0; c < job.channels; c++)
            store_yuv_channel(job.to, (x - job.left) * job.channels + c, type, &job.matrix, c,
                              samples, is_deep, job.white);
    }
}

STK_SPECIALIZED void convert_from(const row_job *job, int64_t end, stk_type type, bool is_deep)
{
    if (type == STK_UINT8)
        convert_as(*job, job->left, end, STK_UINT8, is_deep);
    else if (type == STK_UINT16)
        convert_as(*job, job->left, end, STK_UINT16, is_deep);
    else
        convert_as(*job, job->left, end, STK_FLOAT32, is_deep);
}

/* A pixel at either end may lack the partner with which it shares its chroma. */
static void convert_by_vectors(const row_job *job, int64_t end, stk_yuv_row_kernel *kernel)
{
    const int64_t first = job->left + job->left % 2, last = end - end % 2;
    const uint8_t *const rows[3] = {job->rows[0] + first, job->rows[1] + (first >> job->shift_x),
                                    job->rows[2] + (first >> job->shift_x)};

    convert_as(*job, job->left, first, STK_UINT8, false);
    kernel((uint8_t *)job->to + 3 * (first - job->left), rows, last - first, job->shift_x,
           &job->matrix);
    convert_as(*job, last, end, STK_UINT8, false);
}

void stk_convert_yuv(const stk_tensor *out, const stk_yuv_image *in, int64_t top, int64_t left,
                     const stk_yuv_matrix *matrix, float white, stk_simd level)
{
    const stk_yuv_format format = in->format;
    const int64_t end = left + out->shape[1];
    row_job job = {.left = left,
                   .shift_x = format.shift_x,
                   .channels = (int)out->shape[2],
                   .matrix = *matrix,
                   .white = white};
    stk_yuv_row_kernel *kernel = STK_BY_SIMD(level, stk_convert_yuv_row_avx2,
                                             stk_convert_yuv_row_neon, (stk_yuv_row_kernel *)NULL);
    const bool has_vectors = kernel && out->type == STK_UINT8 && !format.is_deep &&
                             job.channels == 3 && format.shift_x <= 1 &&
                             out->shape[1] >= STK_YUV_VECTOR + 2;

    for (int64_t y = 0; y < out->shape[0]; y++) {
        job.to = (char *)out->data + y * out->strides[0];
        for (int i = 0; i < 3; i++)
            job.rows[i] = in->planes[i] + ((top + y) >> (i ? format.shift_y : 0)) * in->strides[i];
        if (has_vectors)
            convert_by_vectors(&job, end, kernel);
        else if (format.is_deep)
            convert_from(&job, end, out->type, true);
        else
            convert_from(&job, end, out->type, false);
    }
}
