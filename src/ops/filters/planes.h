/* How filters see a sample: as a row of planes, each an image or a volume that is filtered alone.
 * Axes named F or C in front count the planes, a last axis named C holds channels, and all others
 * are spatial. An argument whose layout starts with F has a value for each frame. */
#ifndef STK_OPS_FILTERS_PLANES_H
#define STK_OPS_FILTERS_PLANES_H

#include "kernels/convolve/convolve.h"

#include <stoker/op.h>

typedef struct stk_planes {
    int first_axis, axes; /* the spatial ones; `axes` is STK_UNKNOWN if `infer` cannot tell */
    int64_t count;        /* 0 if the sample is empty, or its shape unknown */
    int64_t frames;       /* STK_UNKNOWN if the sample is no sequence */
    int64_t planes_per_frame;
    stk_filter_data data; /* of one plane */
} stk_planes;

/* Gives output 0 the description of input 0 with `dtype`, if that is a type, and finds the planes.
 * It serves both `infer` and `setup`. */
stk_status stk_find_planes(stk_workspace *ws, stk_type dtype, stk_planes *planes);

int64_t stk_frame_of_plane(const stk_planes *planes, int64_t plane);
void *stk_plane_data(const stk_planes *planes, const stk_tensor *tensor, int64_t plane);

/* Gives the part of an argument or input that is for `frame`, which the sample has: all of it,
 * unless it is per frame. */
stk_status stk_frame_part(const stk_planes *planes, const char *name, const stk_tensor *whole,
                          int64_t frame, stk_tensor *part);

/* Reads one number, or one for each spatial axis, into the last places of `values`. Leaves the
 * others as they are, and all of them if the argument is NULL. */
stk_status stk_read_per_axis(const stk_planes *planes, const char *name, const stk_tensor *argument,
                             int64_t frame, double values[STK_FILTER_AXES]);

/* The first of the STK_FILTER_AXES that the sample has, or may have. */
static inline int stk_first_filter_axis(const stk_planes *planes)
{
    return planes->axes == STK_UNKNOWN ? 0 : STK_FILTER_AXES - planes->axes;
}

/* Checks that a number, without its fraction, is odd and within bounds. */
stk_status stk_read_filter_size(const char *name, double number, int least, int greatest,
                                int64_t *size);

/* Scratch memory that one plane after another uses. Start from zeros. */
typedef struct stk_filter_scratch {
    void *memory;
    int64_t bytes;
} stk_filter_scratch;

stk_status stk_reserve_filter_scratch(stk_workspace *ws, stk_filter_scratch *scratch,
                                      int64_t bytes);

#endif
