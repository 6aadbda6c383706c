/* Any bytes as an annotation file. What is accepted can be painted, and survives being saved. */
#include "formats/coco/coco.h"
#include "fuzz.h"

#include <string.h>
#include <unistd.h>

enum { MOST_PIXELS = 1 << 16 };

static void paint(const stk_coco *coco, const stk_coco_sample *sample)
{
    const size_t area = (size_t)sample->width * (size_t)sample->height;

    if (area == 0 || area > MOST_PIXELS)
        return;
    int32_t *pixels = malloc(area * sizeof *pixels);
    uint8_t *scratch = malloc(area);
    stk_coco_paint(coco, sample, pixels, scratch);
    for (size_t i = 0; i < area; i++)
        REQUIRE(pixels[i] >= 0 && (size_t)pixels[i] < coco->category_ids.count && !scratch[i]);
    free(pixels);
    free(scratch);
}

static void save_and_load(const stk_coco *coco, const char *folder)
{
    stk_coco loaded = {0};

    REQUIRE(stk_coco_save(coco, folder) == STK_OK);
    REQUIRE(stk_coco_load(&loaded, folder) == STK_OK);
    REQUIRE(stk_coco_fingerprint(&loaded) == stk_coco_fingerprint(coco));
    stk_coco_free(&loaded);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    char folder[] = P_tmpdir "/stoker-fuzz-XXXXXX", path[sizeof folder + 32];
    stk_coco coco = {.settings = {.masks = true, .include_iscrowd = true}};
    stk_coco_findings found;

    REQUIRE(mkdtemp(folder));
    snprintf(path, sizeof path, "%s/annotations.stoker", folder); /* which saving replaces */
    FILE *file = fopen(path, "w");
    REQUIRE(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
    if (stk_coco_read(&coco, path, (stk_strings){0}, &found) == STK_OK) {
        for (size_t i = 0; i < coco.samples.count; i++)
            paint(&coco, &coco.samples.at[i]);
        save_and_load(&coco, folder);
    } else {
        REQUIRE(strstr(stk_last_error(), path));
    }
    stk_coco_free(&coco);
    REQUIRE(unlink(path) == 0 && rmdir(folder) == 0);
    return 0;
}
