/* The compressed data of a plain JPEG file, and the points in it where decoding can start. */
#ifndef STK_CODECS_JPEG_SCAN_H
#define STK_CODECS_JPEG_SCAN_H

#include "codecs/jpeg/frame.h"

/* All that a decoder knows between two MCUs. At a restart, this is the state after it. */
typedef struct stk_jpeg_point {
    int64_t bit;
    int16_t dc[STK_JPEG_MAX_COMPONENTS];
} stk_jpeg_point;

typedef struct stk_jpeg_scan {
    stk_jpeg_frame frame;

    /* Without stuffed bytes and markers: a restart only skips to the next whole byte. */
    const uint8_t *data;
    size_t size;

    /* A row of MCUs is cut into `runs_per_row` runs of `run_length`; the last may be shorter. Each
     * starts at a point and ends at the next. Points are in order and inside the data, but those
     * from a forged index may be wrong in any other way. */
    int run_length, runs_per_row;
    int known_rows;
    stk_jpeg_point *points; /* known_rows * runs_per_row + 1 */
} stk_jpeg_scan;

/* Gives a scan, in the window's scratch memory, whose points are known down to the last row of
 * stk_jpeg_area_of(). It makes no pixels. NULL if the file is one for libjpeg. */
const stk_jpeg_scan *stk_jpeg_survey(const stk_decoding *window);

#endif
