/* The beta distribution, for other operators that draw from it. */
#ifndef STK_OPS_RANDOM_BETA_H
#define STK_OPS_RANDOM_BETA_H

#include <stoker/op.h>

stk_status stk_check_beta_shape(const char *name, float value);
double stk_draw_beta(stk_random *random, float alpha, float beta);

#endif
