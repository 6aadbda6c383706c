/* Reading a video's packets by their numbers. */
#ifndef STK_MEDIA_PACKET_READER_H
#define STK_MEDIA_PACKET_READER_H

#include "demuxer.h"
#include "table.h"

/* After a seek, a parser may leave the zeros before a start code with the neighbouring packet. */
enum { PACKET_SLACK = 4 };

/* It starts as zeros, but for its first two fields. */
typedef struct packet_reader {
    input *in;
    const video *video;
    demuxer demuxer; /* unless the video is direct */
    int32_t next;    /* the number of the packet that that will give */
} packet_reader;

void close_packet_reader(packet_reader *r);

typedef struct packet_data {
    const uint8_t *bytes; /* until the next read */
    int size;             /* within PACKET_SLACK of the table's */
} packet_data;

/* The packets up to `end`, which may lie past the last, will be read next. */
stk_status read_packet(packet_reader *r, int32_t number, int32_t end, packet_data *data);

#endif
