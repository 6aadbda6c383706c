/* The outputs of readers.coco that come from the annotations. */
#ifndef STK_OPS_READERS_COCO_OUTPUTS_H
#define STK_OPS_READERS_COCO_OUTPUTS_H

#include "formats/coco/coco.h"

#include <stoker/op.h>

typedef struct stk_coco_request {
    bool polygon_masks, masks, pixelwise_masks, image_ids, category_ids;
} stk_coco_request;

/* They follow output 0, the image. */
int stk_coco_count_outputs(const stk_coco_request *request);
void stk_coco_infer_outputs(stk_workspace *ws, const stk_coco_request *request);
stk_status stk_coco_fill_outputs(stk_workspace *ws, const stk_coco_request *request,
                                 const stk_coco *coco, const stk_coco_sample *sample,
                                 stk_type id_type);

#endif
