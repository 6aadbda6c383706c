/* The steps of spectral.h on the GPU, a kernel for each. They give the CPU's bits. */
#ifndef STK_KERNELS_SPECTRAL_SPECTRAL_CUDA_H
#define STK_KERNELS_SPECTRAL_SPECTRAL_CUDA_H

#include "kernels/spectral/frames.h"

enum {
    STK_SPECTRAL_THREADS = 256,
    STK_SHARED_POINTS = 4096,
    STK_BANK_POINTS = 16, /* as many as cover the banks of shared memory */
    STK_LINES_PER_THREAD = 4,
    STK_DECIBELS_PER_THREAD = 8,
};

typedef struct stk_device_lines {
    stk_address data;
    int64_t line_step, element_step;
} stk_device_lines;

/* As stk_fft. */
typedef struct stk_device_fft {
    int32_t points, span, pass_count;
    uint8_t radices[STK_MAX_FFT_PASSES];
    stk_address twiddles, order, splits, chirp, chirp_spectrum;
} stk_device_fft;

typedef struct stk_spectrum_job {
    stk_device_lines to;
    stk_address signal, window; /* the second may be 0 */
    stk_framing framing;
    int64_t element_step; /* within a frame */
    int32_t length;       /* of a frame */
    bool takes_root;
    stk_device_fft fft;
    int32_t frame_bits; /* a block has 1 << frame_bits frames at a time */
    /* Only for stk_kernel_long_spectra: */
    stk_address scratch;
    int64_t blocks, points_per_block;
} stk_spectrum_job;

typedef struct stk_matrix_job {
    stk_device_lines to, from;
    int64_t count, rows;
    int64_t threads_per_row; /* each has up to STK_LINES_PER_THREAD lines */
    stk_address bands, weights;
} stk_matrix_job;

typedef struct stk_decibel_job {
    stk_address to, from;
    int64_t count;
    stk_decibels db;
    stk_address greatest; /* unless 0, a float that gives the reference */
} stk_decibel_job;

/* A block's frames must fit STK_SHARED_POINTS: a span each, or two with a chirp. */
extern const stk_kernel stk_kernel_spectra;
/* The same in scratch memory, of which each block has a multiple of STK_BANK_POINTS. */
extern const stk_kernel stk_kernel_long_spectra;
extern const stk_kernel stk_kernel_sum_bands, stk_kernel_to_decibels;

#endif
