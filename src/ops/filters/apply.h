/* Makes the planes of output 0 from those of input 0, on either device. */
#ifndef STK_OPS_FILTERS_APPLY_H
#define STK_OPS_FILTERS_APPLY_H

#include "ops/filters/planes.h"

stk_status stk_filter_plane_densely(stk_workspace *ws, const stk_planes *planes, int64_t plane,
                                    const stk_dense_filter *filter, stk_filter_scratch *scratch);

/* Sets the terms of a frame's filter, whose weights it may keep in `scratch`. */
typedef stk_status stk_term_maker(stk_workspace *ws, int64_t frame, stk_filter_scratch *scratch,
                                  stk_separable_filter *filter);

/* The `run` and `launch` of an operator whose job is its stk_planes. */
stk_status stk_filter_planes_separably(stk_workspace *ws, stk_term_maker *make_terms);

#endif
