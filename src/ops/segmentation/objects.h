/* The objects in a mask: the largest sets of pixels that have one label and are joined by faces. */
#ifndef STK_OPS_SEGMENTATION_OBJECTS_H
#define STK_OPS_SEGMENTATION_OBJECTS_H

#include <stoker/types.h>

typedef struct stk_mask_object {
    int64_t label;
    int32_t start[STK_MAX_RANK], end[STK_MAX_RANK]; /* its bounding box; `end` is exclusive */
} stk_mask_object;

typedef struct stk_mask_objects {
    stk_mask_object *at; /* for stk_free(), even after a failure */
    size_t count;
} stk_mask_objects;

/* Finds them in the order of their first pixels. The mask is dense, holds integers or bools, and
 * has at least one axis, none longer than INT32_MAX. */
stk_status stk_find_mask_objects(const stk_tensor *mask, int64_t background,
                                 stk_mask_objects *objects);

#endif
