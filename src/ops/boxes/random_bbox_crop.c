#include "base/arith.h"
#include "kernels/convert/convert.h"
#include "ops/boxes/boxes.h"
#include "ops/boxes/crop_search.h"
#include "tensor/tensor.h"

#include <float.h>
#include <inttypes.h>
#include <string.h>

enum { ANCHOR, SHAPE, BOXES, LABELS };
enum { DEFAULT_ATTEMPTS = 100000, MOST_ATTEMPTS = 10000000 };

/* Boxes may lie this far outside their image. Any farther, and they are likely to be in pixels. */
#define MARGIN 0.05f

typedef struct {
    stk_floats thresholds, aspect_ratio, scaling;
    stk_ints crop_shape, input_shape;
    const char *bbox_layout, *shape_layout;
    int64_t num_attempts, total_num_attempts;
    stk_overlap_measure threshold_type;
    float bbox_prune_threshold;
    bool all_boxes_above_threshold, allow_no_crop, ltrb, output_bbox_indices;
} crop_args;

/* Pixels come out as floats, which are exact up to 2^24. */
#define EXTENTS                                                                                    \
    .optional = true, .per_sample = true, .min = 1, .max = 1 << 24, .min_count = 2, .max_count = 3

static const stk_param params[] = {
    STK_PARAM(FLOATS, crop_args, thresholds, .list = STK_LIST(0), .min = 0, .max = 1,
              .min_count = 1, .doc = "Least overlaps of boxes and window. One is drawn."),
    STK_PARAM(CHOICE, crop_args, threshold_type, .text = "iou",
              .choices = STK_WORDS("iou", "overlap"),
              .doc = "What an overlap is: the intersection over the union, or over the box."),
    STK_PARAM(BOOL, crop_args, all_boxes_above_threshold, .value = true,
              .doc = "Whether all boxes must reach the threshold, or one is enough."),
    STK_PARAM(BOOL, crop_args, allow_no_crop, .value = true,
              .doc = "Whether keeping the whole image is drawn as one more threshold. Must be "
                     "false with `crop_shape`."),
    STK_PARAM(FLOATS, crop_args, scaling, .list = STK_LIST(1, 1), .min = 0, .max = 1 << 24,
              .min_count = 2, .max_count = 2,
              .doc = "Range of each side of the window, over the image's."),
    STK_PARAM(FLOATS, crop_args, aspect_ratio, .list = STK_LIST(1, 1), .min = FLT_MIN,
              .max = FLT_MAX, .min_count = 2, .max_count = 6,
              .doc =
                  "Range of the window's width over its height; in a volume, one for all of x/y, "
                  "x/z and y/z, or one for each. Without `input_shape`, the image's own is 1."),
    STK_PARAM(INTS, crop_args, crop_shape, EXTENTS,
              .doc = "Instead of those two: the window's size in pixels. Needs `input_shape`, and "
                     "puts the anchor and the shape in pixels too."),
    STK_PARAM(INTS, crop_args, input_shape, EXTENTS, .doc = "The image's size in pixels."),
    STK_PARAM(STRING, crop_args, shape_layout, .optional = true,
              .doc = "The order of those two sizes. By default WH or WHD."),
    STK_PARAM(STRING, crop_args, bbox_layout, .optional = true,
              .doc = "The order of a box's numbers: x, y and z are starts, X, Y and Z ends, and W, "
                     "H and D extents. By default xyXY or xyzXYZ."),
    STK_LTRB_PARAM(crop_args, true),
    STK_PARAM(FLOAT, crop_args, bbox_prune_threshold, .optional = true, .min = 0, .max = 1,
              .doc = "Keep the boxes that have this share, and more than none, in the window. By "
                     "default, those whose centre is in it."),
    STK_PARAM(INT, crop_args, num_attempts, .value = 1, .min = 1, .max = INT32_MAX,
              .doc = "Windows to try before another threshold is drawn."),
    STK_PARAM(INT, crop_args, total_num_attempts, .value = -1, .min = -1, .max = MOST_ATTEMPTS,
              .doc = "Windows to try before the best is taken, with a warning: at most "
                     "10,000,000, so that the search ends. For 0 or -1, 100,000."),
    STK_PARAM(BOOL, crop_args, output_bbox_indices,
              .doc = "Also give the place that each box had in the input, as int32."),
    {0},
};

/* Where each axis is among a box's numbers. */
typedef struct {
    int ndim, start[3], end[3];
    bool has_extents; /* instead of ends */
} box_layout;

/* Whether `layout` has the first `count` of `letters` once each; if so, where. */
static bool find_letters(const char *layout, const char *letters, int count, int *places)
{
    for (int i = 0; i < count; i++) {
        const char *found = strchr(layout, letters[i]);
        if (!found)
            return false;
        places[i] = (int)(found - layout);
    }
    return true;
}

static stk_status read_box_layout(const crop_args *args, int ndim, box_layout *layout)
{
    static const char *const defaults[2][2] = {{"xyWH", "xyzWHD"}, {"xyXY", "xyzXYZ"}};
    const bool named = args->bbox_layout && args->bbox_layout[0];
    const char *text = named ? args->bbox_layout : defaults[args->ltrb][ndim == 3];
    const size_t length = strlen(text);

    *layout = (box_layout){.ndim = length == 6 ? 3 : 2};
    layout->has_extents = find_letters(text, "WHD", layout->ndim, layout->end);
    if ((length != 4 && length != 6) || !find_letters(text, "xyz", layout->ndim, layout->start) ||
        !(layout->has_extents || find_letters(text, "XYZ", layout->ndim, layout->end)))
        return stk_fail(STK_ERROR_ARGUMENT,
                        "'bbox_layout' must be xyXY, xyWH, xyzXYZ or xyzWHD, in any order; got "
                        "\"%s\"",
                        text);
    return STK_OK;
}

/* Puts a size, if it is given, in the order x, y, z. */
static stk_status read_extents(const crop_args *args, stk_ints given, int ndim, float *extents)
{
    const char *layout = args->shape_layout;
    int places[3] = {0, 1, 2};

    if (layout && layout[0] &&
        ((int)strlen(layout) != ndim || !find_letters(layout, "WHD", ndim, places)))
        return stk_fail(STK_ERROR_ARGUMENT, "'shape_layout' must be %.*s, in any order; got \"%s\"",
                        ndim, "WHD", layout);
    if (given.count && given.count != ndim)
        return stk_fail(STK_ERROR_ARGUMENT,
                        "'crop_shape' and 'input_shape' must have an extent for each of the "
                        "boxes' %d axes; got %" PRId64,
                        ndim, given.count);
    for (int axis = 0; axis < 3; axis++)
        extents[axis] = axis < given.count ? (float)given.at[places[axis]] : 1;
    return STK_OK;
}

static stk_status check_ranges(const char *name, stk_floats ranges)
{
    if (ranges.count != 2 && ranges.count != 6)
        return stk_fail(STK_ERROR_ARGUMENT, "'%s' must have 2 or 6 numbers; got %" PRId64, name,
                        ranges.count);
    for (int64_t i = 0; i < ranges.count; i += 2)
        if (ranges.at[i] > ranges.at[i + 1] || ranges.at[i + 1] == 0)
            return stk_fail(STK_ERROR_ARGUMENT,
                            "'%s' must run upwards, to more than 0; got %g to %g", name,
                            ranges.at[i], ranges.at[i + 1]);
    return STK_OK;
}

static stk_status check_arguments(const stk_workspace *ws)
{
    const crop_args *args = stk_args(ws);

    STK_TRY(check_ranges("scaling", args->scaling));
    STK_TRY(check_ranges("aspect_ratio", args->aspect_ratio));
    if (stk_given(ws, &args->ltrb) && stk_given(ws, &args->bbox_layout))
        return stk_fail(STK_ERROR_ARGUMENT, "'ltrb' cannot go with 'bbox_layout'");
    if (!stk_given(ws, &args->crop_shape))
        return STK_OK;
    if (!stk_given(ws, &args->input_shape))
        return stk_fail(STK_ERROR_ARGUMENT, "'crop_shape' needs 'input_shape'");
    if (stk_given(ws, &args->scaling) || stk_given(ws, &args->aspect_ratio))
        return stk_fail(STK_ERROR_ARGUMENT,
                        "'crop_shape' cannot go with 'scaling' or 'aspect_ratio'");
    if (args->allow_no_crop)
        return stk_fail(STK_ERROR_ARGUMENT, "'crop_shape' needs allow_no_crop=False");
    return STK_OK;
}

static bool has_labels(const stk_workspace *ws)
{
    return stk_input_count(ws) > 1;
}

static void shape_outputs(stk_workspace *ws, int64_t ndim, int64_t kept)
{
    const crop_args *args = stk_args(ws);
    const int64_t boxes[] = {kept, ndim == STK_UNKNOWN ? STK_UNKNOWN : 2 * ndim};

    stk_shape_output(ws, ANCHOR, STK_FLOAT32, 1, &ndim);
    stk_shape_output(ws, SHAPE, STK_FLOAT32, 1, &ndim);
    stk_shape_output(ws, BOXES, STK_FLOAT32, 2, boxes);
    if (has_labels(ws)) {
        stk_tensor *labels = stk_output_like(ws, LABELS, stk_input(ws, 1));
        labels->shape[0] = kept;
        stk_tensor_set_layout(labels, "");
    }
    if (args->output_bbox_indices)
        stk_shape_output(ws, stk_output_count(ws) - 1, STK_INT32, 1, &kept);
}

static stk_status infer(stk_workspace *ws)
{
    const crop_args *args = stk_args(ws);
    const size_t letters = args->shape_layout ? strlen(args->shape_layout) : 0;
    const int64_t extents = STK_MAX(args->crop_shape.count, args->input_shape.count);
    const int ndim = letters == 3 || extents == 3 ? 3 : 2;
    box_layout layout;
    float unused[3];

    STK_TRY(check_arguments(ws));
    STK_TRY(stk_check_coordinates(stk_input(ws, 0)));
    STK_TRY(read_box_layout(args, ndim, &layout));
    STK_TRY(read_extents(args, args->crop_shape, layout.ndim, unused));
    STK_TRY(read_extents(args, args->input_shape, layout.ndim, unused));
    shape_outputs(ws, STK_UNKNOWN, STK_UNKNOWN);
    return STK_OK;
}

/* An empty list of any shape stands for no boxes. */
static stk_status check_inputs(const stk_workspace *ws, box_layout *layout, int64_t *count)
{
    const crop_args *args = stk_args(ws);
    const stk_tensor *in = stk_input(ws, 0);
    const int64_t numbers = stk_tensor_volume(in), columns = in->ndim == 2 ? in->shape[1] : 0;
    const bool is_volume = columns ? columns == 6 : args->input_shape.count == 3;

    STK_TRY(stk_check_coordinates(in));
    STK_TRY(read_box_layout(args, is_volume ? 3 : 2, layout));
    *count = numbers ? in->shape[0] : 0;
    if (numbers && (columns != 2 * (int64_t)layout->ndim || *count > INT32_MAX))
        return stk_fail(STK_ERROR_DATA, "boxes must be rows of %d coordinates; got %s",
                        2 * layout->ndim, stk_describe(in).text);
    if (has_labels(ws) && (stk_input(ws, 1)->ndim == 0 || stk_input(ws, 1)->shape[0] != *count))
        return stk_fail(STK_ERROR_DATA, "each of the %" PRId64 " boxes needs a label; got %s",
                        *count, stk_describe(stk_input(ws, 1)).text);
    return STK_OK;
}

static stk_status read_box(const stk_tensor *in, const box_layout *layout, int64_t index,
                           stk_box *box)
{
    const int64_t columns = in->shape[1];
    float row[6];

    stk_convert(row, STK_FLOAT32, (const char *)in->data + index * in->strides[0], in->type,
                columns);
    *box = (stk_box){.end = {1, 1, 1}};
    for (int axis = 0; axis < layout->ndim; axis++) {
        const float start = row[layout->start[axis]];
        const float end = row[layout->end[axis]] + (layout->has_extents ? start : 0);
        if (!(start >= -MARGIN && start <= end && end <= 1 + MARGIN))
            return stk_fail(STK_ERROR_DATA,
                            "box %" PRId64 " runs from %g to %g along %c; it must run upwards, "
                            "between 0 and 1 as a fraction of the image",
                            index, start, end, "xyz"[axis]);
        box->start[axis] = STK_CLAMP(start, 0, 1);
        box->end[axis] = STK_CLAMP(end, 0, 1);
    }
    return STK_OK;
}

static void write_box(const box_layout *layout, const stk_box *window, const stk_box *box,
                      float *row)
{
    for (int axis = 0; axis < layout->ndim; axis++) {
        const float origin = window->start[axis], extent = window->end[axis] - origin;
        const float start = STK_CLAMP((box->start[axis] - origin) / extent, 0, 1);
        const float end = STK_CLAMP((box->end[axis] - origin) / extent, 0, 1);
        row[layout->start[axis]] = start;
        row[layout->end[axis]] = layout->has_extents ? end - start : end;
    }
}

static void write_kept(stk_workspace *ws, const stk_crop_search *search, const stk_box_crop *crop,
                       const box_layout *layout)
{
    const crop_args *args = stk_args(ws);
    const stk_tensor *labels = has_labels(ws) ? stk_input(ws, 1) : NULL;
    const size_t label_size =
        labels && search->count ? stk_tensor_bytes(labels) / (size_t)search->count : 0;
    float *boxes = stk_output(ws, BOXES)->data;
    size_t kept = 0;

    for (int32_t i = 0; i < search->count; i++) {
        if (!stk_crop_keeps_box(search, crop, &search->boxes[i]))
            continue;
        write_box(layout, &crop->window, &search->boxes[i],
                  boxes + kept * 2 * (size_t)layout->ndim);
        if (label_size)
            memcpy((char *)stk_output(ws, LABELS)->data + kept * label_size,
                   (const char *)labels->data + (size_t)i * label_size, label_size);
        if (args->output_bbox_indices)
            ((int32_t *)stk_output(ws, stk_output_count(ws) - 1)->data)[kept] = i;
        kept++;
    }
}

static stk_status write_outputs(stk_workspace *ws, const stk_crop_search *search,
                                const stk_box_crop *crop, const box_layout *layout)
{
    int64_t kept = 0;

    for (int64_t i = 0; i < search->count; i++)
        kept += stk_crop_keeps_box(search, crop, &search->boxes[i]);
    shape_outputs(ws, layout->ndim, kept);
    for (int i = 0; i < stk_output_count(ws); i++)
        STK_TRY(stk_allocate_output(ws, i));
    memcpy(stk_output(ws, ANCHOR)->data, crop->anchor, (size_t)layout->ndim * sizeof(float));
    memcpy(stk_output(ws, SHAPE)->data, crop->shape, (size_t)layout->ndim * sizeof(float));
    write_kept(ws, search, crop, layout);
    return STK_OK;
}

static stk_status describe_search(const stk_workspace *ws, int ndim, stk_crop_search *search)
{
    const crop_args *args = stk_args(ws);
    const bool prunes = stk_given(ws, &args->bbox_prune_threshold);

    *search = (stk_crop_search){
        .ndim = ndim,
        .fixed = args->crop_shape.count > 0,
        .scaling = args->scaling,
        .aspect_ratio = args->aspect_ratio,
        .thresholds = args->thresholds,
        .measure = args->threshold_type,
        .all_above = args->all_boxes_above_threshold,
        .allow_no_crop = args->allow_no_crop,
        .least_inside = prunes ? args->bbox_prune_threshold : -1,
        .attempts_per_threshold = args->num_attempts,
        .attempts = args->total_num_attempts > 0 ? args->total_num_attempts : DEFAULT_ATTEMPTS,
    };
    if (ndim == 2 && args->aspect_ratio.count != 2)
        return stk_fail(STK_ERROR_ARGUMENT, "'aspect_ratio' has 3 ranges, but the boxes are flat");
    STK_TRY(read_extents(args, args->input_shape, ndim, search->image));
    return read_extents(args, args->crop_shape, ndim, search->pixels);
}

static stk_status run(stk_workspace *ws)
{
    stk_random random = stk_sample_random(ws);
    stk_crop_search search;
    box_layout layout;
    stk_box_crop crop;
    int64_t count;

    STK_TRY(check_inputs(ws, &layout, &count));
    STK_TRY(describe_search(ws, layout.ndim, &search));
    stk_box *boxes = stk_scratch(ws, (size_t)count * sizeof *boxes);
    if (!boxes)
        return STK_ERROR_MEMORY;
    for (int64_t i = 0; i < count; i++)
        STK_TRY(read_box(stk_input(ws, 0), &layout, i, &boxes[i]));
    search.boxes = boxes;
    search.count = count;
    if (!stk_find_box_crop(&search, &random, &crop))
        stk_warn(ws, "no window met the conditions in %" PRId64 " attempts, so the best was taken",
                 search.attempts);
    return write_outputs(ws, &search, &crop, &layout);
}

static int count_outputs(const void *args)
{
    return 3 + ((const crop_args *)args)->output_bbox_indices;
}

const stk_op stk_op_random_bbox_crop = {
    .size = sizeof(stk_op),
    .name = "random_bbox_crop",
    .doc = "Draws a window that overlaps an image's boxes, and keeps at least one of them. Takes "
           "boxes, with coordinates from 0 to 1, and optionally their labels. Gives the window's "
           "anchor (x, y) and shape (width, height) for `slice` or `decoders.image_slice`, the "
           "boxes that are kept, clipped to the window and relative to it, and their labels.",
    .min_inputs = 1,
    .max_inputs = 2,
    .count_outputs = count_outputs,
    .params = params,
    .args_size = sizeof(crop_args),
    .traits = STK_OP_RANDOM | STK_OP_OWN_MEMORY | STK_OP_MORE_OUTPUTS,
    .infer = infer,
    .run = run,
};
