/* The input as a TFRecord file, and as one Example, which then needs no checksum. */
#include "shards.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    stk_shard shard;

    if (scan_bytes(stk_tfrecord_scan, bytes, size, NULL, &shard))
        check_records(&shard, bytes);
    stk_shard_free(&shard);
    check_example((stk_span){bytes, bytes + size});
    return 0;
}
