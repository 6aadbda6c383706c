/* The window of torchvision's RandomResizedCrop. */
#ifndef STK_OPS_RESIZE_TORCHVISION_WINDOW_H
#define STK_OPS_RESIZE_TORCHVISION_WINDOW_H

#include "ops/geometry/random_window.h"

/* Like stk_draw_window(), for HWC or FHWC. The ranges bind the draws but not their rounded
 * results, and the last resort is at the centre, whatever its area. */
void stk_draw_torchvision_window(stk_workspace *ws, const stk_random_window_args *args,
                                 const stk_tensor *in, stk_region *window);

#endif
