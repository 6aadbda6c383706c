/* A data set of single files. */
#ifndef STK_FORMATS_LISTING_H
#define STK_FORMATS_LISTING_H

#include "formats/labels.h"
#include "formats/time_ranges.h"
#include "formats/zip/blocks.h"

/* The state of a reader that has nothing but its files. */
typedef struct stk_listing {
    stk_path_table paths;
    stk_labels labels;
    stk_time_ranges ranges;
    bool is_of_folder; /* and so in an order that the user did not choose */
    uint64_t fingerprint;
    const stk_storage *storage; /* that has the files */

    /* If the root lies in a zip archive. */
    stk_zip_mount *zip;
    stk_zip_blocks blocks;
    bool is_remote, needs_blocks;
} stk_listing;

/* If two folders hold the same names, but for a prefix, a suffix and the extensions: the first
 * index at which they differ, since they sort differently. Otherwise -1. */
int64_t stk_find_misordered(const stk_listing *first, const stk_listing *second);

#endif
