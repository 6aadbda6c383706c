#include "preview/preview.h"

#include <string.h>

bool stk_node_is(const stk_plan_node *node, const char *name)
{
    return strcmp(node->instance.call->op->name, name) == 0;
}

bool stk_node_is_any(const stk_plan_node *node, const char *const *names)
{
    while (*names && !stk_node_is(node, *names))
        names++;
    return *names;
}

bool stk_node_keeps_values(const stk_plan_node *node)
{
    const char *const *names =
        STK_WORDS("cast", "cast_like", "copy", "crop", "cutmix", "element_extract", "erase", "flip",
                  "grid_mask", "mixup", "pad", "per_frame", "permute_batch", "resize", "rotate",
                  "sequence_rearrange", "paste", "gaussian_blur", "random_crop", "random_erase",
                  "pad_image", "warp_affine", "random_resized_crop", "resize_crop_mirror");

    return stk_node_is_any(node, names) || node->transfer != STK_NO_TRANSFER ||
           stk_node_has(node, STK_OP_TRANSFER);
}

const void *stk_node_argument(const stk_plan_node *node, const char *name)
{
    const stk_call *call = node->instance.call;

    return (const char *)call->args + stk_fields_find(&call->fields, name)->offset;
}
