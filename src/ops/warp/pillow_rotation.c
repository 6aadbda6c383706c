#include "ops/warp/pillow_rotation.h"

#include <math.h>
#include <string.h>

/* Python's round(x, 15), for x up to 1. What looks like a tie may be a rounded product. */
static double round_to_15_places(double x)
{
    const double scaled = x * 1e15, error = fma(x, 1e15, -scaled);
    const bool false_tie = scaled - floor(scaled) == 0.5 && error != 0;

    return rint(false_tie ? scaled + copysign(0.5, error) : scaled) / 1e15;
}

static double apply(const double *row, double x, double y)
{
    return row[0] * x + row[1] * y + row[2];
}

stk_pillow_rotation stk_pillow_rotate(const int64_t *extent, double degrees, const double *center)
{
    const double rest = fmod(degrees, 360), turn = rest < 0 ? rest + 360 : rest;
    const double cosine = round_to_15_places(cos(turn * (M_PI / 180)));
    const double sine = round_to_15_places(sin(turn * (M_PI / 180)));
    const double middle[] = {(double)extent[0] / 2, (double)extent[1] / 2};
    const double *pivot = center ? center : middle;
    stk_pillow_rotation rotation = {
        .rows = {{cosine, -sine, 0}, {sine, cosine, 0}},
        .extent = {(double)extent[0], (double)extent[1]},
        .transposes = !center && (turn == 90 || turn == 270),
    };

    for (int i = 0; i < 2; i++)
        rotation.rows[i][2] = apply(rotation.rows[i], -pivot[0], -pivot[1]) + pivot[i];
    return rotation;
}

int64_t stk_pillow_rotation_canvas(const stk_pillow_rotation *rotation, int axis)
{
    const double *extent = rotation->extent;
    double least = INFINITY, most = -INFINITY;

    for (int corner = 0; corner < 4; corner++) {
        const double at =
            apply(rotation->rows[axis], corner & 1 ? extent[0] : 0, corner & 2 ? extent[1] : 0);
        least = fmin(least, at);
        most = fmax(most, at);
    }
    const double canvas = rotation->transposes ? extent[1 - axis] : ceil(most) - floor(least);
    return (int64_t)fmin(fmax(canvas, 0), 0x1p62);
}

stk_affine stk_pillow_rotation_onto(const stk_pillow_rotation *rotation, const int64_t *canvas)
{
    const double x = (rotation->extent[0] - (double)canvas[0]) / 2;
    const double y = (rotation->extent[1] - (double)canvas[1]) / 2;
    double rows[6];

    memcpy(rows, rotation->rows, sizeof rows);
    rows[2] = apply(rotation->rows[0], x, y);
    rows[5] = apply(rotation->rows[1], x, y);
    return stk_affine_from_rows(2, rows);
}
