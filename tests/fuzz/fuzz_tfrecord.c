/* The input as a TFRecord file, and as one Example, which then needs no checksum. */
#include "shards.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    stk_members *members = NULL;

    if (scan_bytes(stk_tfrecord_scan, bytes, size, NULL, &members))
        check_records(members, bytes);
    stk_members_release(members);
    check_example((stk_span){bytes, bytes + size});
    return 0;
}
