#include "base/arith.h"
#include "ops/warp/pillow_rotation.h"
#include "ops/warp/warping.h"

#include <math.h>

typedef struct {
    const stk_tensor *angle, *axis, *center;
    bool keep_size;
    stk_warping_args warping;
} rotate_args;

static const stk_param params[] = {
    STK_PER_FRAME(rotate_args, angle, .required = true,
                  .doc = "In degrees: counter-clockwise for an image, and for a volume as in "
                         "`transforms.rotation`. It may be per frame."),
    STK_PER_FRAME(rotate_args, axis, .optional = true,
                  .doc = "Only for volumes: the direction (x, y, z) to turn about. It may be per "
                         "frame."),
    STK_PER_FRAME(rotate_args, center, .optional = true,
                  .doc = "Only with compat='pillow': the point (x, y) to turn about, from the top "
                         "left corner. As in Pillow, the canvas does not move with it."),
    STK_PARAM(BOOL, rotate_args, keep_size,
              .doc = "Whether the result has the size of the input, where no `size` is given."),
    STK_GROUP(rotate_args, warping, stk_warping_params),
    {0},
};

/* Halfway between two axes, rounding decides which is closest, and so the size of the canvas. This
 * is the angle that DALI sees: a float32 number of radians. */
static double rounded_angle(double degrees)
{
    return (float)fmod(degrees, 720) * (float)(M_PI / 180) * (180 / M_PI);
}

/* From output to input, about the origin. */
static stk_status read_rotation(const rotate_args *args, int ndim, bool rounded, stk_frames *frames,
                                stk_affine *map)
{
    stk_numbers angle, axis;

    STK_TRY(stk_read_frame_exactly(frames, "angle", args->angle, 1, &angle));
    const double degrees = rounded ? rounded_angle(angle.at[0]) : angle.at[0];
    if (ndim == 2) {
        *map = stk_affine_rotation(degrees);
        return STK_OK;
    }
    STK_TRY(stk_read_frame_exactly(frames, "axis", args->axis, 3, &axis));
    return stk_affine_rotation_about(axis.at, -degrees, map);
}

static stk_status make_map(const stk_workspace *ws, const stk_warp *warp, stk_frames *frames,
                           stk_affine *map)
{
    double in_centre[3], out_centre[3];

    STK_TRY(read_rotation(stk_args(ws), warp->ndim, false, frames, map));
    for (int i = 0; i < 3; i++) {
        in_centre[i] = (double)warp->in.extent[i] / 2;
        out_centre[i] = (double)warp->out.extent[i] / 2;
    }
    stk_affine_anchor(map, out_centre, in_centre);
    return STK_OK;
}

/* How long the turned input is along an axis of the output. */
static double turned_extent(const stk_warp *warp, const stk_affine *map, int axis)
{
    double extent = 0;

    for (int i = 0; i < warp->ndim; i++)
        extent += fabs(map->matrix[i][axis]) * (double)warp->in.extent[i];
    return extent;
}

/* For volumes, DALI compares these in single precision. */
static double abs_cosine(const stk_affine *map, int in_axis, int out_axis)
{
    const double cosine = fabs(map->matrix[in_axis][out_axis]);

    return map->ndim == 3 ? (float)cosine : cosine;
}

/* The axis of the input that lies closest to an axis of the output. */
static int closest_axis(const stk_affine *map, int axis)
{
    int closest = axis;

    for (int i = 0; i < map->ndim; i++)
        if (abs_cosine(map, i, axis) > abs_cosine(map, closest, axis))
            closest = i;
    return closest;
}

/* The least canvas that holds every frame. An extent is odd if that of the closest input axis is,
 * in most frames: the pixels near the centre then stay on the grid, and sharp. */
static stk_status fit_canvas(const stk_workspace *ws, stk_warp *warp)
{
    double extent[3] = {0};
    int64_t odd[3] = {0};
    stk_frames frames = {0};
    stk_affine map;

    for (; frames.index < STK_MAX(frames.count, 1); frames.index++) {
        STK_TRY(read_rotation(stk_args(ws), warp->ndim, true, &frames, &map));
        for (int i = 0; i < warp->ndim; i++) {
            extent[i] = fmax(extent[i], turned_extent(warp, &map, i));
            odd[i] += warp->in.extent[closest_axis(&map, i)] % 2;
        }
    }
    for (int i = 0; i < warp->ndim; i++) {
        const int64_t least = (int64_t)fmin(ceil(extent[i] - 0.01), 0x1p62);
        const bool is_odd = least % 2 != 0, wants_odd = 2 * odd[i] > frames.index;

        warp->out.extent[i] = is_odd == wants_odd ? least : least + 1;
    }
    return STK_OK;
}

static stk_status read_pillow_rotation(const rotate_args *args, const int64_t *extent,
                                       stk_frames *frames, stk_pillow_rotation *rotation)
{
    stk_numbers angle, center;

    STK_TRY(stk_read_frame_exactly(frames, "angle", args->angle, 1, &angle));
    if (args->center)
        STK_TRY(stk_read_frame_exactly(frames, "center", args->center, 2, &center));
    *rotation = stk_pillow_rotate(extent, angle.at[0], args->center ? center.at : NULL);
    return STK_OK;
}

static stk_status make_pillow_map(const stk_workspace *ws, const stk_warp *warp, stk_frames *frames,
                                  stk_affine *map)
{
    stk_pillow_rotation rotation;

    STK_TRY(read_pillow_rotation(stk_args(ws), warp->in.extent, frames, &rotation));
    *map = stk_pillow_rotation_onto(&rotation, warp->out.extent);
    return STK_OK;
}

static stk_status fit_pillow_canvas(const stk_workspace *ws, stk_warp *warp)
{
    stk_pillow_rotation rotation;

    warp->out.extent[0] = warp->out.extent[1] = 0;
    for (stk_frames frames = {.precise = true}; frames.index < STK_MAX(frames.count, 1);
         frames.index++) {
        STK_TRY(read_pillow_rotation(stk_args(ws), warp->in.extent, &frames, &rotation));
        for (int i = 0; i < 2; i++) {
            const int64_t extent = stk_pillow_rotation_canvas(&rotation, i);
            warp->out.extent[i] = STK_MAX(warp->out.extent[i], extent);
        }
    }
    return STK_OK;
}

static bool as_pillow(const rotate_args *args)
{
    return args->warping.compat == STK_AS_PILLOW;
}

static stk_warping_sizer *sizer(const rotate_args *args)
{
    if (args->keep_size)
        return NULL;
    return as_pillow(args) ? fit_pillow_canvas : fit_canvas;
}

static stk_status infer(stk_workspace *ws)
{
    const rotate_args *args = stk_args(ws);
    bool constant;
    stk_affine map;

    if (stk_given(ws, &args->center) && !as_pillow(args))
        return stk_fail(STK_ERROR_ARGUMENT, "'center' needs compat='pillow'");
    if (args->center)
        STK_TRY(
            stk_read_frame_exactly(&(stk_frames){0}, "center", args->center, 2, &(stk_numbers){0}));
    STK_TRY(stk_check_frame_constants(ws, params, &constant));
    STK_TRY(stk_warping_infer(ws, &args->warping, sizer(args)));
    const bool deep = stk_tensor_axis(stk_output(ws, 0), 'D') >= 0;
    return constant ? read_rotation(args, 2 + deep, false, &(stk_frames){0}, &map) : STK_OK;
}

static stk_status setup(stk_workspace *ws)
{
    const rotate_args *args = stk_args(ws);

    return stk_warping_setup(ws, &args->warping, sizer(args),
                             as_pillow(args) ? make_pillow_map : make_map);
}

const stk_op stk_op_rotate = {
    .size = sizeof(stk_op),
    .name = "rotate",
    .doc = "Rotates an image or a volume about its centre. By default the result is just large "
           "enough to hold it." STK_WARPING_DOC,
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(rotate_args),
    .job_size = sizeof(stk_warping_job),
    .infer = infer,
    .setup = setup,
    .run = stk_warping_run,
    .launch = stk_warping_run,
};
