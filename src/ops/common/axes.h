/* The arguments `axes` and `axis_names`, and the axes of a tensor that they stand for. */
#ifndef STK_OPS_COMMON_AXES_H
#define STK_OPS_COMMON_AXES_H

#include <stoker/op.h>

typedef struct stk_axes_args {
    stk_ints axes;
    const char *axis_names;
} stk_axes_args;

extern const stk_param stk_axes_params[];
extern const stk_param stk_varying_axes_params[]; /* `axes` may be per sample */

/* Distinct axes, none negative, in the user's order. */
typedef struct stk_axes {
    int at[STK_MAX_RANK];
    int count;
    unsigned mask; /* bit n stands for axis n */
} stk_axes;

static inline bool stk_axes_have(const stk_axes *axes, int axis)
{
    return axes->mask >> axis & 1;
}

stk_axes stk_all_axes(int ndim);

/* Whether either argument is set, if only to an empty list. */
bool stk_axes_given(const stk_workspace *ws, const stk_axes_args *args);

/* For `infer`: fails if both are set. */
stk_status stk_check_axes(const stk_workspace *ws, const stk_axes_args *args);
/* For `infer`: whether enough is known of the arguments and the tensor to find the axes. */
bool stk_axes_are_known(const stk_workspace *ws, const stk_axes_args *args, const stk_tensor *in);

/* The axes that the arguments list, which may be none. */
stk_status stk_resolve_axes(const stk_axes_args *args, int ndim, const char *layout,
                            stk_axes *axes);
/* The same for a tensor, but all its axes if neither argument is set. */
stk_status stk_find_axes(const stk_workspace *ws, const stk_axes_args *args, const stk_tensor *in,
                         stk_axes *axes);

/* Takes axes out of a tensor's shape, strides and layout. */
void stk_drop_axes(stk_tensor *tensor, const stk_axes *axes);

#endif
