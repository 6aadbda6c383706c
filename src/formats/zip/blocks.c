#include "formats/zip/blocks.h"

#include "base/alloc.h"

#include <stdlib.h>

enum {
    LEAST_BYTES = 4 << 20,
    LEAST_MEMBERS = 32,
    MOST_BYTES = 16 << 20, /* and one more member */
    WIDEST_GAP = 1 << 20,  /* of members that are no samples, which are fetched along */
};

static int64_t offset_of(const stk_zip_place *place)
{
    return place->member ? place->member->begin : INT64_MAX;
}

static int compare_places(const void *first, const void *second)
{
    const stk_zip_place *a = first, *b = second;

    if (offset_of(a) != offset_of(b))
        return offset_of(a) < offset_of(b) ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static bool belongs_to_block(const stk_zip_place *first, const stk_zip_place *next)
{
    if (!next->member)
        return false;
    const int64_t end = next[-1].member->end, bytes = end - first->member->begin;
    return next->member->begin - end <= WIDEST_GAP && bytes < MOST_BYTES &&
           (bytes < LEAST_BYTES || next - first < LEAST_MEMBERS);
}

stk_status stk_zip_form_blocks(const stk_zip_mount *mount, const stk_path_table *paths,
                               stk_zip_blocks *blocks)
{
    const int64_t count = (int64_t)paths->count;
    stk_path path;

    STK_TRY(STK_NEW(blocks->places, count));
    stk_zip_place *places = blocks->places;
    for (int64_t i = 0; i < count; i++) {
        stk_path_table_get(paths, (size_t)i, &path);
        const stk_zip_member *member = stk_zip_find_file(mount, path.full);
        places[i] = (stk_zip_place){member, i, 0};
        blocks->bytes += member ? member->end - member->begin : 0;
    }
    qsort(places, paths->count, sizeof *places, compare_places);
    for (int64_t at = 0, end = 1; at < count; end++) {
        while (end < count && belongs_to_block(&places[at], &places[end]))
            end++;
        while (at < end)
            places[at++].block_end = end;
    }
    return STK_OK;
}

void stk_zip_advise(const stk_zip_mount *mount, const stk_zip_blocks *blocks, stk_advice advice,
                    int64_t begin, int64_t end)
{
    const stk_zip_member *first = blocks->places[begin].member;
    const stk_zip_member *last = blocks->places[end - 1].member;

    if (first && last)
        stk_runs_advise(mount->runs, advice, first->begin, last->end);
}
