#include "kernels/convert/convert.h"
#include "ops/common/describe.h"
#include "tensor/tensor.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    bool reindex_masks;
} select_args;

enum { MASK_IDS, POLYGONS, VERTICES };
enum { MASK, FIRST, END, COLUMNS };

/* A mask id with its place among the ids, or the place of a polygon's mask with its row. */
typedef struct {
    int64_t key, place;
} pair;

typedef struct {
    int64_t (*rows)[COLUMNS];
    pair *chosen; /* in the order of the output */
    int64_t polygons, vertices;
} selection;

static const stk_param params[] = {
    STK_PARAM(BOOL, select_args, reindex_masks,
              .doc = "Replaces each mask's id by its place in the first input."),
    {0},
};

static stk_status check_inputs(const stk_workspace *ws)
{
    const stk_tensor *ids = stk_input(ws, MASK_IDS), *polygons = stk_input(ws, POLYGONS),
                     *vertices = stk_input(ws, VERTICES);

    if (!stk_may_hold_integers(ids) || ids->ndim > 1)
        return stk_fail(STK_ERROR_DATA, "the mask ids must be a list of integers, but are %s",
                        stk_describe(ids).text);
    if (!stk_may_hold_integers(polygons) || !stk_may_equal(polygons->ndim, 2) ||
        (polygons->ndim == 2 && !stk_may_equal(polygons->shape[1], COLUMNS)))
        return stk_fail(STK_ERROR_DATA, "the polygons must be integers of shape (N, 3), but are %s",
                        stk_describe(polygons).text);
    if (!stk_may_equal(vertices->ndim, 2))
        return stk_fail(STK_ERROR_DATA, "the vertices must have a row for each, but are %s",
                        stk_describe(vertices).text);
    return STK_OK;
}

static void shape_outputs(stk_workspace *ws, int64_t polygon_count, int64_t vertex_count)
{
    const stk_tensor *vertices = stk_input(ws, VERTICES);
    const int64_t coordinates = vertices->ndim == 2 ? vertices->shape[1] : STK_UNKNOWN;

    stk_shape_output(ws, 0, stk_input(ws, POLYGONS)->type, 2, (int64_t[]){polygon_count, COLUMNS});
    stk_shape_output(ws, 1, vertices->type, 2, (int64_t[]){vertex_count, coordinates});
}

static stk_status infer(stk_workspace *ws)
{
    STK_TRY(check_inputs(ws));
    shape_outputs(ws, STK_UNKNOWN, STK_UNKNOWN);
    return STK_OK;
}

static int compare_keys(const void *first, const void *second)
{
    const pair *a = first, *b = second;

    return (a->key > b->key) - (a->key < b->key);
}

static int compare_pairs(const void *first, const void *second)
{
    const pair *a = first, *b = second;

    return a->key != b->key ? compare_keys(a, b) : (a->place > b->place) - (a->place < b->place);
}

static void *widen(stk_workspace *ws, const stk_tensor *integers)
{
    const int64_t count = stk_tensor_volume(integers);
    int64_t *wide = stk_scratch(ws, (size_t)count * sizeof *wide);

    if (wide && count)
        stk_convert(wide, STK_INT64, integers->data, integers->type, count);
    return wide;
}

static stk_status sort_ids(const int64_t *ids, size_t count, pair *sorted)
{
    for (size_t i = 0; i < count; i++)
        sorted[i] = (pair){ids[i], (int64_t)i};
    qsort(sorted, count, sizeof *sorted, compare_keys);
    for (size_t i = 1; i < count; i++)
        if (sorted[i - 1].key == sorted[i].key)
            return stk_fail(STK_ERROR_DATA, "the mask id %" PRId64 " is given twice",
                            sorted[i].key);
    return STK_OK;
}

static stk_status choose(stk_workspace *ws, selection *s)
{
    const size_t id_count = (size_t)stk_tensor_volume(stk_input(ws, MASK_IDS));
    const int64_t row_count = stk_input(ws, POLYGONS)->shape[0];
    const int64_t vertex_count = stk_input(ws, VERTICES)->shape[0];
    const int64_t *ids = widen(ws, stk_input(ws, MASK_IDS));
    pair *sorted = stk_scratch(ws, id_count * sizeof *sorted);

    s->rows = widen(ws, stk_input(ws, POLYGONS));
    s->chosen = stk_scratch(ws, (size_t)row_count * sizeof *s->chosen);
    if (!ids || !sorted || !s->rows || !s->chosen)
        return STK_ERROR_MEMORY;
    STK_TRY(sort_ids(ids, id_count, sorted));
    for (int64_t i = 0; i < row_count; i++) {
        const int64_t *row = s->rows[i];
        const pair *id =
            bsearch(&(pair){row[MASK], 0}, sorted, id_count, sizeof *sorted, compare_keys);
        if (!id)
            continue;
        if (row[FIRST] < 0 || row[FIRST] > row[END] || row[END] > vertex_count)
            return stk_fail(STK_ERROR_DATA,
                            "polygon %" PRId64 " goes from vertex %" PRId64 " to %" PRId64
                            ", but there are %" PRId64,
                            i, row[FIRST], row[END], vertex_count);
        s->chosen[s->polygons++] = (pair){id->place, i};
        if (__builtin_add_overflow(s->vertices, row[END] - row[FIRST], &s->vertices))
            return stk_fail(STK_ERROR_DATA, "the polygons have too many vertices");
    }
    qsort(s->chosen, (size_t)s->polygons, sizeof *s->chosen, compare_pairs);
    return STK_OK;
}

static stk_status write_row(const stk_tensor *polygons, int64_t index, const int64_t *row)
{
    char *to = (char *)polygons->data + index * polygons->strides[0];
    int64_t kept[COLUMNS];

    stk_convert(to, polygons->type, row, STK_INT64, COLUMNS);
    stk_convert(kept, STK_INT64, to, polygons->type, COLUMNS);
    if (memcmp(kept, row, sizeof kept) != 0)
        return stk_fail(STK_ERROR_DATA, "the new row of polygon %" PRId64 " does not fit in %s",
                        index, stk_type_name(polygons->type));
    return STK_OK;
}

static stk_status run(stk_workspace *ws)
{
    const select_args *args = stk_args(ws);
    const stk_tensor *vertices = stk_input(ws, VERTICES);
    selection s = {0};

    STK_TRY(check_inputs(ws));
    STK_TRY(choose(ws, &s));
    shape_outputs(ws, s.polygons, s.vertices);
    STK_TRY(stk_allocate_output(ws, 0));
    STK_TRY(stk_allocate_output(ws, 1));

    const int64_t bytes = vertices->shape[1] * (int64_t)stk_type_size(vertices->type);
    for (int64_t i = 0, first = 0; i < s.polygons; i++) {
        const int64_t *row = s.rows[s.chosen[i].place], count = row[END] - row[FIRST];
        const int64_t mask = args->reindex_masks ? s.chosen[i].key : row[MASK];
        STK_TRY(write_row(stk_output(ws, 0), i, (int64_t[]){mask, first, first + count}));
        if (count > 0 && bytes > 0)
            memcpy((char *)stk_output(ws, 1)->data + first * bytes,
                   (const char *)vertices->data + row[FIRST] * bytes, (size_t)(count * bytes));
        first += count;
    }
    return STK_OK;
}

const stk_op stk_op_segmentation_select_masks = {
    .size = sizeof(stk_op),
    .name = "segmentation.select_masks",
    .doc = "Takes mask ids, and polygons and vertices as `readers.coco` gives them. Gives the "
           "polygons and vertices of just those masks, in the order of the ids. A mask may have "
           "no polygons, as a crowd does.",
    .min_inputs = 3,
    .max_inputs = 3,
    .outputs = 2,
    .params = params,
    .args_size = sizeof(select_args),
    .traits = STK_OP_OWN_MEMORY,
    .infer = infer,
    .run = run,
};
