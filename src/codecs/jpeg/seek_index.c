#include "codecs/jpeg/seek_index.h"

#include "base/arith.h"
#include "codecs/codec.h"

/* A word describes a run: the DC values at its end, and above them its length in bits. */
enum { DC_BITS = 12, DC_ZERO = 1 << (DC_BITS - 1) };
_Static_assert(STK_HUFFMAN_MAX_DC < (int)DC_ZERO, "every accepted DC value can be stored");

enum { BYTES_PER_THOUSAND = 15, SHORTEST_RUN = 2 };

/* Gives false if even one point in each row would take more than the file's share. */
static bool choose_runs(stk_jpeg_scan *scan, size_t file_size)
{
    const int64_t bytes = (int64_t)file_size * BYTES_PER_THOUSAND / 1000 - STK_INDEX_OVERHEAD;
    const int64_t affordable = bytes / (int64_t)sizeof(uint64_t) / scan->frame.mcu_rows;
    const int64_t length = stk_ceil_div(scan->frame.mcu_columns, STK_MAX(affordable, 1));

    scan->run_length = (int)STK_MAX(length, SHORTEST_RUN);
    scan->runs_per_row = (int)stk_ceil_div(scan->frame.mcu_columns, scan->run_length);
    return affordable > 0;
}

static size_t runs_in(const stk_jpeg_scan *scan, int rows)
{
    return (size_t)rows * (size_t)scan->runs_per_row;
}

static uint64_t pack(const stk_huffman_point *start, const stk_huffman_point *end)
{
    uint64_t word = (uint64_t)(end->bit - start->bit);

    for (int c = STK_HUFFMAN_COMPONENTS - 1; c >= 0; c--)
        word = word << DC_BITS | (uint64_t)(end->dc[c] + DC_ZERO);
    return word;
}

static stk_huffman_point unpack(const stk_huffman_point *start, uint64_t word)
{
    stk_huffman_point end;

    for (int c = 0; c < STK_HUFFMAN_COMPONENTS; c++, word >>= DC_BITS)
        end.dc[c] = (int16_t)((int)(word % (1 << DC_BITS)) - DC_ZERO);
    end.bit = start->bit + (int64_t)word;
    return end;
}

bool stk_jpeg_load_points(stk_jpeg_scan *scan, const stk_decoding *window)
{
    const bool is_kept = choose_runs(scan, window->image->size) && window->index;
    const size_t runs = runs_in(scan, scan->frame.mcu_rows);

    if (!(scan->points = stk_window_scratch(window, (runs + 1) * sizeof *scan->points)))
        return false;
    scan->points[0] = (stk_huffman_point){0};
    if (!is_kept)
        return true;
    if (!(scan->words = stk_window_scratch(window, runs * sizeof *scan->words)))
        return false;
    scan->index = window->index;
    scan->key = stk_index_key_of(window->image->bytes, window->image->size);

    const size_t known = stk_index_get(scan->index, scan->key, scan->words, runs);
    for (size_t i = 0; i < known; i++)
        scan->points[i + 1] = unpack(&scan->points[i], scan->words[i]);
    if (scan->points[known].bit <= (int64_t)scan->size * 8)
        scan->known_rows = scan->stored_rows = (int)(known / (size_t)scan->runs_per_row);
    return true;
}

void stk_jpeg_remember_points(stk_jpeg_scan *scan)
{
    const size_t known = runs_in(scan, scan->known_rows);

    if (!scan->index || scan->known_rows == scan->stored_rows)
        return;
    for (size_t i = runs_in(scan, scan->stored_rows); i < known; i++)
        scan->words[i] = pack(&scan->points[i], &scan->points[i + 1]);
    stk_index_put(scan->index, scan->key, scan->words, known, runs_in(scan, scan->frame.mcu_rows));
    scan->stored_rows = scan->known_rows;
}
