/* Counting the frames of a list of videos. The counts are kept in the disk cache, with each file's
 * size and version, so a later start opens only the files that are new or have changed. */
#ifndef STK_MEDIA_COUNTS_H
#define STK_MEDIA_COUNTS_H

#include "formats/listing.h"
#include "formats/scan_lock.h"
#include "media/library.h"
#include "media/span.h"

typedef struct stk_video_list {
    stk_listing listing;
    stk_range_rule rule;
    stk_video_library *library;
    const stk_storage *storage; /* the node's */
} stk_video_list;

/* `name` holds the file's path while the video is open. The span is what the list takes of it. */
stk_status stk_open_listed_video(const stk_video_list *list, size_t index, char name[PATH_MAX],
                                 stk_video *video, stk_span *span);

enum { STK_UNREADABLE = -1 };

/* Gives the frames in each file's span, or STK_UNREADABLE. */
stk_status stk_count_frames(const stk_video_list *list, stk_scan_listener listener,
                            int32_t *counts);
/* For when a count has turned out wrong. */
void stk_forget_frame_counts(const stk_video_list *list);

#endif
