#include "base/alloc.h"
#include "base/arith.h"
#include "ops/common/arguments.h"
#include "ops/segmentation/objects.h"
#include "tensor/tensor.h"
#include "tensor/type.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

typedef struct {
    int64_t background;
    stk_ints classes;
    stk_floats class_weights;
    float foreground_prob;
    enum { ANCHOR_SHAPE, START_END, BOX } format;
    bool ignore_class;
    int64_t k_largest;
    bool output_class;
    stk_ints threshold;
} bbox_args;

static const stk_param params[] = {
    STK_PARAM(INT, bbox_args, background, .per_sample = true, .min = INT32_MIN, .max = INT32_MAX,
              .doc = "The label of what is no object. If `classes` has 0, the default is one below "
                     "their least."),
    STK_PARAM(INTS, bbox_args, classes, .optional = true, .per_sample = true, .min = INT32_MIN + 1,
              .max = INT32_MAX,
              .doc = "The labels to choose from; by default, all but the background."),
    STK_PARAM(FLOATS, bbox_args, class_weights, .optional = true, .per_sample = true, .min = 0,
              .max = FLT_MAX,
              .doc = "How likely each of `classes` is, in any unit. Without `classes`, they stand "
                     "for the labels from 0 on, leaving out the background."),
    STK_PARAM(FLOAT, bbox_args, foreground_prob, .value = 1, .per_sample = true, .min = 0, .max = 1,
              .doc = "The probability of looking for an object at all."),
    STK_PARAM(CHOICE, bbox_args, format, .choices = STK_WORDS("anchor_shape", "start_end", "box"),
              .text = "anchor_shape",
              .doc = "The outputs: the start and the extents; the start and the exclusive end; or "
                     "those two in one list."),
    STK_PARAM(BOOL, bbox_args, ignore_class,
              .doc = "Draws among all objects at once, and not a class first. Objects of different "
                     "classes stay apart. Excludes `classes`, `class_weights` and `output_class`."),
    STK_PARAM(INT, bbox_args, k_largest, .optional = true, .min = 1, .max = INFINITY,
              .doc = "Draws only among this many boxes of the greatest volume: of the chosen "
                     "class, or of all with `ignore_class`."),
    STK_PARAM(BOOL, bbox_args, output_class,
              .doc =
                  "Adds an output with the object's label, or the background if none was chosen."),
    STK_PARAM(INTS, bbox_args, threshold, .optional = true, .per_sample = true,
              .max_count = STK_MAX_RANK,
              .doc = "The least extent of a box: one for all axes, or one for each."),
    STK_HINT(BOOL, cache_objects),
    {0},
};

static int count_outputs(const void *given)
{
    const bbox_args *args = given;

    return (args->format == BOX ? 1 : 2) + args->output_class;
}

static bool lists(stk_ints classes, int64_t label)
{
    for (int64_t i = 0; i < classes.count; i++)
        if (classes.at[i] == label)
            return true;
    return false;
}

static stk_status check_classes(const stk_workspace *ws, const bbox_args *args)
{
    if (args->ignore_class && (stk_given(ws, &args->classes) ||
                               stk_given(ws, &args->class_weights) || args->output_class))
        return stk_fail(STK_ERROR_ARGUMENT, "'ignore_class' cannot be combined with 'classes', "
                                            "'class_weights' or 'output_class'");
    if (!stk_given(ws, &args->classes) || !stk_is_known(ws, &args->classes))
        return STK_OK;
    if (stk_given(ws, &args->class_weights) && stk_is_known(ws, &args->class_weights) &&
        args->class_weights.count != args->classes.count)
        return stk_fail(STK_ERROR_ARGUMENT,
                        "'class_weights' needs a value for each of the %" PRId64
                        " classes; got %" PRId64,
                        args->classes.count, args->class_weights.count);
    if (stk_given(ws, &args->background) && stk_is_known(ws, &args->background) &&
        lists(args->classes, args->background))
        return stk_fail(STK_ERROR_ARGUMENT,
                        "'classes' must not have the background, which is %" PRId64,
                        args->background);
    return STK_OK;
}

static stk_status check_mask(const bbox_args *args, const stk_tensor *mask)
{
    if (stk_type_is_float(mask->type) || mask->ndim == 0)
        return stk_fail(STK_ERROR_DATA, "a mask must be an array of integers or bools; got %s",
                        stk_describe(mask).text);
    for (int axis = 0; axis < mask->ndim; axis++)
        if (mask->shape[axis] > INT32_MAX)
            return stk_fail(STK_ERROR_DATA, "a mask's extents must fit in int32; got %s",
                            stk_describe(mask).text);
    if (mask->ndim == STK_UNKNOWN)
        return STK_OK;
    return stk_check_per_axis("threshold", args->threshold.count, mask->ndim);
}

static stk_status describe(stk_workspace *ws)
{
    const bbox_args *args = stk_args(ws);
    const stk_tensor *mask = stk_input(ws, 0);
    const int parts = args->format == BOX ? 1 : 2;
    const int64_t length = (int64_t)mask->ndim * (2 / parts);

    STK_TRY(check_classes(ws, args));
    STK_TRY(check_mask(args, mask));
    for (int i = 0; i < parts; i++)
        stk_shape_output(ws, i, STK_INT32, 1, mask->ndim == STK_UNKNOWN ? NULL : &length);
    if (args->output_class)
        stk_shape_output(ws, parts, STK_INT32, 0, NULL);
    return STK_OK;
}

static int64_t background_of(const bbox_args *args)
{
    int64_t least = 0;

    if (!lists(args->classes, args->background))
        return args->background;
    for (int64_t i = 0; i < args->classes.count; i++)
        least = STK_MIN(least, args->classes.at[i]);
    return least - 1;
}

static double weight_of(const stk_workspace *ws, int64_t label)
{
    const bbox_args *args = stk_args(ws);
    const stk_floats weights = args->class_weights;
    double weight = 0;

    if (stk_given(ws, &args->classes)) {
        for (int64_t i = 0; i < args->classes.count; i++)
            if (args->classes.at[i] == label)
                weight += weights.count ? weights.at[i] : 1;
        return weight;
    }
    if (!stk_given(ws, &args->class_weights))
        return 1;
    const int64_t place = label - (args->background >= 0 && label > args->background);
    return place >= 0 && place < weights.count ? weights.at[place] : 0;
}

typedef struct {
    int64_t group; /* its label, or 0 for all if classes are ignored */
    int64_t volume;
    const stk_mask_object *object;
} candidate;

typedef struct {
    candidate *at;
    size_t count;
} candidates;

static void list_candidates(const stk_workspace *ws, const stk_mask_objects *objects,
                            candidates *list)
{
    const bbox_args *args = stk_args(ws);
    const stk_ints least = args->threshold;
    const int ndim = stk_input(ws, 0)->ndim;

    for (size_t i = 0; i < objects->count; i++) {
        const stk_mask_object *object = &objects->at[i];
        int64_t volume = 1;

        for (int axis = 0; axis < ndim; axis++) {
            const int64_t extent = object->end[axis] - object->start[axis];
            volume = extent < STK_NTH_OR(least, axis, 0) ? 0 : volume * extent;
        }
        if (volume > 0 && weight_of(ws, object->label) > 0)
            list->at[list->count++] =
                (candidate){args->ignore_class ? 0 : object->label, volume, object};
    }
}

/* By group, and in each the largest first. */
static int compare_candidates(const void *first, const void *second)
{
    const candidate *a = first, *b = second;

    if (a->group != b->group)
        return a->group < b->group ? -1 : 1;
    if (a->volume != b->volume)
        return a->volume > b->volume ? -1 : 1;
    return (a->object > b->object) - (a->object < b->object);
}

/* Each group in turn may replace the one chosen so far, by its share of the weight so far. */
static candidates draw_group(const stk_workspace *ws, candidates all, stk_random *random)
{
    candidates chosen = all;
    double total = 0;

    for (size_t first = 0, end = 0; first < all.count; first = end) {
        const double weight = weight_of(ws, all.at[first].object->label);

        while (end < all.count && all.at[end].group == all.at[first].group)
            end++;
        total += weight;
        if (stk_random_uniform(random) < weight / total)
            chosen = (candidates){all.at + first, end - first};
    }
    return chosen;
}

/* Leaves `*chosen` as it is if no object qualifies. */
static stk_status draw_object(stk_workspace *ws, const stk_mask_objects *objects,
                              stk_random *random, stk_mask_object *chosen)
{
    const bbox_args *args = stk_args(ws);

    if (objects->count == 0)
        return STK_OK;
    candidates all = {stk_scratch(ws, objects->count * sizeof *all.at), 0};
    if (!all.at)
        return STK_ERROR_MEMORY;
    list_candidates(ws, objects, &all);
    if (all.count == 0)
        return STK_OK;
    qsort(all.at, all.count, sizeof *all.at, compare_candidates);

    candidates group = draw_group(ws, all, random);
    if (stk_given(ws, &args->k_largest))
        group.count = STK_MIN(group.count, (size_t)args->k_largest);
    *chosen = *group.at[stk_random_below(random, group.count)].object;
    return STK_OK;
}

static stk_status write_box(stk_workspace *ws, const stk_mask_object *box)
{
    const bbox_args *args = stk_args(ws);
    const stk_tensor *mask = stk_input(ws, 0);
    int32_t *start = stk_output(ws, 0)->data;
    int32_t *second = args->format == BOX ? start + mask->ndim : stk_output(ws, 1)->data;

    for (int axis = 0; axis < mask->ndim; axis++) {
        start[axis] = box->start[axis];
        second[axis] = box->end[axis] - (args->format == ANCHOR_SHAPE ? box->start[axis] : 0);
    }
    if (!args->output_class)
        return STK_OK;
    if (box->label < INT32_MIN || box->label > INT32_MAX)
        return stk_fail(STK_ERROR_DATA,
                        "'output_class' needs labels that fit in int32; got %" PRId64, box->label);
    *(int32_t *)stk_output(ws, stk_output_count(ws) - 1)->data = (int32_t)box->label;
    return STK_OK;
}

static stk_status run(stk_workspace *ws)
{
    const bbox_args *args = stk_args(ws);
    const stk_tensor *mask = stk_input(ws, 0);
    stk_random random = stk_sample_random(ws);
    stk_mask_object box = {.label = background_of(args)};

    for (int axis = 0; axis < mask->ndim; axis++)
        box.end[axis] = (int32_t)mask->shape[axis];
    if (stk_random_uniform(&random) < args->foreground_prob) {
        stk_mask_objects objects;
        stk_status status = stk_find_mask_objects(mask, box.label, &objects);

        if (status == STK_OK)
            status = draw_object(ws, &objects, &random, &box);
        stk_free(objects.at);
        STK_TRY(status);
    }
    return write_box(ws, &box);
}

const stk_op stk_op_segmentation_random_object_bbox = {
    .size = sizeof(stk_op),
    .name = "segmentation.random_object_bbox",
    .doc = "Draws a class among those that have a suitable object in a mask, then one of those "
           "objects, and gives its bounding box as int32. An object is a set of pixels with one "
           "label that are joined by faces. If there is none, the box is the whole mask.",
    .min_inputs = 1,
    .max_inputs = 1,
    .count_outputs = count_outputs,
    .params = params,
    .args_size = sizeof(bbox_args),
    .traits = STK_OP_RANDOM,
    .infer = describe,
    .setup = describe,
    .run = run,
};
