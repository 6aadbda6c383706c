/* The arithmetic of the FFT, on STK_LANES signals side by side. No lane affects another, so each
 * instruction set and the GPU give the same bits. */
#ifndef STK_KERNELS_SPECTRAL_BUTTERFLIES_H
#define STK_KERNELS_SPECTRAL_BUTTERFLIES_H

#include "kernels/spectral/fft.h"

#include <stoker/kernel.h>

#ifdef STK_LANES
typedef float lanes __attribute__((vector_size(STK_LANES * sizeof(float)), may_alias));
#else
typedef float lanes;
#endif

typedef struct __attribute__((aligned(sizeof(stk_complex)))) point {
    lanes re, im;
} point;

STK_DEVICE point make_point(lanes re, lanes im)
{
    const point p = {re, im};
    return p;
}

STK_DEVICE point add(point a, point b)
{
    return make_point(a.re + b.re, a.im + b.im);
}

STK_DEVICE point subtract(point a, point b)
{
    return make_point(a.re - b.re, a.im - b.im);
}

STK_DEVICE point scale(point a, float factor)
{
    return make_point(a.re * factor, a.im * factor);
}

STK_DEVICE point multiply(point a, stk_complex b)
{
    return make_point(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
}

STK_DEVICE point conjugate(point a)
{
    return make_point(a.re, -a.im);
}

STK_DEVICE point times_minus_i(point a)
{
    return make_point(a.im, -a.re);
}

STK_DEVICE lanes squared_norm(point a)
{
    return a.re * a.re + a.im * a.im;
}

STK_DEVICE void transform_2(point *x)
{
    const point sum = add(x[0], x[1]);

    x[1] = subtract(x[0], x[1]);
    x[0] = sum;
}

STK_DEVICE void transform_3(point *x)
{
    const float sin_120 = 0.866025404f;
    const point sum = add(x[1], x[2]), even = subtract(x[0], scale(sum, 0.5f));
    const point odd = times_minus_i(scale(subtract(x[1], x[2]), sin_120));

    x[0] = add(x[0], sum);
    x[1] = add(even, odd);
    x[2] = subtract(even, odd);
}

STK_DEVICE void transform_4(point *x)
{
    const point a = add(x[0], x[2]), b = subtract(x[0], x[2]);
    const point c = add(x[1], x[3]), d = times_minus_i(subtract(x[1], x[3]));

    x[0] = add(a, c);
    x[1] = add(b, d);
    x[2] = subtract(a, c);
    x[3] = subtract(b, d);
}

STK_DEVICE void transform_5(point *x)
{
    const float cos_72 = 0.309016994f, cos_144 = -0.809016994f;
    const float sin_72 = 0.951056516f, sin_144 = 0.587785252f;
    const point a = add(x[1], x[4]), b = add(x[2], x[3]);
    const point c = subtract(x[1], x[4]), d = subtract(x[2], x[3]);
    const point even_1 = add(x[0], add(scale(a, cos_72), scale(b, cos_144)));
    const point even_2 = add(x[0], add(scale(a, cos_144), scale(b, cos_72)));
    const point odd_1 = times_minus_i(add(scale(c, sin_72), scale(d, sin_144)));
    const point odd_2 = times_minus_i(subtract(scale(c, sin_144), scale(d, sin_72)));

    x[0] = add(x[0], add(a, b));
    x[1] = add(even_1, odd_1);
    x[2] = add(even_2, odd_2);
    x[3] = subtract(even_2, odd_2);
    x[4] = subtract(even_1, odd_1);
}

/* Transforms `radix` points that lie `gap` apart. Result k is turned by twiddle k * turn. */
STK_DEVICE void butterfly(point *at, int radix, int64_t gap, const stk_complex *twiddles,
                          int64_t turn)
{
    point x[5] = {at[0]};

    for (int k = 1; k < radix; k++)
        x[k] = at[k * gap];
    if (radix == 2)
        transform_2(x);
    else if (radix == 3)
        transform_3(x);
    else if (radix == 4)
        transform_4(x);
    else
        transform_5(x);
    at[0] = x[0];
    for (int k = 1; k < radix; k++)
        at[k * gap] = turn ? multiply(x[k], twiddles[k * turn]) : x[k];
}

/* The power of bins k and points - k of a real signal, from those points' spectrum. */
STK_DEVICE void split_power(lanes *low, lanes *high, point at_k, point mirrored, stk_complex split)
{
    const point even = add(at_k, conjugate(mirrored));
    const point odd = multiply(subtract(at_k, conjugate(mirrored)), split);

    *low = squared_norm(add(even, odd)) * 0.25f;
    *high = squared_norm(subtract(even, odd)) * 0.25f;
}

#endif
