/* The input is an index file, a zero, and the tar or TFRecord file that it is meant for. */
#include "shards.h"

/* An index that gives no error gives the records that a scan finds. */
static void compare_records(const stk_shard *listed, const uint8_t *bytes)
{
    stk_shard scanned;

    REQUIRE(scan_bytes(stk_tfrecord_scan, bytes, (size_t)listed->size, NULL, &scanned));
    REQUIRE(scanned.count == listed->count && scanned.hash == listed->hash);
    stk_shard_free(&scanned);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const uint8_t *zero = memchr(bytes, 0, size);
    stk_shard shard;

    if (!zero)
        return 0;
    const uint8_t *file = zero + 1;
    const size_t file_size = size - (size_t)(file - bytes);
    if (scan_bytes(stk_wds_scan, file, file_size, (const char *)bytes, &shard))
        check_parts(&shard, file);
    stk_shard_free(&shard);
    if (scan_bytes(stk_tfrecord_scan, file, file_size, (const char *)bytes, &shard) &&
        check_records(&shard, file))
        compare_records(&shard, file);
    stk_shard_free(&shard);
    return 0;
}
