/* A tar archive, as it is and with its headers' checksums mended, which a fuzzer would not find. */
#include "shards.h"

enum { SUM_AT = 148, SUM_BYTES = 8, MAGIC_AT = 257 };

static void mend_sum(uint8_t *block)
{
    unsigned sum = 0;

    memset(block + SUM_AT, ' ', SUM_BYTES);
    for (int i = 0; i < STK_TAR_BLOCK; i++)
        sum += block[i];
    snprintf((char *)block + SUM_AT, SUM_BYTES, "%06o", sum % 01000000);
}

static void check_archive(const uint8_t *bytes, size_t size)
{
    stk_members *members = NULL;

    if (scan_bytes(stk_wds_scan, bytes, size, NULL, &members))
        REQUIRE(check_parts(members, bytes, size));
    stk_members_release(members);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    uint8_t *mended = memcpy(stk_calloc(size, 1), bytes, size);

    for (size_t at = 0; at + STK_TAR_BLOCK <= size; at += STK_TAR_BLOCK)
        if (mended[at + MAGIC_AT] == 'u')
            mend_sum(mended + at);
    check_archive(bytes, size);
    check_archive(mended, size);
    stk_free(mended);
    return 0;
}
