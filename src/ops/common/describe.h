/* Checking inputs and describing outputs. In `infer` any part of a tensor may be unknown, and these
 * pass whatever may yet turn out right, so one function can serve as both `infer` and `setup`. */
#ifndef STK_OPS_COMMON_DESCRIBE_H
#define STK_OPS_COMMON_DESCRIBE_H

#include "tensor/tensor.h"
#include "tensor/type.h"

/* For ranks and extents. */
static inline bool stk_may_equal(int64_t a, int64_t b)
{
    return a == b || a == STK_UNKNOWN || b == STK_UNKNOWN;
}

static inline bool stk_may_hold(const stk_tensor *tensor, stk_type type)
{
    return tensor->type == type || tensor->type == STK_NO_TYPE;
}

static inline bool stk_may_hold_integers(const stk_tensor *tensor)
{
    return stk_type_is_integer(tensor->type) || tensor->type == STK_NO_TYPE;
}

/* As a file's content or a path is: one axis of uint8. */
static inline bool stk_may_be_bytes(const stk_tensor *tensor)
{
    return stk_may_hold(tensor, STK_UINT8) && stk_may_equal(tensor->ndim, 1);
}

/* Until then, no axis can be found by its letter. */
static inline bool stk_rank_and_layout_are_known(const stk_tensor *tensor)
{
    return tensor->ndim != STK_UNKNOWN && stk_layout_is_known(tensor);
}

static inline stk_status stk_check_uint8(const stk_tensor *in)
{
    if (stk_may_hold(in, STK_UINT8))
        return STK_OK;
    return stk_fail(STK_ERROR_DATA, "the input must be uint8, not %s", stk_type_name(in->type));
}

/* The `infer` and `setup` of an operator that keeps its input's type, shape and layout. */
static inline stk_status stk_describe_like_input(stk_workspace *ws)
{
    stk_output_like(ws, 0, stk_input(ws, 0));
    return STK_OK;
}

static inline void stk_forget_extents(stk_tensor *tensor)
{
    for (int axis = 0; axis < STK_MAX_RANK; axis++)
        tensor->shape[axis] = STK_UNKNOWN;
}

/* Leaves only the type known. */
static inline void stk_forget_axes(stk_tensor *tensor)
{
    tensor->ndim = STK_UNKNOWN;
    stk_forget_extents(tensor);
    stk_tensor_set_layout(tensor, STK_UNKNOWN_LAYOUT);
}

#endif
