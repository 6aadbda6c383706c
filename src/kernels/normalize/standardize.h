/* (x - mean) * factor + shift, with a mean and a factor for each group of a tensor's elements. */
#ifndef STK_KERNELS_NORMALIZE_STANDARDIZE_H
#define STK_KERNELS_NORMALIZE_STANDARDIZE_H

#include "kernels/reduce/grouping.h"

typedef struct stk_standardization {
    stk_type in_type, out_type; /* any; converted as by stk_convert() */
    const double *means, *factors;
    double shift;
} stk_standardization;

/* The factor that takes a deviation to `scale`. */
STK_DEVICE double stk_scale_over(double scale, double deviation)
{
    return deviation == 0 ? 0 : scale / deviation;
}

/* What it works in: float32 if that holds all the values of both types, and else float64. */
stk_type stk_standardization_type(stk_type in, stk_type out);

void stk_standardize(const stk_standardization *job, const stk_grouping *grouping, void *out,
                     const void *in);

#endif
