/* Indexing a video: a pass over its packets, and then the order of their frames. */
#ifndef STK_MEDIA_SCAN_H
#define STK_MEDIA_SCAN_H

#include "input.h"
#include "table.h"

#include <stoker/stoker.h>

/* What is known of a packet only while the table is being made. */
typedef struct packet_notes {
    int64_t pts, dts; /* or AV_NOPTS_VALUE */
    int64_t rank;     /* sorts it among the others as they are shown */
    int64_t data_position;
    bool is_hidden; /* by an edit list, or since it cannot be decoded */
} packet_notes;

/* It starts as zeros, but for the options and the input's file. */
typedef struct scan {
    const stk_options *options;
    input in;
    video video;
    packet_notes *notes;
    size_t capacity; /* for packets and notes */
    int32_t first_key;
    double tick, frame_seconds; /* of the time stamps, and what the header says or else a guess */
} scan;

void free_scan(const scan *s);

/* Fills in all but the frames, their size and which packets lead. */
stk_status scan_packets(scan *s);
/* Fills in the rest. */
stk_status order_frames(scan *s);

#endif
