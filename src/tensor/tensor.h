/* Shapes, layouts and views, beyond what <stoker/types.h> offers. */
#ifndef STK_TENSOR_TENSOR_H
#define STK_TENSOR_TENSOR_H

#include <stoker/op.h>
#include <string.h>

/* Whether the type, shape and layout are valid, and the size is within the limit. */
stk_status stk_tensor_check(const stk_tensor *tensor);

bool stk_tensor_same_shape(const stk_tensor *a, const stk_tensor *b);

/* In `infer`, the layout may not be known yet. An empty one is known. */
static inline bool stk_layout_is_known(const stk_tensor *tensor)
{
    return tensor->layout[0] != STK_UNKNOWN_LAYOUT[0];
}

static inline bool stk_tensor_is_text(const stk_tensor *tensor)
{
    return strcmp(tensor->layout, STK_TEXT_LAYOUT) == 0;
}

/* In `infer`: a layout that is not known, of a value that is text if it is bytes at all. */
#define STK_TEXT_IF_BYTES STK_UNKNOWN_LAYOUT STK_TEXT_LAYOUT

/* That, or text, or a list of texts. */
static inline bool stk_is_text_if_bytes(const stk_tensor *tensor)
{
    const char *last = tensor->layout + (tensor->layout[0] && tensor->layout[1]);

    return strcmp(last, STK_TEXT_LAYOUT) == 0;
}

/* Leaves a layout unknown if it was. */
static inline void stk_forget_text(stk_tensor *tensor)
{
    if (stk_is_text_if_bytes(tensor))
        stk_tensor_set_layout(tensor, stk_layout_is_known(tensor) ? "" : STK_UNKNOWN_LAYOUT);
}

/* Descriptions that are known only in part, as in `infer`. */
stk_tensor stk_unknown_tensor(void);
bool stk_tensor_is_known(const stk_tensor *tensor); /* its type and all its extents */
/* Fails if the type, rank or layout differs from `expected`, where both know it. */
stk_status stk_tensor_expect(const stk_tensor *tensor, const stk_tensor *expected);

/* These two change a view in place. */
void stk_tensor_narrow(stk_tensor *view, int axis, int64_t start, int64_t extent);
void stk_tensor_reverse(stk_tensor *view, int axis);

/* For messages: stk_describe(tensor).text is, say, "uint8 (480, 640, 3) HWC". */
typedef struct stk_description {
    char text[STK_MAX_RANK * 24 + 32];
} stk_description;

stk_description stk_describe(const stk_tensor *tensor);

#endif
