/* The input is an index file, a zero, and the tar or TFRecord file that it is meant for. */
#include "shards.h"

/* An index that gives no error gives the records that a scan finds. */
static void compare_records(const stk_members *listed, const uint8_t *bytes)
{
    stk_members *scanned = NULL;

    REQUIRE(scan_bytes(stk_tfrecord_scan, bytes, (size_t)stk_members_end(listed), NULL, &scanned));
    REQUIRE(scanned->count == listed->count && scanned->hash == listed->hash);
    stk_members_release(scanned);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const uint8_t *zero = memchr(bytes, 0, size);
    stk_members *members = NULL;

    if (!zero)
        return 0;
    const uint8_t *file = zero + 1;
    const size_t file_size = size - (size_t)(file - bytes);
    if (scan_bytes(stk_wds_scan, file, file_size, (const char *)bytes, &members))
        check_parts(members, file, file_size);
    stk_members_release(members);
    if (scan_bytes(stk_tfrecord_scan, file, file_size, (const char *)bytes, &members) &&
        check_records(members, file))
        compare_records(members, file);
    stk_members_release(members);
    return 0;
}
