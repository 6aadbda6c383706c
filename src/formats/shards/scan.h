/* Finding the samples in a shard, or in a part of one: what the container formats share. */
#ifndef STK_FORMATS_SHARDS_SCAN_H
#define STK_FORMATS_SHARDS_SCAN_H

#include "formats/shards/members.h"
#include "os/tasks.h"
#include "storage/extents.h"

#define STK_FAR (INT64_C(1) << 61) /* an offset or a count that no shard reaches */

typedef struct stk_scan {
    stk_members *members;      /* The scan begins at their end, and adds to them, */
    int64_t end, limit;        /* up to this offset or this many samples. Either may be STK_FAR. */
    char *index;               /* the text of the index file, which parsing cuts up; or NULL */
    const void *settings;      /* the format's own */
    int64_t size;              /* of the shard; it may be STK_FAR until the scan meets its end */
    stk_task_control *control; /* or NULL */

    /* The bytes come from an open file, which is read only where the headers are, */
    stk_file file;
    /* or all of them come through extents, in reads of about this size, which stop at this offset.
     */
    stk_extents *extents;
    const stk_container *container;
    int64_t read_size, read_end;
    bool releases;            /* the bytes that it has passed */
    int64_t released, loaded; /* how far; both begin where the scan does */

    uint8_t *window; /* the bytes read last; whoever set up the scan frees it */
    size_t window_capacity;
    int64_t window_start, window_size;
} stk_scan;

/* Fills `scan->members`. It is called on several threads at once. */
typedef stk_status stk_scanner(stk_scan *scan);

/* Learns `scan->size`, if the shard ends before this offset. Of what lies before that, only the
 * last 512 bytes may be looked at from now on. */
stk_status stk_scan_reach(stk_scan *scan, int64_t offset);

/* Fails unless the shard holds these bytes, which are `what`. */
stk_status stk_scan_require(stk_scan *scan, int64_t offset, int64_t bytes, const char *what);

/* Shows some bytes of the shard, until the next call. It reads little between large samples, and
 * much at a time among small ones. */
stk_status stk_scan_peek(stk_scan *scan, int64_t offset, int64_t bytes, const uint8_t **at);

/* Fails with advice if the shard is compressed in a way that cannot be read. Ask only once it is
 * known not to be a container, since those can start with any bytes. */
stk_status stk_scan_refuse_compressed(stk_scan *scan);

#endif
