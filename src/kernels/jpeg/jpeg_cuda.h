/* Decoding a window of a JPEG file on the GPU. In the first kernel, each thread takes a run of MCUs
 * from bits to samples, so coefficients never reach device memory. The second makes the pixels. */
#ifndef STK_KERNELS_JPEG_JPEG_CUDA_H
#define STK_KERNELS_JPEG_JPEG_CUDA_H

#include <stoker/kernel.h>

enum {
    STK_JPEG_RUNS_PER_BLOCK = 64,
    STK_JPEG_PIXELS_PER_BLOCK = 1024,
    STK_JPEG_MOST_TABLES = 6,
    STK_JPEG_LONGEST_CODE = 16,
};

typedef struct stk_huffman_spec {
    uint8_t counts[STK_JPEG_LONGEST_CODE], symbols[256];
} stk_huffman_spec;

/* A packet is this, then its runs row by row, and then their compressed data in whole words. */
typedef struct stk_jpeg_packet_head {
    int32_t from_rgb[3][4];     /* see stk_apply_fixed_row() */
    uint16_t quantizers[3][64]; /* in zigzag order */
    stk_huffman_spec tables[STK_JPEG_MOST_TABLES];
} stk_jpeg_packet_head;

typedef struct stk_jpeg_run {
    uint32_t byte; /* of the packet's data; it may be wrong, as may the rest */
    uint16_t bit;
    int16_t dc[3];
} stk_jpeg_run;

/* The signed samples of a rectangle of MCUs: a plane of luma, and maybe two of chroma. */
typedef struct stk_jpeg_planes {
    stk_address samples;
    int32_t count;
    int32_t rows, columns; /* of MCUs */
    int32_t luma_across, luma_down;
} stk_jpeg_planes;

typedef struct stk_jpeg_runs_job {
    stk_address packet;
    stk_jpeg_planes planes;
    int32_t top, left; /* the planes' first MCU, in the image */
    int32_t mcu_columns, mcu_blocks, restart_interval;
    int32_t first_run, runs_per_row, run_length; /* of those that meet the planes */
    uint32_t word_count;                         /* at least 1 */
    uint8_t table_count, dc_tables[3], ac_tables[3];
} stk_jpeg_runs_job;

typedef struct stk_jpeg_paint_job {
    stk_address packet, pixels;
    stk_jpeg_planes planes;
    int32_t top, left, height, width; /* the window, in the planes' pixels */
    int32_t last_chroma_row, last_chroma_column;
    int32_t channels;
    bool converts; /* by `from_rgb` */
} stk_jpeg_paint_job;

STK_DEVICE int stk_jpeg_plane_pitch(const stk_jpeg_planes *planes, int plane)
{
    return 8 * planes->columns * (plane == 0 ? planes->luma_across : 1);
}

/* With their count for `plane`, the size of them all. */
STK_DEVICE size_t stk_jpeg_plane_offset(const stk_jpeg_planes *planes, int plane)
{
    const int blocks = plane == 0 ? 0 : planes->luma_across * planes->luma_down + plane - 1;

    return (size_t)(planes->rows * planes->columns) * (size_t)(64 * blocks);
}

STK_DEVICE int stk_jpeg_run_count(const stk_jpeg_runs_job *job)
{
    return job->planes.rows * job->runs_per_row;
}

STK_DEVICE size_t stk_jpeg_data_offset(const stk_jpeg_runs_job *job)
{
    return sizeof(stk_jpeg_packet_head) + (size_t)stk_jpeg_run_count(job) * sizeof(stk_jpeg_run);
}

extern const stk_kernel stk_kernel_jpeg_runs, stk_kernel_jpeg_paint;

#endif
