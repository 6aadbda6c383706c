/* The containers that FFmpeg may open, and what it does not check about them. */
#ifndef STK_MEDIA_CONTAINERS_H
#define STK_MEDIA_CONTAINERS_H

#include "input.h"

typedef struct container {
    const char *name; /* of FFmpeg's demuxer */
    /* Fails if the file is shorter than it says. FFmpeg would take it for a shorter video. */
    stk_status (*check_length)(input *in);
    bool lists_packets;    /* Its header has each one's place. */
    bool is_packet_stream; /* It needs parsers, and can be entered at any byte. */
    bool is_only_for_audio;
} container;

/* `name` is the demuxer that FFmpeg would choose, or NULL. */
stk_status find_container(input *in, const char *name, const container **found);

#endif
