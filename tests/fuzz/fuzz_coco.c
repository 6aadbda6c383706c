/* Any bytes as an annotation file, and as preprocessed annotations. What is accepted can be
 * rasterized, and survives being saved.
 *
 * No mutation keeps a saved file's checksum right. So what follows the first "@@" is a list of
 * changes, which are made to the data set before it is saved. */
#include "formats/coco/coco.h"
#include "scratch.h"
#include "storage/local.h"

#include <string.h>

enum { MOST_PIXELS = 1 << 16, CHANGE_BYTES = 3 };

static void rasterize(const stk_coco *coco, const stk_coco_sample *sample, bool is_changed)
{
    const size_t area = (size_t)sample->width * (size_t)sample->height;

    if (area == 0 || area > MOST_PIXELS)
        return;
    int32_t *pixels = malloc(area * sizeof *pixels);
    uint8_t *crossings = malloc(area);
    stk_coco_rasterize(coco, sample, pixels, crossings);
    for (size_t i = 0; i < area; i++)
        REQUIRE(pixels[i] >= 0 && (is_changed || (size_t)pixels[i] < coco->category_ids.count) &&
                !crossings[i]);
    free(pixels);
    free(crossings);
}

static void rasterize_all(const stk_coco *coco, bool is_changed)
{
    for (size_t i = 0; i < coco->samples.count; i++)
        rasterize(coco, &coco->samples.at[i], is_changed);
}

/* A change is a list's number, a place in it and a byte. A place past the end shortens the list. */
static void change(stk_coco *coco, const uint8_t *how)
{
#define LIST(name)                                                                                 \
    {                                                                                              \
        (uint8_t *)coco->name.at, &coco->name.count, sizeof *coco->name.at                         \
    }
    const struct {
        uint8_t *bytes;
        size_t *count, element;
    } lists[] = {LIST(samples), LIST(objects),      LIST(polygons), LIST(coordinates),
                 LIST(runs),    LIST(category_ids), LIST(text)},
      *list = &lists[how[0] % (sizeof lists / sizeof *lists)];

    if (how[1] < *list->count * list->element)
        list->bytes[how[1]] = how[2];
    else if (*list->count > 0)
        --*list->count;
}

static void save_and_load(stk_coco *coco, const uint8_t *changes, size_t count)
{
    stk_coco loaded = {0};

    for (size_t i = 0; i < count; i++)
        change(coco, changes + i * CHANGE_BYTES);
    REQUIRE(stk_coco_save(coco, scratch) == STK_OK);
    if (stk_coco_load(&loaded, &stk_local_storage, scratch) == STK_OK) {
        REQUIRE(stk_coco_fingerprint(&loaded) == stk_coco_fingerprint(coco));
        rasterize_all(&loaded, count > 0);
    } else {
        REQUIRE(count > 0 && strstr(stk_last_error(), "is damaged"));
    }
    stk_coco_free(&loaded);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const uint8_t *mark = memmem(bytes, size, "@@", 2), *end = bytes + size;
    const uint8_t *changes = mark ? mark + 2 : end;
    const char *path =
        write_scratch_file("annotations.stoker", bytes, mark ? (size_t)(mark - bytes) : size);
    stk_coco coco = {.settings = {.masks = true, .include_iscrowd = true}}, stored = {0};
    stk_coco_findings found;

    if (stk_coco_load(&stored, &stk_local_storage, scratch) == STK_OK)
        rasterize_all(&stored, true);
    if (stk_coco_read(&coco, &stk_local_storage, path, (stk_strings){0}, &found) == STK_OK) {
        rasterize_all(&coco, false);
        save_and_load(&coco, changes, (size_t)(end - changes) / CHANGE_BYTES);
    } else {
        REQUIRE(strstr(stk_last_error(), path));
    }
    stk_coco_free(&stored);
    stk_coco_free(&coco);
    return 0;
}
