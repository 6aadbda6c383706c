/* One pass cuts each row into runs of equal pixels, and joins each run to those of its label that
 * it touches in the rows before it, by union and find. No image of labels is ever made. */
#include "ops/segmentation/objects.h"

#include "base/alloc.h"
#include "base/arith.h"
#include "ops/segmentation/uniform.h"
#include "tensor/type.h"

#define NO_OBJECT SIZE_MAX

typedef struct {
    int32_t start, end;
    int64_t label;
    size_t object;
} run;

typedef struct {
    const stk_tensor *mask;
    int64_t background;
    int inner; /* the axis that rows lie along */

    run *runs;
    size_t run_count, run_capacity;
    size_t *first_runs; /* of each row, and after the last */

    stk_mask_objects *objects; /* some are only parts of others */
    size_t *parents; /* an object's own index, or that of an earlier one that it is part of */
    size_t object_capacity, parent_capacity;
} search;

static int64_t label_at(const void *row, stk_type type, int64_t x)
{
#define LOAD(name, c_type, least, greatest)                                                        \
    case name:                                                                                     \
        return (int64_t)((const c_type *)row)[x];
    switch (type) {
        STK_EACH_INTEGER_TYPE(LOAD)
    default:
        return ((const uint8_t *)row)[x];
    }
#undef LOAD
}

/* A run ends at the first byte that differs from the one an element before it. */
static int32_t find_run_end(const char *row, int32_t start, int32_t width, int64_t size)
{
    const int64_t end = width * size;
    int64_t at = (start + INT64_C(1)) * size;

    while (at + 32 <= end && memcmp(row + at, row + at - size, 32) == 0)
        at += 32;
    while (at + 8 <= end && memcmp(row + at, row + at - size, 8) == 0)
        at += 8;
    while (at < end && row[at] == row[at - size])
        at++;
    return (int32_t)(at >> __builtin_ctzll((uint64_t)size));
}

static stk_status cut_into_runs(search *s, const char *row)
{
    const int32_t width = (int32_t)s->mask->shape[s->inner];
    const int64_t size = (int64_t)stk_type_size(s->mask->type);
    const bool uniform = stk_elements_are_equal(row, width, size);

    for (int32_t start = 0, end; start < width; start = end) {
        const int64_t label = label_at(row, s->mask->type, start);

        end = uniform ? width : find_run_end(row, start, width, size);
        if (label == s->background)
            continue;
        if (s->run_count == s->run_capacity)
            STK_TRY(STK_RESERVE(s->runs, s->run_capacity, s->run_count + 1));
        s->runs[s->run_count++] = (run){start, end, label, NO_OBJECT};
    }
    return STK_OK;
}

static size_t find_whole(const search *s, size_t object)
{
    while (s->parents[object] != object)
        object = s->parents[object] = s->parents[s->parents[object]];
    return object;
}

static void grow(stk_mask_object *object, const stk_mask_object *part)
{
    for (int axis = 0; axis < STK_MAX_RANK; axis++) {
        object->start[axis] = STK_MIN(object->start[axis], part->start[axis]);
        object->end[axis] = STK_MAX(object->end[axis], part->end[axis]);
    }
}

static void join(const search *s, run *later, const run *earlier)
{
    const size_t theirs = find_whole(s, earlier->object);
    const size_t ours = later->object == NO_OBJECT ? theirs : find_whole(s, later->object);

    later->object = STK_MIN(ours, theirs);
    s->parents[STK_MAX(ours, theirs)] = later->object;
}

static void join_rows(const search *s, int64_t row, int64_t earlier_row)
{
    size_t i = s->first_runs[row], j = s->first_runs[earlier_row];

    while (i < s->first_runs[row + 1] && j < s->first_runs[earlier_row + 1]) {
        run *a = &s->runs[i];
        const run *b = &s->runs[j];

        if (a->start < b->end && b->start < a->end && a->label == b->label)
            join(s, a, b);
        i += a->end <= b->end;
        j += b->end <= a->end;
    }
}

static stk_status add_object(search *s, const stk_mask_object *object, size_t *index)
{
    *index = s->objects->count;
    STK_TRY(STK_RESERVE(s->objects->at, s->object_capacity, *index + 1));
    STK_TRY(STK_RESERVE(s->parents, s->parent_capacity, *index + 1));
    s->objects->at[*index] = *object;
    s->parents[*index] = s->objects->count++;
    return STK_OK;
}

/* Gives each of the row's runs an object. `place` is the row's coordinates. */
static stk_status place_runs(search *s, int64_t row, const int32_t *place)
{
    stk_mask_object box = {0};
    int64_t distance = 1;

    for (int axis = s->inner - 1; axis >= 0; distance *= s->mask->shape[axis--]) {
        box.start[axis] = place[axis];
        box.end[axis] = place[axis] + 1;
        if (place[axis] > 0)
            join_rows(s, row, row - distance);
    }
    for (size_t i = s->first_runs[row]; i < s->run_count; i++) {
        run *r = &s->runs[i];

        box.label = r->label;
        box.start[s->inner] = r->start;
        box.end[s->inner] = r->end;
        if (r->object == NO_OBJECT)
            STK_TRY(add_object(s, &box, &r->object));
        else
            grow(&s->objects->at[r->object], &box);
    }
    return STK_OK;
}

/* Parts come after their parents, so going backwards each is complete when its turn comes. */
static void merge_parts(const search *s)
{
    stk_mask_objects *objects = s->objects;
    size_t kept = 0;

    for (size_t i = objects->count; i-- > 0;)
        grow(&objects->at[s->parents[i]], &objects->at[i]);
    for (size_t i = 0; i < objects->count; i++)
        if (s->parents[i] == i)
            objects->at[kept++] = objects->at[i];
    objects->count = kept;
}

static stk_status search_rows(search *s)
{
    const stk_tensor *mask = s->mask;
    const int64_t width = mask->shape[s->inner], rows = stk_tensor_volume(mask) / width;
    const int64_t row_bytes = width * (int64_t)stk_type_size(mask->type);
    int32_t place[STK_MAX_RANK] = {0};

    STK_TRY(STK_NEW(s->first_runs, rows + 1));
    for (int64_t row = 0; row < rows; row++) {
        STK_TRY(cut_into_runs(s, (const char *)mask->data + row * row_bytes));
        s->first_runs[row + 1] = s->run_count;
        if (s->run_count > s->first_runs[row])
            STK_TRY(place_runs(s, row, place));
        for (int axis = s->inner - 1; axis >= 0 && ++place[axis] == mask->shape[axis]; axis--)
            place[axis] = 0;
    }
    if (s->parents)
        merge_parts(s);
    return STK_OK;
}

stk_status stk_find_mask_objects(const stk_tensor *mask, int64_t background,
                                 stk_mask_objects *objects)
{
    search s = {
        .mask = mask, .background = background, .inner = mask->ndim - 1, .objects = objects};

    *objects = (stk_mask_objects){0};
    if (stk_tensor_volume(mask) == 0)
        return STK_OK;
    /* An axis of one channel at the end would make every pixel a row. */
    while (s.inner > 0 && mask->shape[s.inner] == 1)
        s.inner--;
    const stk_status status = search_rows(&s);
    for (size_t i = 0; i < objects->count; i++)
        for (int axis = s.inner + 1; axis < mask->ndim; axis++)
            objects->at[i].end[axis] = 1;
    stk_free(s.runs);
    stk_free(s.first_runs);
    stk_free(s.parents);
    return status;
}
