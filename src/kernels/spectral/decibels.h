/* Decibels, one element at a time, for both devices. */
#ifndef STK_KERNELS_SPECTRAL_DECIBELS_H
#define STK_KERNELS_SPECTRAL_DECIBELS_H

#include "kernels/common/logarithm.h"

typedef struct stk_decibels {
    float reference;
    float factor;      /* of the natural logarithm */
    float least_ratio; /* no subnormal. Up to this, and for NaN, the result is `floor`. */
    float floor;
} stk_decibels;

/* Silence has no greatest value to refer to. */
STK_DEVICE float stk_reference_from(float greatest)
{
    return greatest > 0 ? greatest : 1;
}

STK_DEVICE float stk_in_decibels(float value, stk_decibels db)
{
    const float ratio = value / db.reference;
    const bool is_above_floor = ratio > db.least_ratio;
    const float level = db.factor * natural_log(is_above_floor ? ratio : 1);

    return is_above_floor ? level : db.floor;
}

#endif
