/* Finding the samples of one shard: what the container formats share. */
#ifndef STK_FORMATS_SHARDS_SCAN_H
#define STK_FORMATS_SHARDS_SCAN_H

#include <stoker/storage.h>

#include <stdatomic.h>

typedef struct stk_shard {
    const char *path;
    const char *index_path; /* or NULL */
    int64_t size;           /* of the file, when it was scanned */
    int64_t first;          /* its first sample's number in the data set */

    /* The format's own: a number for each sample, and any bytes that those refer to. */
    int64_t *marks;
    size_t count, mark_capacity;
    uint8_t *notes;
    size_t note_size, note_capacity;

    uint64_t hash; /* of what its samples are, but not of how they were found */
    char *warning; /* the first, or NULL */
} stk_shard;

stk_status stk_shard_add(stk_shard *shard, int64_t mark);
stk_status stk_shard_warn(stk_shard *shard, const char *format, ...) STK_PRINTF(2, 3);
void stk_shard_free(stk_shard *shard);

typedef struct stk_scan {
    stk_shard *shard;
    stk_file file;
    char *index;          /* the text of the index file, which parsing cuts up; or NULL */
    const void *settings; /* the format's own */

    /* For another thread to follow the scan and to end it. */
    atomic_int permille;
    atomic_bool cancelled;

    uint8_t *window; /* the bytes read last; whoever set up the scan frees it */
    size_t window_capacity;
    int64_t window_start, window_size;
} stk_scan;

/* Fills `scan->shard`. It is called on several threads at once. */
typedef stk_status stk_scanner(stk_scan *scan);

/* Shows some bytes of the file, until the next call. It reads little between large samples, and
 * much at a time among small ones. */
stk_status stk_scan_peek(stk_scan *scan, int64_t offset, int64_t bytes, const uint8_t **at);

/* Fails unless the file holds these bytes, which are `what`. */
stk_status stk_scan_require(const stk_scan *scan, int64_t offset, int64_t bytes, const char *what);

/* Fails with advice if the file is compressed. Ask only once it is known not to be a container,
 * since those can start with any bytes. */
stk_status stk_scan_refuse_compressed(stk_scan *scan);

#endif
