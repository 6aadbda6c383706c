/* The spellings of a mask: polygons, and run lengths as numbers or packed into a string. */
#include "base/error.h"
#include "formats/coco/entries.h"

#include <inttypes.h>

static stk_status end_polygon(stk_segmentation_reader *reader, stk_coco *coco,
                              stk_coco_object *object)
{
    const stk_coco_range polygon = {reader->first_coordinate,
                                    coco->coordinates.count - reader->first_coordinate};

    if (polygon.count % 2)
        return stk_fail(STK_ERROR_DATA,
                        "a polygon must have an x and a y for each vertex, but has %" PRIu64
                        " numbers",
                        polygon.count);
    if (polygon.count == 0)
        return STK_OK;
    reader->first_coordinate = coco->coordinates.count;
    object->mask.count++;
    return STK_COCO_PUSH(coco->polygons, polygon);
}

/* [[x, y], [x, y], [x, y]] is one polygon, and not three of one vertex each. */
static void join_points(stk_coco *coco, stk_coco_range *mask)
{
    if (mask->count < 3)
        return;
    stk_coco_range *first = &coco->polygons.at[mask->first];
    if (coco->coordinates.count - first->first != 2 * mask->count)
        return;
    first->count = 2 * mask->count;
    mask->count = 1;
    coco->polygons.count = mask->first + 1;
}

static stk_status read_polygons(stk_segmentation_reader *reader, const stk_token *token,
                                int64_t depth, stk_coco *coco, stk_coco_object *object)
{
    float coordinate = 0;

    if (token->kind == STK_TOKEN_END) {
        if (depth <= 1)
            STK_TRY(end_polygon(reader, coco, object));
        if (depth == 0)
            join_points(coco, &object->mask);
        return STK_OK;
    }
    if (token->kind == STK_TOKEN_ARRAY && depth <= 2)
        return STK_OK;
    STK_TRY(stk_read_coordinate(token, "a coordinate in `segmentation`", &coordinate));
    return STK_COCO_PUSH(coco->coordinates, coordinate);
}

static stk_status add_run(stk_coco *coco, stk_coco_range *mask, int64_t run)
{
    if (run < 0 || run > UINT32_MAX)
        return stk_fail(STK_ERROR_DATA, "`counts` has a run of %" PRId64 " pixels", run);
    mask->count++;
    return STK_COCO_PUSH(coco->runs, (uint32_t)run);
}

/* A number is signed, in digits of five bits from the lowest, each with a bit that says whether
 * more follow. From the fourth run on, it is the change from the last run of the same colour. */
static stk_status unpack_runs(const stk_token *token, stk_coco *coco, stk_coco_range *mask)
{
    enum { BITS = 5, SIGN = 16, MORE = 32, LONGEST = 7 * BITS };
    int64_t number = 0;
    int shift = 0;

    for (size_t i = 0; i < token->length; i++) {
        const int digit = token->text[i] - '0';
        if (digit < 0 || digit >= 2 * MORE || shift == LONGEST)
            return stk_fail(STK_ERROR_DATA, "`counts` is damaged at its character %zu", i + 1);
        number |= (int64_t)(digit % MORE) << shift;
        shift += BITS;
        if (digit & MORE)
            continue;
        if (digit & SIGN)
            number -= (int64_t)1 << shift;
        if (mask->count >= 3)
            number += coco->runs.at[coco->runs.count - 2];
        STK_TRY(add_run(coco, mask, number));
        number = shift = 0;
    }
    return shift ? stk_fail(STK_ERROR_DATA, "`counts` ends within a number") : STK_OK;
}

static stk_status check_runs(const stk_segmentation_reader *reader, const stk_coco *coco,
                             const stk_coco_annotation *annotation)
{
    const stk_coco_range mask = annotation->object.mask;
    const int32_t height = annotation->mask_size[0], width = annotation->mask_size[1];
    int64_t covered = 0;

    if (reader->sizes != 2)
        return stk_fail(STK_ERROR_DATA, "an RLE needs a `size` of [height, width]");
    for (uint64_t i = 0; i < mask.count; i++)
        covered += coco->runs.at[mask.first + i];
    if (covered != (int64_t)height * width)
        return stk_fail(STK_ERROR_DATA,
                        "`counts` covers %" PRId64 " pixels, but `size` is [%d, %d]", covered,
                        height, width);
    return STK_OK;
}

static stk_status read_rle(stk_segmentation_reader *reader, const stk_token *token, int64_t depth,
                           stk_coco *coco, stk_coco_annotation *annotation)
{
    int64_t run;

    if (depth == 0)
        return check_runs(reader, coco, annotation);
    if (depth == 1 && token->kind == STK_TOKEN_KEY)
        reader->field = stk_token_is(token, "size")     ? STK_RLE_SIZE
                        : stk_token_is(token, "counts") ? STK_RLE_COUNTS
                                                        : STK_RLE_OTHER;
    if (depth == 1 && token->kind == STK_TOKEN_STRING && reader->field == STK_RLE_COUNTS)
        return unpack_runs(token, coco, &annotation->object.mask);
    if (depth == 1 || reader->field == STK_RLE_OTHER)
        return STK_OK;
    if (reader->field == STK_RLE_SIZE) {
        if (reader->sizes == 2)
            return stk_fail(STK_ERROR_DATA, "`size` must be [height, width], but is longer");
        return stk_read_extent(token, "`size`", &annotation->mask_size[reader->sizes++]);
    }
    if (!stk_token_to_integer(token, &run))
        return stk_refuse_token(token, "a run in `counts`", "an integer");
    return add_run(coco, &annotation->object.mask, run);
}

stk_status stk_read_segmentation(stk_segmentation_reader *reader, const stk_token *token,
                                 int64_t depth, stk_coco *coco, stk_coco_annotation *annotation)
{
    stk_coco_object *object = &annotation->object;

    if (depth > 0 || token->kind == STK_TOKEN_END)
        return object->is_rle ? read_rle(reader, token, depth, coco, annotation)
                              : read_polygons(reader, token, depth, coco, object);
    if (token->kind == STK_TOKEN_NULL || token->length == 0)
        return STK_OK;
    if (token->kind != STK_TOKEN_ARRAY && token->kind != STK_TOKEN_OBJECT)
        return stk_refuse_token(token, "`segmentation`", "a list of polygons or an RLE");
    *reader = (stk_segmentation_reader){.first_coordinate = coco->coordinates.count};
    object->is_rle = token->kind == STK_TOKEN_OBJECT;
    object->mask.first = object->is_rle ? coco->runs.count : coco->polygons.count;
    return STK_OK;
}
