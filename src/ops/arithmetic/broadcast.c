#include "ops/arithmetic/broadcast.h"

#include "base/arith.h"
#include "ops/common/describe.h"
#include "tensor/tensor.h"

#include <string.h>

/* Counts from the last axis, which is 1. An axis that is lacking has the extent 1. */
static int64_t extent_from_end(const stk_tensor *tensor, int place)
{
    return place <= tensor->ndim ? tensor->shape[tensor->ndim - place] : 1;
}

static stk_status broadcast_axis(const stk_workspace *ws, int place, int64_t *extent)
{
    const stk_tensor *extent_source = NULL;

    *extent = 1;
    for (int i = 0, count = stk_input_count(ws); i < count; i++) {
        const stk_tensor *in = stk_input(ws, i);
        const int64_t own = extent_from_end(in, place);
        if (own == 1 || (extent_source && stk_may_equal(own, *extent)))
            continue;
        if (extent_source)
            return stk_fail(STK_ERROR_DATA, "the shapes of %s and %s do not broadcast",
                            stk_describe(extent_source).text, stk_describe(in).text);
        extent_source = own == STK_UNKNOWN ? NULL : in;
        *extent = own;
    }
    return STK_OK;
}

typedef struct {
    int ndim;
    int length; /* of the layout */
    const char *layout;
} axes; /* either number may be STK_UNKNOWN */

static axes axes_of(const stk_tensor *tensor)
{
    if (tensor->ndim == 0 || !tensor->layout[0])
        return (axes){tensor->ndim, 0, ""};
    const int length = stk_layout_is_known(tensor) ? (int)strlen(tensor->layout) : STK_UNKNOWN;
    return (axes){tensor->ndim, length, tensor->layout};
}

static stk_status join_axes(const stk_function *function, axes a, axes b, axes *joined)
{
    const axes longer = a.length >= b.length ? a : b, shorter = a.length >= b.length ? b : a;
    const int ndim = a.ndim < 0 || b.ndim < 0 ? STK_UNKNOWN : STK_MAX(a.ndim, b.ndim);

    if (shorter.length > 0 &&
        strcmp(longer.layout + longer.length - shorter.length, shorter.layout) != 0)
        return stk_fail(STK_ERROR_DATA,
                        "'%s' got the layouts '%s' and '%s', of which neither ends in the other",
                        function->name, a.layout, b.layout);
    if (ndim >= 0 && longer.length == ndim)
        *joined = (axes){ndim, ndim, longer.layout};
    else if (shorter.length < 0 || (ndim < 0 && longer.length > 0))
        *joined = (axes){ndim, STK_UNKNOWN, STK_UNKNOWN_LAYOUT};
    else
        *joined = (axes){ndim, 0, ""};
    return STK_OK;
}

/* Term by term, as a layout that one term drops cannot clash in the next. */
static stk_status find_axes(const stk_workspace *ws, const stk_expression *expression, axes *whole)
{
    axes found[STK_MAX_TERMS];

    for (int i = 0; i < expression->count; i++) {
        const stk_term *term = &expression->terms[i];
        if (term->function)
            STK_TRY(join_axes(term->function, found[term->left], found[term->right], whole));
        else
            *whole = axes_of(stk_input(ws, term->input));
        found[i] = *whole;
    }
    return STK_OK;
}

stk_status stk_broadcast_inputs(stk_workspace *ws, const stk_expression *expression, stk_type type)
{
    int64_t shape[STK_MAX_RANK];
    int ndim = 0; /* the most that an input is known to have */
    axes whole = {0, 0, ""};

    for (int i = 0; i < expression->input_count; i++)
        ndim = STK_MAX(ndim, stk_input(ws, i)->ndim);
    for (int axis = 0; axis < ndim; axis++)
        STK_TRY(broadcast_axis(ws, ndim - axis, &shape[axis]));
    STK_TRY(find_axes(ws, expression, &whole));
    stk_tensor_set_layout(stk_shape_output(ws, 0, type, whole.ndim, shape), whole.layout);
    return STK_OK;
}
