/* Boxes and points as operators receive them. */
#ifndef STK_OPS_BOXES_BOXES_H
#define STK_OPS_BOXES_BOXES_H

#include <stoker/op.h>

#define STK_LTRB_PARAM(args, default_)                                                             \
    STK_PARAM(BOOL, args, ltrb, .value = (default_),                                               \
              .doc =                                                                               \
                  "Whether a box is (left, top, right, bottom), or (left, top, width, height).")

/* These checks pass whatever is not known yet, so they serve `infer` too. */

/* Floats, with four on the last axis or all in one flat list; or none at all. */
stk_status stk_check_boxes(const stk_tensor *boxes);
stk_status stk_check_coordinates(const stk_tensor *coordinates); /* only that they are floats */

/* Makes output 0 float32 in the shape of input 0, with no layout. */
void stk_shape_coordinates(stk_workspace *ws);
/* Fills that output with the input's values, to be changed in place, and gives their number. */
int64_t stk_copy_coordinates(stk_workspace *ws);

#endif
