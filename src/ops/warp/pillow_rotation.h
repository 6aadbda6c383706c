/* The map and the canvas of Pillow's Image.rotate, with the same rounding errors. */
#ifndef STK_OPS_WARP_PILLOW_ROTATION_H
#define STK_OPS_WARP_PILLOW_ROTATION_H

#include "ops/transforms/affine.h"

typedef struct stk_pillow_rotation {
    double rows[2][3]; /* from a canvas of the input's size to the input */
    double extent[2];  /* of the input, along x and y */
    bool transposes;   /* It is a quarter turn about the middle. */
} stk_pillow_rotation;

/* About `center`, or the middle if that is NULL. */
stk_pillow_rotation stk_pillow_rotate(const int64_t *extent, double degrees, const double *center);
/* The extent that `expand` gives along an axis. */
int64_t stk_pillow_rotation_canvas(const stk_pillow_rotation *rotation, int axis);
/* The map from a canvas that has grown or shrunk evenly on all sides. */
stk_affine stk_pillow_rotation_onto(const stk_pillow_rotation *rotation, const int64_t *canvas);

#endif
