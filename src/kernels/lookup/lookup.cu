/* A thread makes 16 aligned bytes of the result. The tables are small, and stay in its cache. */
#include "kernels/common/words_cuda.h"
#include "kernels/lookup/lookup_cuda.h"

enum { LEVELS = 256, MOST_FAST_CHANNELS = 1 << 16 };

STK_DEVICE void map_wide(uint8_t *to, const uint8_t *from, const uint8_t *tables, uint32_t channel,
                         uint32_t channels)
{
    uint32_t in[4], table = channel * LEVELS;
    stk_four_words out = {{0}};

    stk_load_words(in, 4, from);
    STK_UNROLL
    for (int i = 0; i < 16; i++) {
        out.words[i / 4] |= (uint32_t)tables[table + stk_byte_of(in, i)] << 8 * (i % 4);
        table = table + LEVELS < channels * LEVELS ? table + LEVELS : 0;
    }
    *(stk_four_words *)to = out;
}

STK_KERNEL(lookup, stk_lookup_job, STK_LOOKUP_THREADS)
{
    uint8_t *to = STK_WRITE(uint8_t, job->to);
    const uint8_t *from = STK_READ(uint8_t, job->from), *tables = STK_READ(uint8_t, job->tables);
    const int64_t bytes = job->bytes, channels = job->channels;
    const int64_t first = 16 * (block * STK_LOOKUP_THREADS + thread) - (int64_t)(job->to % 16);

    if (first >= 0 && first + 16 <= bytes && channels <= MOST_FAST_CHANNELS) {
        map_wide(to + first, from + first, tables, channels == 1 ? 0 : (uint32_t)(first % channels),
                 (uint32_t)channels);
        return;
    }
    for (int64_t i = first < 0 ? 0 : first; i < first + 16 && i < bytes; i++)
        to[i] = tables[i % channels * LEVELS + from[i]];
}

STK_KERNEL(gather_entries, stk_gather_job, STK_LOOKUP_THREADS)
{
    void *to = STK_WRITE(void, job->to);
    const void *keys = STK_READ(void, job->keys), *entries = STK_READ(void, job->entries);

    for (int offset = thread; offset < STK_GATHER_KEYS_PER_BLOCK; offset += STK_LOOKUP_THREADS) {
        const int64_t i = block * STK_GATHER_KEYS_PER_BLOCK + offset;
        if (i >= job->count)
            return;
        const float key = stk_load_float(keys, job->key_type, i);
        const uint32_t at = key >= 0 && key < (float)job->last ? (uint32_t)key : job->last;

        if (job->entry_bytes == 1)
            ((uint8_t *)to)[i] = ((const uint8_t *)entries)[at];
        else if (job->entry_bytes == 2)
            ((uint16_t *)to)[i] = ((const uint16_t *)entries)[at];
        else if (job->entry_bytes == 4)
            ((uint32_t *)to)[i] = ((const uint32_t *)entries)[at];
        else
            ((uint64_t *)to)[i] = ((const uint64_t *)entries)[at];
    }
}
