/* A data set in COCO's format: images, and the boxes, labels and masks of their objects. */
#ifndef STK_FORMATS_COCO_COCO_H
#define STK_FORMATS_COCO_COCO_H

#include "base/alloc.h"

#include <stoker/storage.h>

/* clang-format off */
#define STK_COCO_LIST(type) struct { type *at; size_t count, capacity; }
/* clang-format on */
#define STK_COCO_PUSH(list, ...)                                                                   \
    (STK_RESERVE((list).at, (list).capacity, (list).count + 1) == STK_OK                           \
         ? ((list).at[(list).count++] = (__VA_ARGS__), STK_OK)                                     \
         : STK_ERROR_MEMORY)

/* The structs up to stk_coco_settings are saved as they are, and have no padding. A change to any
 * of them needs a new version in store.c. */

typedef struct stk_coco_range {
    uint64_t first, count;
} stk_coco_range;

typedef struct stk_coco_object {
    float box[4]; /* x, y, width and height, in pixels */
    int32_t label;
    uint32_t is_rle;
    stk_coco_range mask; /* of `runs` if it is, and else of `polygons` */
} stk_coco_object;

typedef struct stk_coco_sample {
    int64_t id;
    uint64_t name;         /* an offset in `text` */
    int32_t width, height; /* 0 if the file does not say */
    stk_coco_range objects;
} stk_coco_sample;

typedef struct stk_coco_settings {
    float size_threshold;
    uint8_t skip_empty, include_iscrowd, avoid_class_remapping;
    uint8_t ltrb, ratio;
    uint8_t masks;         /* whether segmentations are read */
    uint8_t named_images;  /* found, not asked for: some image's id is no integer, */
    uint8_t named_classes; /* or some category's */
} stk_coco_settings;

typedef struct stk_coco {
    stk_coco_settings settings;
    STK_COCO_LIST(stk_coco_sample) samples;
    STK_COCO_LIST(stk_coco_object) objects;
    STK_COCO_LIST(stk_coco_range) polygons; /* of `coordinates` */
    STK_COCO_LIST(float) coordinates;       /* x, y, x, y, ... in pixels */
    STK_COCO_LIST(uint32_t) runs;           /* off, on, off, ... down the columns */
    STK_COCO_LIST(int64_t) category_ids;    /* by label; the first is -1, for the background */
    STK_COCO_LIST(char) text;
} stk_coco;

/* What was left out: how many, and the first one's place in its list. */
typedef struct stk_coco_finding {
    size_t count, first;
} stk_coco_finding;

typedef struct stk_coco_findings {
    stk_coco_finding unknown_images, small_boxes, negative_boxes; /* among the annotations */
    stk_coco_finding repeated_images;
    bool no_annotations;
} stk_coco_findings;

/* Fills a data set that is all zeros but for its settings. It has the images named in `images`,
 * or if that is empty all of them, by id. Free it after a failure too. */
stk_status stk_coco_read(stk_coco *coco, const stk_storage *storage, const char *path,
                         stk_strings images, stk_coco_findings *found);
void stk_coco_free(stk_coco *coco);

/* The same data set as one binary file in a folder, which is made if need be. */
stk_status stk_coco_save(const stk_coco *coco, const char *folder);
stk_status stk_coco_load(stk_coco *coco, const stk_storage *storage, const char *folder);

/* Of the samples' names, and their objects' labels and boxes. */
uint64_t stk_coco_fingerprint(const stk_coco *coco);

/* Gives each pixel the highest label of the objects that cover it, or 0. `scratch` has a byte for
 * each pixel. */
void stk_coco_rasterize(const stk_coco *coco, const stk_coco_sample *sample, int32_t *pixels,
                        uint8_t *scratch);

#endif
