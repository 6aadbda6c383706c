#include "ops/masking/placement.h"

#include "kernels/convert/convert.h"
#include "ops/common/arguments.h"
#include "tensor/tensor.h"

#include <inttypes.h>
#include <math.h>

#define ROWS(field, text)                                                                          \
    STK_PARAM(TENSOR, stk_placement_args, field, .optional = true, .per_sample = true,             \
              .doc = (text))

const stk_param stk_placement_params[] = {
    ROWS(in_anchors, "Where the regions start in their sources: a row (y, x) for each region. By "
                     "default, at the top left."),
    ROWS(in_anchors_rel, "Instead of `in_anchors`: in fractions of the source, rounded down."),
    ROWS(shapes, "A row (height, width) for each region. By default, the rest of its source."),
    ROWS(shapes_rel, "Instead of `shapes`: in fractions of the source, rounded up."),
    ROWS(out_anchors, "Where the regions start on the canvas: a row (y, x) for each region. By "
                      "default, at the top left."),
    ROWS(out_anchors_rel, "Instead of `out_anchors`: in fractions of the canvas, rounded down."),
    {0},
};

stk_status stk_placement_check_forms(const stk_workspace *ws, const stk_placement_args *args)
{
    STK_TRY(STK_NOT_BOTH(ws, args, in_anchors, in_anchors_rel));
    STK_TRY(STK_NOT_BOTH(ws, args, shapes, shapes_rel));
    return STK_NOT_BOTH(ws, args, out_anchors, out_anchors_rel);
}

static stk_status check_shape(const char *name, const stk_tensor *rows, int64_t frames,
                              int64_t regions)
{
    const int ndim = rows->ndim;

    if (ndim < 2 || ndim > 3 || rows->shape[ndim - 2] != regions || rows->shape[ndim - 1] != 2)
        return stk_fail(STK_ERROR_ARGUMENT,
                        "'%s' needs the shape (%" PRId64 ", 2), a row for each region; got %s",
                        name, regions, stk_describe(rows).text);
    if (ndim == 2 || frames == STK_UNKNOWN || rows->shape[0] == frames ||
        (frames > 0 && rows->shape[0] == 1))
        return STK_OK;
    if (frames == STK_STILL_IMAGE)
        return stk_fail(STK_ERROR_DATA, "'%s' has %" PRId64 " frames, but the input is one image",
                        name, rows->shape[0]);
    return stk_fail(STK_ERROR_DATA, "'%s' has %" PRId64 " frames, but the input has %" PRId64, name,
                    rows->shape[0], frames);
}

static const stk_tensor *const *field_of(const stk_placement_args *args, const stk_param *param)
{
    return (const stk_tensor *const *)((const char *)args + param->offset);
}

stk_status stk_placement_check_shapes(const stk_placement_args *args, int64_t frames,
                                      int64_t regions)
{
    for (const stk_param *param = stk_placement_params; param->size; param++)
        if (*field_of(args, param))
            STK_TRY(check_shape(param->name, *field_of(args, param), frames, regions));
    return STK_OK;
}

typedef struct {
    int64_t frame, region;
    int axis;
} cell;

static double read_cell(const stk_tensor *rows, cell at)
{
    const int64_t frame = rows->ndim == 3 && rows->shape[0] > 1 ? at.frame : 0;
    const int64_t index = (frame * rows->shape[rows->ndim - 2] + at.region) * 2 + at.axis;

    return stk_number_at(rows, index);
}

/* In float, where 0.3 of 10 is 3 and not a little more. */
static double read_fraction(const stk_tensor *rows, cell at, int64_t whole)
{
    return (float)read_cell(rows, at) * (float)whole;
}

static double read_anchor(const stk_tensor *absolute, const stk_tensor *relative, cell at,
                          int64_t whole)
{
    if (relative)
        return trunc(read_fraction(relative, at, whole));
    return absolute ? trunc(read_cell(absolute, at)) : 0;
}

static stk_status check_inside(cell at, double start, double length, const char *what,
                               int64_t whole)
{
    if (start >= 0 && length >= 0 && start + length <= (double)whole && start + length < 0x1p53)
        return STK_OK;
    return stk_fail(STK_ERROR_DATA,
                    "region %" PRId64 " is out of bounds: it goes from %.0f to %.0f on axis %c, "
                    "where %s has %" PRId64,
                    at.region, start, start + length, "HW"[at.axis], what, whole);
}

stk_status stk_placement_find(const stk_placement_args *args, int64_t frame, int64_t region,
                              const int64_t source[2], const int64_t canvas[2],
                              stk_placement *placement)
{
    for (int axis = 0; axis < 2; axis++) {
        const cell at = {frame, region, axis};
        const double from = read_anchor(args->in_anchors, args->in_anchors_rel, at, source[axis]);
        const double to = read_anchor(args->out_anchors, args->out_anchors_rel, at, canvas[axis]);
        double length = (double)source[axis] - from;

        if (args->shapes)
            length = trunc(read_cell(args->shapes, at));
        else if (args->shapes_rel)
            length = ceil(read_fraction(args->shapes_rel, at, source[axis]));
        STK_TRY(check_inside(at, from, length, "its source", source[axis]));
        STK_TRY(check_inside(at, to, length, "the canvas", canvas[axis]));
        placement->from[axis] = (int64_t)from;
        placement->to[axis] = (int64_t)to;
        placement->shape[axis] = (int64_t)length;
    }
    return STK_OK;
}
