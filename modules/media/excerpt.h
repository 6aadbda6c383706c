/* An excerpt: the packets that some frames need, in one block with all that decoding them takes. */
#ifndef STK_MEDIA_EXCERPT_H
#define STK_MEDIA_EXCERPT_H

#include "table.h"

typedef struct excerpt_frame {
    int32_t number, packet;
} excerpt_frame;

/* Packets count from 0 within it, and their positions from `data`. */
typedef struct excerpt {
    video_header header; /* with the excerpt's own counts */
    packet_info *packets;
    excerpt_frame *frames;   /* in rising order */
    int32_t *packet_numbers; /* in the whole video */
    uint8_t *extradata, *data;
} excerpt;

stk_status write_excerpt(const stk_file *file, const video *v, stk_ints frames,
                         stk_media_sink sink);
excerpt view_excerpt(const void *block);

#endif
