#include "base/arith.h"
#include "preview/preview.h"

enum { MOST_CHANNELS = 4 }; /* of an axis with no name */

static bool is_short(const stk_tensor *samples, int count, int axis)
{
    for (int i = 0; i < count; i++)
        if (samples[i].shape[axis] > MOST_CHANNELS)
            return false;
    return true;
}

/* The last axis if it is short, and else the short one that is nearest before the last two. */
static int guess_channel_axis(const stk_tensor *samples, int count)
{
    const int ndim = samples->ndim;

    if (ndim > 2 && is_short(samples, count, ndim - 1))
        return ndim - 1;
    for (int axis = ndim - 3; axis >= 0; axis--)
        if (is_short(samples, count, axis))
            return axis;
    return STK_NONE;
}

stk_picture_axes stk_find_picture_axes(const stk_tensor *samples, int count)
{
    const stk_picture_axes named = {stk_tensor_axis(samples, 'H'), stk_tensor_axis(samples, 'W'),
                                    stk_tensor_axis(samples, 'C'), stk_tensor_axis(samples, 'F')};

    if (named.y >= 0 && named.x >= 0)
        return named;
    const int channel = guess_channel_axis(samples, count);
    const int x = samples->ndim - 1 - (channel == samples->ndim - 1);
    const bool has_frames = named.frame < x - 1 && named.frame != channel;
    return (stk_picture_axes){x - 1, x, channel, has_frames ? named.frame : STK_NONE};
}

int64_t stk_most_frames(const stk_tensor *samples, int count, stk_picture_axes axes)
{
    int64_t most = 1;

    for (int i = 0; axes.frame != STK_NONE && i < count; i++)
        most = STK_MAX(most, samples[i].shape[axes.frame]);
    return most;
}

static stk_picture picture_of(const stk_tensor *sample, stk_picture_axes axes, int64_t frame)
{
    const int64_t size = (int64_t)stk_type_size(sample->type);
    stk_picture picture = {.elements = *sample, .channels = 1};

    if (stk_tensor_volume(sample) == 0)
        return picture;
    stk_tensor_set_dense_strides(&picture.elements);
    const int64_t *strides = picture.elements.strides;
    for (int axis = 0; axis < sample->ndim; axis++) {
        const int64_t at = axis == axes.frame ? frame : sample->shape[axis] / 2;
        if (axis != axes.y && axis != axes.x && axis != axes.channel)
            picture.elements.data = (char *)picture.elements.data + at * strides[axis];
    }
    picture.height = axes.y == STK_NONE ? 1 : sample->shape[axes.y];
    picture.width = sample->shape[axes.x];
    picture.row_step = axes.y == STK_NONE ? 0 : strides[axes.y] / size;
    picture.column_step = strides[axes.x] / size;
    if (axes.channel != STK_NONE && sample->shape[axes.channel] >= STK_SHOWN_CHANNELS) {
        picture.channels = STK_SHOWN_CHANNELS;
        picture.channel_step = strides[axes.channel] / size;
    }
    return picture;
}

void stk_take_pictures(const stk_tensor *sample, stk_picture_axes axes, int count,
                       stk_picture *pictures)
{
    const int64_t frames = stk_tensor_volume(sample) ? stk_most_frames(sample, 1, axes) : 1;
    const int64_t shown = STK_MIN(frames, count), gaps = STK_MAX(shown - 1, 1);

    for (int i = 0; i < count; i++)
        pictures[i] = i < shown ? picture_of(sample, axes, (i * (frames - 1) + gaps / 2) / gaps)
                                : (stk_picture){.elements = *sample, .channels = 1};
}
