/* A compressed file: what it unpacks to must not depend on the sizes of the reads. */
#include "in_memory.h"

#include "base/arith.h"
#include "storage/unpacker.h"

enum { MOST_BYTES = 1 << 16 };

/* A zstd frame may ask for a window of 2 GiB, which libFuzzer would report. */
static bool has_huge_window(const uint8_t *bytes, size_t size)
{
    for (size_t at = 0; at + 6 <= size; at++)
        if (memcmp(bytes + at, "\x28\xB5\x2F\xFD", 4) == 0 &&
            (bytes[at + 4] & 0x20 ? bytes[at + 4] >= 0x80 : bytes[at + 5] >= 0x80))
            return true;
    return false;
}

static bool unpack(memory_file file, int64_t piece, uint8_t *to, int64_t *total)
{
    const stk_storage storage = memory_storage(&file);
    stk_unpacker *unpacker;
    stk_status status = stk_unpacker_open(&storage, "packed", &unpacker);

    *total = 0;
    for (int64_t got = piece; status == STK_OK && got == piece && *total < MOST_BYTES;
         *total += got)
        status = stk_unpacker_read(unpacker, to + *total, piece, &got);
    stk_unpacker_close(unpacker);
    REQUIRE(status == STK_OK || strstr(stk_last_error(), "\"packed\""));
    return status == STK_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static uint8_t at_once[MOST_BYTES], in_pieces[MOST_BYTES];
    int64_t total, total_of_pieces;

    if (has_huge_window(bytes, size))
        return 0;
    const bool is_sound = unpack((memory_file){bytes, size}, MOST_BYTES, at_once, &total);
    const bool is_sound_in_pieces =
        unpack((memory_file){bytes, size}, 16, in_pieces, &total_of_pieces);
    REQUIRE(!is_sound || stk_can_unpack(bytes, STK_MIN(size, STK_MAGIC_BYTES)));
    if (is_sound && is_sound_in_pieces)
        REQUIRE(total == total_of_pieces && memcmp(at_once, in_pieces, (size_t)total) == 0);
    return 0;
}
