/* A scan's points in the index: which ones a file gets, and their stored form. Both are part of the
 * index's format, so a change here needs a new version of that. */
#ifndef STK_CODECS_JPEG_SEEK_INDEX_H
#define STK_CODECS_JPEG_SEEK_INDEX_H

#include "codecs/jpeg/scan.h"

/* Cuts the rows into runs, and fills in the points that the index has. False if out of memory. */
bool stk_jpeg_load_points(stk_jpeg_scan *scan, const stk_decoding *window);

/* Adds to the index what has been learnt since. */
void stk_jpeg_remember_points(stk_jpeg_scan *scan);

#endif
