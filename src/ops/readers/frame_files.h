/* Decoding the files of a listing as the frames of one sequence. */
#ifndef STK_OPS_READERS_FRAME_FILES_H
#define STK_OPS_READERS_FRAME_FILES_H

#include "ops/readers/listing.h"

typedef struct stk_frame_files {
    const stk_listing *listing;
    int64_t first, count, stride; /* in the listing */
    stk_color color;
} stk_frame_files;

/* The reader's job, which is how a file's consumer knows the frame at hand. */
typedef struct stk_frame_files_job {
    const stk_frame_files *files;
    int64_t frame;

    /* Scratch that each frame uses anew, or else a long sequence would pile it up. */
    char *memory;
    size_t size, used;
} stk_frame_files_job;

/* For `read`: makes output 0. The sample's source is the file that failed, or else the first. */
stk_status stk_read_frame_files(stk_workspace *ws, const stk_frame_files *files);

#endif
