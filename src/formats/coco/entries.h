/* The three lists of an annotation file, as they were written: entries.c reads them, in whatever
 * order they come, and coco.c then joins them. */
#ifndef STK_FORMATS_COCO_ENTRIES_H
#define STK_FORMATS_COCO_ENTRIES_H

#include "formats/coco/coco.h"
#include "formats/json/stream.h"

typedef struct stk_coco_id {
    int64_t value; /* the number, or for a name its offset in the data set's text */
    bool is_name;
} stk_coco_id;

/* How images and categories begin, so that both can be sorted and searched alike. */
typedef struct stk_coco_key {
    stk_coco_id id;
    int64_t offset; /* in the file */
    size_t place;   /* in its list */
} stk_coco_key;

typedef struct stk_coco_image {
    stk_coco_key key;
    stk_coco_sample sample;
} stk_coco_image;

typedef struct stk_coco_annotation {
    stk_coco_object object;
    stk_coco_id image, category;
    int64_t offset;
    int32_t mask_size[2]; /* the height and width of an RLE */
    bool is_crowd;
} stk_coco_annotation;

typedef struct stk_coco_entries {
    STK_COCO_LIST(stk_coco_image) images;
    STK_COCO_LIST(stk_coco_annotation) annotations;
    STK_COCO_LIST(stk_coco_key) categories;
} stk_coco_entries;

/* Names, polygons and runs go straight into `coco`, and are never copied. */
stk_status stk_coco_read_entries(const stk_json_stream *stream, stk_coco *coco,
                                 stk_coco_entries *entries);

/* Reads the value of "segmentation", a token at a time. `depth` counts from that value's. */
typedef struct stk_segmentation_reader {
    enum { STK_RLE_OTHER, STK_RLE_SIZE, STK_RLE_COUNTS } field;
    int sizes;
    size_t first_coordinate; /* of the polygon that is being read */
} stk_segmentation_reader;

stk_status stk_read_segmentation(stk_segmentation_reader *reader, const stk_token *token,
                                 int64_t depth, stk_coco *coco, stk_coco_annotation *annotation);

stk_status stk_read_coordinate(const stk_token *token, const char *what, float *coordinate);
stk_status stk_read_extent(const stk_token *token, const char *what, int32_t *extent);

#endif
