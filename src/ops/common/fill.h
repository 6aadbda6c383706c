/* Filling with a number that an argument gives. */
#ifndef STK_OPS_COMMON_FILL_H
#define STK_OPS_COMMON_FILL_H

#include <stoker/gpu.h>

/* Whether the argument `fill_value` suits the input's channels, as far as those are known. */
stk_status stk_check_fill_value(stk_floats values, const stk_tensor *in);

/* Sets every element of a view. For an integer type the fraction is cut off, as in DALI, and the
 * rest saturates. */
stk_status stk_fill(stk_workspace *ws, const stk_tensor *view, float value);

/* Writes the element that stk_fill() would. */
void stk_make_element(void *element, stk_type type, float value);

/* Makes `filler`, which has a type and a shape, a view that repeats elements from host memory: one
 * throughout if `axis` is -1, or else one for each index of that axis. */
stk_status stk_make_filler(stk_workspace *ws, stk_tensor *filler, const void *elements, int axis);

/* The same with the elements that stk_fill() would make of `values`. One value ignores `axis`. */
stk_status stk_make_filler_from_values(stk_workspace *ws, stk_tensor *filler, stk_floats values,
                                       int axis);

#endif
