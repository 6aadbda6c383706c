/* An increment waits for the last one of the same counter, and neighbouring pixels are often equal.
 * So bytes are dealt in turn to twelve sets of counters, each of which sees only one channel. */
#include "kernels/lookup/histogram.h"

#include "base/arith.h"

#include <string.h>

enum {
    SETS = 12,
    VALUES = 256,
    PADDING = 16,        /* keeps the counters of one value from lying a multiple of 4 KiB apart */
    FEWEST_BYTES = 1024, /* that pay for clearing the sets and adding them up */
};

static void count_rounds(stk_histogram *histograms, const uint8_t *from, int64_t rounds,
                         int64_t channels)
{
    uint32_t counts[SETS][VALUES + PADDING] = {0};

    for (int64_t round = 0; round < rounds; round++, from += SETS)
        for (int set = 0; set < SETS; set++)
            counts[set][from[set]]++;
    for (int set = 0; set < SETS; set++)
        for (int value = 0; value < VALUES; value++)
            histograms[set % channels].at[value] += counts[set][value];
}

void stk_count_values(stk_histogram *histograms, const uint8_t *from, int64_t pixels,
                      int64_t channels)
{
    int64_t left = pixels * channels;

    memset(histograms, 0, (size_t)channels * sizeof *histograms);
    while (SETS % channels == 0 && left >= FEWEST_BYTES) {
        const int64_t rounds = STK_MIN(left / SETS, UINT32_MAX);

        count_rounds(histograms, from, rounds, channels);
        from += rounds * SETS;
        left -= rounds * SETS;
    }
    for (; left > 0; left -= channels)
        for (int64_t channel = 0; channel < channels; channel++)
            histograms[channel].at[*from++]++;
}
