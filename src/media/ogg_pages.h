/* The pages and packets of an Ogg file that is in memory. */
#ifndef STK_MEDIA_OGG_PAGES_H
#define STK_MEDIA_OGG_PAGES_H

#include "media/audio_headers.h"

/* Fails if a page is cut, damaged or missing. */
stk_status stk_check_ogg_pages(stk_audio_source *source);

typedef struct stk_ogg_packet {
    const uint8_t *bytes; /* until the next is read; NULL past the last */
    int64_t size;
    int64_t page;    /* the offset of that on which it ends, */
    int64_t granule; /* and the samples up to that page's end, as the file states them */
} stk_ogg_packet;

/* Where the next packet starts. */
typedef struct stk_ogg_place {
    int64_t page;
    int segment, body; /* of that page, and bytes of its data */
} stk_ogg_place;

/* Of pages that have been checked. It starts as zeros, but for its source. */
typedef struct stk_ogg_reader {
    stk_audio_source source;
    stk_ogg_place next;
    uint8_t *joined; /* a packet from several pages; for stk_free() */
    size_t capacity;
} stk_ogg_reader;

/* It passes over empty packets. */
stk_status stk_read_ogg_packet(stk_ogg_reader *reader, stk_ogg_packet *packet);

#endif
