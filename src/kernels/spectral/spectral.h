/* Transforms of many lines of floats, such as the frames of a signal. As many lines as a vector has
 * lanes go through all steps side by side, while they are in cache. */
#ifndef STK_KERNELS_SPECTRAL_SPECTRAL_H
#define STK_KERNELS_SPECTRAL_SPECTRAL_H

#include "kernels/spectral/decibels.h"
#include "kernels/spectral/fft.h"
#include "os/simd.h"

/* A row of a matrix, which is zero outside these columns. */
typedef struct stk_band {
    int32_t first, count;
    int64_t offset; /* of its weights */
} stk_band;

typedef struct stk_band_matrix {
    int64_t rows, weight_count;
    stk_band *bands;
    float *weights;
} stk_band_matrix;

/* The steps, in order. Any of them may be NULL. */
typedef struct stk_line_transform {
    int64_t length; /* of a line; at most the FFT's size, to which it is padded */
    const float *window;
    const stk_fft *fft; /* gives the power of each bin, */
    bool takes_root;    /* or else its magnitude */
    const stk_band_matrix *matrix;
    const stk_decibels *decibels;
} stk_line_transform;

static inline int64_t stk_transformed_length(const stk_line_transform *t)
{
    return t->matrix ? t->matrix->rows : t->fft ? stk_bin_count(t->fft->size) : t->length;
}

/* Steps are in floats. Lines that are only read may overlap. */
typedef struct stk_lines {
    float *data;
    int64_t line_step, element_step;
} stk_lines;

typedef struct stk_spectral_kernels {
    int64_t (*scratch_bytes)(const stk_line_transform *transform);
    /* `scratch` is aligned to a cache line. */
    void (*transform_lines)(const stk_line_transform *transform, stk_lines to, stk_lines from,
                            int64_t count, void *scratch);

    /* Of the values and 0. NaN is passed over. */
    float (*greatest)(const float *values, int64_t count);
    /* `to` may be `from`. */
    void (*to_decibels)(float *to, const float *from, int64_t count, stk_decibels db);
} stk_spectral_kernels;

const stk_spectral_kernels *stk_spectral_kernels_for(stk_simd level);

extern const stk_spectral_kernels stk_spectral_kernels_avx2;

#endif
