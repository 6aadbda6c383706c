#include "ops/readers/coco_outputs.h"

#include "base/arith.h"
#include "base/limit.h"
#include "kernels/convert/convert.h"

#include <string.h>

enum { BOXES = 1, LABELS, FIRST_OPTIONAL };

/* How far a box may stick out of its image, as a part of that side, and be taken for rounding. */
static const float hair = 0.01f;

typedef struct {
    int64_t objects, polygons, vertices, height, width, labels;
    stk_type id_type;
} extents;

static bool wants_polygons(const stk_coco_request *request)
{
    return request->polygon_masks || request->masks;
}

int stk_coco_count_outputs(const stk_coco_request *request)
{
    return 2 + 2 * wants_polygons(request) + request->pixelwise_masks + request->image_ids +
           request->category_ids;
}

static void shape_outputs(stk_workspace *ws, const stk_coco_request *request, extents e)
{
    int next = FIRST_OPTIONAL;

    stk_shape_output(ws, BOXES, STK_FLOAT32, 2, (int64_t[]){e.objects, 4});
    stk_shape_output(ws, LABELS, STK_INT32, 1, &e.objects);
    if (wants_polygons(request)) {
        stk_shape_output(ws, next++, STK_INT32, 2, (int64_t[]){e.polygons, 3});
        stk_shape_output(ws, next++, STK_FLOAT32, 2, (int64_t[]){e.vertices, 2});
    }
    if (request->pixelwise_masks)
        stk_tensor_set_layout(
            stk_shape_output(ws, next++, STK_INT32, 3, (int64_t[]){e.height, e.width, 1}), "HWC");
    if (request->image_ids)
        stk_shape_output(ws, next++, e.id_type, 1, (int64_t[]){1});
    if (request->category_ids)
        stk_shape_output(ws, next, STK_INT64, 1, &e.labels);
}

void stk_coco_infer_outputs(stk_workspace *ws, const stk_coco_request *request)
{
    shape_outputs(ws, request,
                  (extents){STK_UNKNOWN, STK_UNKNOWN, STK_UNKNOWN, STK_UNKNOWN, STK_UNKNOWN,
                            STK_UNKNOWN, STK_NO_TYPE});
}

/* One axis of a box: `box[0]` is its start, and `box[2]` its length and then perhaps its end. */
static void convert_span(float *box, float side, const stk_coco_settings *settings)
{
    float start = box[0], length = box[2], end = start + length;

    if (start < 0 && start >= -hair * side && end >= 0) {
        start = 0;
        length = end;
    }
    if (end > side && end <= side + hair * side && start <= side) {
        end = side;
        length = end - start;
    }
    const float unit = settings->ratio ? side : 1;
    box[0] = start / unit;
    box[2] = (settings->ltrb ? end : length) / unit;
}

static void fill_objects(const stk_coco *coco, const stk_coco_sample *sample, float *boxes,
                         int32_t *labels)
{
    for (uint64_t i = 0; i < sample->objects.count; i++, boxes += 4) {
        const stk_coco_object *object = &coco->objects.at[sample->objects.first + i];
        memcpy(boxes, object->box, sizeof object->box);
        convert_span(boxes, (float)sample->width, &coco->settings);
        convert_span(boxes + 1, (float)sample->height, &coco->settings);
        labels[i] = object->label;
    }
}

static void count_polygons(const stk_coco *coco, const stk_coco_sample *sample, extents *e)
{
    for (uint64_t i = 0; i < sample->objects.count; i++) {
        const stk_coco_object *object = &coco->objects.at[sample->objects.first + i];
        for (uint64_t k = 0; !object->is_rle && k < object->mask.count; k++) {
            e->polygons++;
            e->vertices += (int64_t)coco->polygons.at[object->mask.first + k].count / 2;
        }
    }
}

/* A row of `rows` counts vertices, or in the old format coordinates: `step` of those at a time. */
static void fill_polygons(const stk_coco *coco, const stk_coco_sample *sample, uint64_t step,
                          int32_t *rows, float *vertices)
{
    const bool ratio = coco->settings.ratio;
    const float units[] = {ratio ? (float)sample->width : 1, ratio ? (float)sample->height : 1};
    uint64_t written = 0;

    for (uint64_t i = 0; i < sample->objects.count; i++) {
        const stk_coco_object *object = &coco->objects.at[sample->objects.first + i];
        for (uint64_t k = 0; !object->is_rle && k < object->mask.count; k++) {
            const stk_coco_range polygon = coco->polygons.at[object->mask.first + k];
            *rows++ = (int32_t)i;
            *rows++ = (int32_t)(written / step);
            for (uint64_t at = 0; at < polygon.count; at++)
                vertices[written++] = coco->coordinates.at[polygon.first + at] / units[at % 2];
            *rows++ = (int32_t)(written / step);
        }
    }
}

static stk_status paint(stk_workspace *ws, const stk_coco *coco, const stk_coco_sample *sample,
                        int32_t *pixels)
{
    uint8_t *scratch = stk_scratch(ws, (size_t)sample->width * (size_t)sample->height);

    if (!scratch)
        return STK_ERROR_MEMORY;
    stk_coco_rasterize(coco, sample, pixels, scratch);
    return STK_OK;
}

stk_status stk_coco_fill_outputs(stk_workspace *ws, const stk_coco_request *request,
                                 const stk_coco *coco, const stk_coco_sample *sample,
                                 stk_type id_type)
{
    extents e = {.objects = (int64_t)sample->objects.count,
                 .height = sample->height,
                 .width = sample->width,
                 .labels = (int64_t)coco->category_ids.count,
                 .id_type = id_type};
    int next = FIRST_OPTIONAL;

    if (wants_polygons(request))
        count_polygons(coco, sample, &e);
    if (request->pixelwise_masks)
        STK_TRY(stk_check_limit(STK_LIMIT_PIXELS, e.height * e.width));
    shape_outputs(ws, request, e);
    for (int i = BOXES; i < stk_output_count(ws); i++)
        STK_TRY(stk_allocate_output(ws, i));

    fill_objects(coco, sample, stk_output(ws, BOXES)->data, stk_output(ws, LABELS)->data);
    if (wants_polygons(request)) {
        fill_polygons(coco, sample, request->masks ? 1 : 2, stk_output(ws, next)->data,
                      stk_output(ws, next + 1)->data);
        next += 2;
    }
    if (request->pixelwise_masks)
        STK_TRY(paint(ws, coco, sample, stk_output(ws, next++)->data));
    if (request->image_ids)
        stk_convert(stk_output(ws, next++)->data, id_type, &sample->id, STK_INT64, 1);
    if (request->category_ids)
        stk_convert(stk_output(ws, next)->data, STK_INT64, coco->category_ids.at, STK_INT64,
                    e.labels);
    return STK_OK;
}
