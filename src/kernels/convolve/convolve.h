/* Correlation of an image or a volume with a filter. It goes row by row, and keeps only the rows
 * that the filter covers. Sums are made in single precision, and converted as by stk_convert(). */
#ifndef STK_KERNELS_CONVOLVE_CONVOLVE_H
#define STK_KERNELS_CONVOLVE_CONVOLVE_H

#include "os/simd.h"

#include <stoker/types.h>

/* An image has a depth of 1. No filter is longer than STK_MAX_WINDOW along any axis. */
enum { STK_ALONG_Z, STK_ALONG_Y, STK_ALONG_X, STK_FILTER_AXES };
enum { STK_MAX_WINDOW = 8191 };

/* Dense data, with the channels last. It is not empty. */
typedef struct stk_filter_data {
    stk_type in_type, out_type;
    int64_t shape[STK_FILTER_AXES], channels;
} stk_filter_data;

typedef enum stk_filter_border {
    STK_EDGE_REFLECT_101,  /* cb|abc */
    STK_EDGE_REFLECT_1001, /* ba|abc */
    STK_EDGE_WRAP,
    STK_EDGE_CLAMP,
    STK_EDGE_CONSTANT,
} stk_filter_border;

/* out[p] is the sum over k of weights[k] * in[p + k - anchor]. */
typedef struct stk_dense_filter {
    stk_filter_data data;
    int64_t out_shape[STK_FILTER_AXES]; /* none is 0 or above the input's */
    int64_t size[STK_FILTER_AXES], anchor[STK_FILTER_AXES];
    const float *weights;
    stk_filter_border border;
    float fill;
} stk_dense_filter;

/* A centred window of odd size along each axis. The weight of a window of size 1 is 1. */
typedef struct stk_filter_term {
    int64_t size[STK_FILTER_AXES];
    const float *weights[STK_FILTER_AXES];
    float scale;
} stk_filter_term;

/* The sum of its terms, with the border STK_EDGE_REFLECT_101. */
typedef struct stk_separable_filter {
    stk_filter_data data;
    stk_filter_term terms[STK_FILTER_AXES];
    int term_count;
    /* There is one term, of scale 1, whose windows are symmetric, peak in the middle, are nowhere
     * negative and add up to 1. For uint8 this allows fixed point, which may round otherwise. */
    bool is_blur;
} stk_separable_filter;

/* Each is off by at most 1/128, and that many of them leave a flat image as it is. */
enum { STK_MOST_FIXED_PRODUCTS = 49 };

bool stk_suits_fixed_point(const stk_separable_filter *filter);

/* Bytes of scratch memory, or INT64_MAX if that is more. These do not read the weights. */
int64_t stk_dense_filter_scratch(const stk_dense_filter *filter);
int64_t stk_separable_filter_scratch(const stk_separable_filter *filter);

/* `scratch` is aligned to a cache line. */
void stk_apply_dense_filter(const stk_dense_filter *filter, void *out, const void *in,
                            void *scratch, stk_simd level);
void stk_apply_separable_filter(const stk_separable_filter *filter, void *out, const void *in,
                                void *scratch, stk_simd level);

#endif
