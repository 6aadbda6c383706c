/* The packets of an audio file, which is in memory. */
#ifndef STK_MEDIA_PACKET_LIST_H
#define STK_MEDIA_PACKET_LIST_H

#include <libavcodec/avcodec.h>
#include <stoker/op.h>

typedef struct packet_place {
    int64_t offset;
    int size;
} packet_place;

/* It starts as zeros. */
typedef struct packet_list {
    AVCodecParameters *codec;
    const uint8_t *bytes; /* the file's, or else `copy` */
    uint8_t *copy;
    packet_place *packets;
    int count;
    unsigned copy_capacity, packet_capacity;

    /* Samples that the encoder added at each end. They are at the codec's rate, if that is set. */
    int64_t lead, trail;
    int64_t last_length; /* of the last packet, if the container knows it; or 0 */
} packet_list;

stk_status add_packet(packet_list *list, int64_t offset, int size);
void free_packet_list(packet_list *list);

/* Lists those of a bare stream, or of a container's sound track. */
stk_status list_packets(packet_list *list, const uint8_t *bytes, int64_t size);

#endif
