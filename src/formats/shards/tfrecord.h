/* TFRecord files. A record is a length, its checksum, that much data, and the data's checksum. */
#ifndef STK_FORMATS_SHARDS_TFRECORD_H
#define STK_FORMATS_SHARDS_TFRECORD_H

#include "formats/shards/scan.h"
#include "formats/shards/varint.h"

bool stk_tfrecord_starts(const uint8_t *start, int64_t bytes); /* as such a file does */

/* A scanner with no settings. It takes the index files of DALI's tfrecord2idx. */
stk_status stk_tfrecord_scan(stk_scan *scan);

/* With its length and checksums. */
static inline int64_t stk_tfrecord_size(const stk_members *members, size_t record)
{
    return members->starts[record + 1] - members->starts[record];
}

/* Verifies a whole record, which was read to `bytes`, and finds its data. */
stk_status stk_tfrecord_unwrap(const stk_members *members, size_t record, const uint8_t *bytes,
                               stk_span *data);

#endif
