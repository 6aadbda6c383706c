/* The state of the index that lets the decoders seek in JPEG files; see docs/jpeg_index.md. */
#ifndef STOKER_JPEG_INDEX_H
#define STOKER_JPEG_INDEX_H

#include <stoker/stoker.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum stk_jpeg_index_place {
    STK_JPEG_INDEX_OFF,
    STK_JPEG_INDEX_SHARED,  /* in memory, for all of the user's processes */
    STK_JPEG_INDEX_PRIVATE, /* in memory, for this process and those that it forks */
    STK_JPEG_INDEX_FOLDER,
} stk_jpeg_index_place;

typedef struct stk_jpeg_index_info {
    size_t size;
    stk_jpeg_index_place place;
    int64_t entries; /* one for each file */
    int64_t bytes;   /* in use, the table included */
    int64_t budget;  /* the bytes past which this process adds nothing */
} stk_jpeg_index_info;

/* These open the index as a pipeline built now would, and describe it: one with the default
 * options, or one with these. Any thread may call them. */
STK_API stk_status stk_describe_jpeg_index(stk_jpeg_index_info *info);
STK_API stk_status stk_describe_jpeg_index_for(const stk_options *options,
                                               stk_jpeg_index_info *info);

#ifdef __cplusplus
}
#endif

#endif
