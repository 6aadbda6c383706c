/* The packet table: where each packet of a video lies, and which frame it gives. An index is such a
 * table in one block, and so is the part of it that comes with a clip's packets. */
#ifndef STK_MEDIA_TABLE_H
#define STK_MEDIA_TABLE_H

#include "bitstream.h"
#include "decoder.h"

#include <stoker/media.h>

enum { NO_FRAME = -1, MAX_PACKET_BYTES = (1 << 27) - 1 };

/* Packets are in the order of decoding. */
typedef struct packet_info {
    int64_t position; /* of its data if the video `is_direct`, and otherwise as the demuxer says */
    int32_t frame;    /* or NO_FRAME */
    unsigned size : 27;
    unsigned is_key : 1;
    unsigned is_leading : 1; /* is shown before the last key frame, so it may need the one before */
    unsigned is_corrupt : 1; /* Part of it is known to be lost. */
    unsigned is_frameless : 1; /* gives no frame, not even a hidden one: a second field, for one */
    unsigned opens_run : 1;    /* is a key frame before which nothing can be decoded */
} packet_info;

typedef struct video_header {
    codec_setup codec;
    bitstream bitstream;
    int32_t height, width; /* as decoded */
    int32_t packet_count, frame_count;
    double origin;  /* the container's time of frame 0, in seconds */
    bool is_direct; /* Packets lie in the file as they are, so reading them needs no demuxer. */
    bool keys_are_checked;
    bool was_decoded; /* to find the order of its frames, so packets may not be what they seem */
    bool has_jumps;   /* back in the container's times, which `times` leaves out */
    bool flips_y, flips_x, transposes, is_costly;
} video_header;

typedef struct video {
    video_header header;
    packet_info *packets;
    int32_t *frame_packets;
    double *times;
    uint8_t *extradata;
} video;

stk_status write_index(const video *v, stk_media_sink sink);
video view_index(const void *index);

/* Packets that are decoded in one go, from a key frame on. */
typedef struct run {
    int32_t begin, end;
} run;

/* The run that ends with a packet. `previous` is the run of earlier frames, or zeros; where it is
 * cheaper to go on from that, the result begins where that did. */
run find_run(const packet_info *packets, int32_t count, int32_t packet, run previous);

#endif
