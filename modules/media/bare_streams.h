/* MP3, and AAC in ADTS: frames with no container. FFmpeg's demuxers pass over cuts and damage in
 * these, and take many times as long to reach a late frame. */
#ifndef STK_MEDIA_BARE_STREAMS_H
#define STK_MEDIA_BARE_STREAMS_H

#include "packet_list.h"

/* The offset of the first frame, or -1 if the file is something else. */
int64_t find_bare_stream(const uint8_t *bytes, int64_t size);

stk_status split_bare_stream(packet_list *list, const uint8_t *bytes, int64_t size);

/* The MP3 frame from which decoding has to start for this one to come out exactly. */
int first_needed_frame(const packet_list *list, int frame);

#endif
