#include "ops/filters/planes.h"

#include "base/arith.h"
#include "base/limit.h"
#include "kernels/convert/convert.h"
#include "ops/common/describe.h"
#include "ops/common/image_layout.h"
#include "tensor/tensor.h"
#include "tensor/type.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static stk_status find_axes(const stk_tensor *in, stk_planes *planes)
{
    planes->first_axis = (int)strspn(in->layout, "FC");
    const char *spatial = in->layout + planes->first_axis;
    const char *rest = spatial + strcspn(spatial, "FC");

    planes->axes = in->layout[0] ? (int)(rest - spatial) : in->ndim;
    if (*rest && strcmp(rest, "C") != 0)
        return stk_fail(STK_ERROR_DATA,
                        "frames must come before the spatial axes, and channels before or after "
                        "them; got the layout '%s'",
                        in->layout);
    if (planes->axes < 1 || planes->axes > STK_FILTER_AXES)
        return stk_fail(STK_ERROR_DATA,
                        "the input needs 1 to 3 axes that its layout does not name F or C; got %s",
                        stk_describe(in).text);
    return STK_OK;
}

static void measure(const stk_tensor *in, stk_planes *planes)
{
    const int frame_axis = stk_tensor_axis(in, 'F'), end = planes->first_axis + planes->axes;

    for (int axis = 0; axis < STK_FILTER_AXES; axis++)
        planes->data.shape[axis] =
            axis < stk_first_filter_axis(planes) ? 1 : in->shape[end - STK_FILTER_AXES + axis];
    planes->data.channels = end < in->ndim ? in->shape[end] : 1;
    planes->frames = frame_axis < 0 ? STK_UNKNOWN : in->shape[frame_axis];
    if (stk_tensor_volume(in) == 0)
        return;
    planes->count = 1;
    for (int axis = 0; axis < planes->first_axis; axis++) {
        planes->count *= in->shape[axis];
        planes->planes_per_frame *= axis > frame_axis ? in->shape[axis] : 1;
    }
}

stk_status stk_find_planes(stk_workspace *ws, stk_type dtype, stk_planes *planes)
{
    const stk_tensor *in = stk_input(ws, 0);

    *planes = (stk_planes){
        .axes = STK_UNKNOWN,
        .frames = STK_UNKNOWN,
        .planes_per_frame = 1,
        .data = {.in_type = in->type, .out_type = stk_type_or(dtype, in->type)},
    };
    stk_output_like(ws, 0, in)->type = planes->data.out_type;
    if (!stk_rank_and_layout_are_known(in))
        return STK_OK;
    STK_TRY(find_axes(in, planes));
    if (stk_tensor_is_known(in))
        measure(in, planes);
    return STK_OK;
}

int64_t stk_frame_of_plane(const stk_planes *planes, int64_t plane)
{
    return planes->frames > 0 ? plane / planes->planes_per_frame % planes->frames : 0;
}

void *stk_plane_data(const stk_planes *planes, const stk_tensor *tensor, int64_t plane)
{
    return (char *)tensor->data + plane * ((int64_t)stk_tensor_bytes(tensor) / planes->count);
}

stk_status stk_frame_part(const stk_planes *planes, const char *name, const stk_tensor *whole,
                          int64_t frame, stk_tensor *part)
{
    *part = *whole;
    if (!stk_is_sequence(whole))
        return STK_OK;
    if (planes->frames == STK_UNKNOWN)
        return stk_fail(STK_ERROR_ARGUMENT,
                        "'%s' is given per frame, but the input has no axis named F", name);
    if (whole->shape[0] != planes->frames && whole->shape[0] != 1)
        return stk_fail(STK_ERROR_ARGUMENT,
                        "'%s' is given for %" PRId64 " frames, but the input has %" PRId64, name,
                        whole->shape[0], planes->frames);
    part->ndim--;
    part->layout[0] = '\0';
    memcpy(part->shape, whole->shape + 1, (size_t)part->ndim * sizeof *part->shape);
    stk_tensor_set_dense_strides(part);
    if (whole->shape[0] > 1 && frame > 0)
        part->data = (char *)whole->data + (size_t)frame * stk_tensor_bytes(part);
    return STK_OK;
}

stk_status stk_read_per_axis(const stk_planes *planes, const char *name, const stk_tensor *argument,
                             int64_t frame, double values[STK_FILTER_AXES])
{
    const int first = stk_first_filter_axis(planes), axes = STK_FILTER_AXES - first;
    double given[STK_FILTER_AXES];
    stk_tensor part;

    if (!argument)
        return STK_OK;
    STK_TRY(stk_frame_part(planes, name, argument, frame, &part));
    const int64_t count = stk_tensor_volume(argument) > 0 ? stk_tensor_volume(&part) : 0;
    if (count < 1 || count > axes || (count > 1 && count < planes->axes))
        return stk_fail(STK_ERROR_ARGUMENT,
                        "'%s' must have one value, or one for each spatial axis, not %" PRId64,
                        name, count);
    stk_convert(given, STK_FLOAT64, part.data, part.type, count);
    for (int axis = first; axis < STK_FILTER_AXES; axis++)
        values[axis] = given[STK_MAX(axis - STK_FILTER_AXES + count, 0)];
    return STK_OK;
}

stk_status stk_read_filter_size(const char *name, double number, int least, int greatest,
                                int64_t *size)
{
    const double whole = trunc(number);

    if (!(whole >= least && whole <= greatest) || (int)whole % 2 == 0)
        return stk_fail(STK_ERROR_ARGUMENT, "'%s' must be odd and between %d and %d, not %g", name,
                        least, greatest, number);
    *size = (int64_t)whole;
    return STK_OK;
}

stk_status stk_reserve_filter_scratch(stk_workspace *ws, stk_filter_scratch *scratch, int64_t bytes)
{
    if (bytes <= scratch->bytes)
        return STK_OK;
    STK_TRY(stk_check_limit(STK_LIMIT_SAMPLE_BYTES, bytes));
    /* Outgrown memory is not given back before the sample is done, so grow in few steps. */
    scratch->bytes = STK_MAX(bytes, 2 * scratch->bytes);
    scratch->memory = stk_scratch(ws, (size_t)scratch->bytes);
    return scratch->memory ? STK_OK : STK_ERROR_MEMORY;
}
