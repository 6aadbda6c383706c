/* What the operators that draw a tensor of random numbers share. */
#ifndef STK_OPS_RANDOM_DRAWS_H
#define STK_OPS_RANDOM_DRAWS_H

#include "kernels/noise/draw_cuda.h"

#include <stoker/gpu.h>

typedef struct stk_draw_args {
    stk_ints shape;
    stk_type dtype;
} stk_draw_args;

extern const stk_param stk_draw_params[];

/* For `infer` and `setup`: the shape is that of input `like` if there is one, else the argument's,
 * else that of a scalar. */
stk_status stk_shape_draws(stk_workspace *ws, const stk_ints *shape, int like, stk_type type);

/* Fills output 0, converting as `cast` does. `draw` gets the operator's arguments. */
void stk_fill_draws(stk_workspace *ws, double (*draw)(stk_random *random, const void *args));
/* The same on the GPU. */
stk_status stk_launch_draws(stk_workspace *ws, stk_distribution distribution);

#endif
