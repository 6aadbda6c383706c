/* FFmpeg's demuxer, which gets all its bytes from one input and may open nothing. */
#ifndef STK_MEDIA_DEMUXER_H
#define STK_MEDIA_DEMUXER_H

#include "containers.h"

#include <libavformat/avformat.h>

typedef struct demuxer {
    input *in;
    const container *container;
    AVFormatContext *format;
    AVIOContext *io;
    AVPacket *packet;
    AVStream
        *stream; /* the one that is read. Some containers show it only with its first packet. */
    enum AVMediaType type;

    int64_t position;
    stk_status failure;             /* of storage, which FFmpeg may pass over */
    int64_t blank_begin, blank_end; /* These bytes are not really read. */
} demuxer;

/* For the default stream of that type, or else the first. Video comes as the file has it, with no
 * time stamps guessed. The demuxer must not be moved, and is to be closed even if this fails. */
stk_status open_demuxer(demuxer *d, input *in, enum AVMediaType type);
void close_demuxer(demuxer *d); /* accepts zeros */

/* Reads the stream's next packet into `packet`. */
stk_status demux(demuxer *d, bool *has_ended);
/* The same, where the container lists its packets: leaves the data of that one unread. */
stk_status demux_without_data(demuxer *d, int number, bool *has_ended);

#endif
