/* The search for a random window that overlaps an image's boxes well enough. */
#ifndef STK_OPS_BOXES_CROP_SEARCH_H
#define STK_OPS_BOXES_CROP_SEARCH_H

#include <stoker/op.h>

/* Along x, y and z, as fractions of the image. In a plane, z runs from 0 to 1. */
typedef struct stk_box {
    float start[3], end[3];
} stk_box;

typedef enum stk_overlap_measure { STK_OVER_UNION, STK_OVER_BOX } stk_overlap_measure;

typedef struct stk_crop_search {
    int ndim;
    const stk_box *boxes;
    int64_t count;

    float image[3]; /* its extents, or ones */
    bool fixed;     /* whether the window has the extents `pixels`, or else is drawn */
    float pixels[3];
    stk_floats scaling, aspect_ratio;

    stk_floats thresholds;
    stk_overlap_measure measure;
    bool all_above, allow_no_crop;
    float least_inside; /* how much of a box the window must have to keep it; below 0, its centre */
    int64_t attempts_per_threshold, attempts;
} stk_crop_search;

typedef struct stk_box_crop {
    float anchor[3], shape[3]; /* in pixels if the search is `fixed`, and otherwise fractions */
    stk_box window;
    bool whole; /* the image is not cropped, and keeps all its boxes */
} stk_box_crop;

/* If the attempts run out, gives false and the best crop that kept a box. Failing that, the crop
 * is the whole image, or any one of a fixed shape. */
bool stk_find_box_crop(const stk_crop_search *search, stk_random *random, stk_box_crop *crop);
bool stk_crop_keeps_box(const stk_crop_search *search, const stk_box_crop *crop,
                        const stk_box *box);

#endif
