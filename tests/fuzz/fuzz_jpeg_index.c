/* Any bytes as an index file. The input is a list of changes to a sound index, so that a few bytes
 * of it reach deep. An entry is then either not found, or what was put. */
#include "codecs/index/internal.h"
#include "fuzz.h"

#include <string.h>

enum { BYTES = sizeof(stk_index_header) + 6000, ENTRIES = 60, MAX_WORDS = 9 };

static size_t fill(uint64_t *words, int entry)
{
    for (int i = 0; i < MAX_WORDS; i++)
        words[i] = (uint64_t)(entry + 1) * UINT64_C(0x9e3779b97f4a7c15) >> i;
    return (size_t)(1 + entry % MAX_WORDS);
}

static void visit(uint8_t *block, size_t size, int entries, bool whole)
{
    stk_index_store *store = NULL;
    uint64_t words[MAX_WORDS], found[MAX_WORDS];

    if (stk_index_open_block(&store, block, size) != STK_OK)
        return;
    for (int entry = 0; entry < entries; entry++) {
        const stk_index_key key = stk_index_key_of(&entry, sizeof entry);
        const size_t capacity = fill(words, entry);
        const size_t count = stk_index_get(store, key, found, capacity);
        REQUIRE(count <= capacity && memcmp(found, words, count * sizeof *words) == 0);
        stk_index_put(store, key, words, whole ? capacity : (capacity + 1) / 2, capacity);
    }
    stk_index_describe(store);
    stk_index_take_warning(store);
    stk_index_close(store);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    uint8_t *block = calloc(BYTES, 1);

    visit(block, BYTES, ENTRIES / 2, false);
    REQUIRE(((stk_index_header *)block)->counters != 0);
    for (size_t i = 0; i + 3 <= size; i += 3)
        block[(bytes[i] << 8 | bytes[i + 1]) % BYTES] ^= bytes[i + 2];
    const size_t kept = size % 3 == 2 ? 1 + (size_t)(bytes[0] << 8 | bytes[1]) % BYTES : BYTES;
    block = realloc(block, kept);
    visit(block, kept, ENTRIES, true);
    visit(block, kept, ENTRIES, true);
    free(block);
    return 0;
}
