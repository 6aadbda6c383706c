/* Our own decoder, for plain files. Rows that the index knows are decoded from the point nearest to
 * the window, several at a time. Others are walked from end to end, and added to the index. */
#include "base/arith.h"
#include "codecs/jpeg/jpeg.h"
#include "codecs/jpeg/pixel_writer.h"
#include "codecs/jpeg/seek_index.h"

typedef struct {
    stk_jpeg_scan *scan;
    stk_jpeg_pixel_writer *writer;
    stk_jpeg_area area;
    int first_run, end_run; /* those that the area touches */
    int lead_in;            /* MCUs of the first that are left of the area */

    /* Rows of blocks, from the first run on. Only the area's part is kept clear. */
    int16_t *strips[STK_HUFFMAN_LANES];
    stk_huffman_machine *machine; /* NULL unless rows are interleaved */
} decoder;

static size_t coefficients_in(const decoder *d, int mcus)
{
    return (size_t)mcus * (size_t)d->scan->frame.mcu_blocks * STK_DCT_SIZE;
}

static bool make_strips(decoder *d, const stk_decoding *window, int count)
{
    const int mcus = (d->end_run - d->first_run) * d->scan->run_length + STK_HUFFMAN_OVERRUN;
    const size_t bytes = coefficients_in(d, mcus) * sizeof(int16_t);

    for (int i = 0; i < count; i++) {
        if (!(d->strips[i] = stk_window_scratch(window, bytes)))
            return false;
        memset(d->strips[i], 0, bytes);
    }
    return true;
}

static bool prepare(decoder *d, const stk_decoding *window, stk_color color)
{
    const stk_jpeg_scan *scan = d->scan;

    d->area = stk_jpeg_area_of(&scan->frame, window);
    d->first_run = d->area.left / scan->run_length;
    d->end_run = (int)stk_ceil_div(d->area.left + d->area.columns, scan->run_length);
    d->lead_in = d->area.left % scan->run_length;
    if (!(d->writer = stk_jpeg_pixel_writer_create(&scan->frame, window, color)))
        return false;
    /* Lanes know nothing of restarts. */
    if (scan->frame.restart_interval || scan->known_rows <= d->area.top)
        return make_strips(d, window, 1);
    if (!(d->machine = stk_window_scratch(window, sizeof *d->machine)))
        return false;
    stk_huffman_machine_init(d->machine, &scan->stream);
    return make_strips(d, window, STK_HUFFMAN_LANES);
}

static void write_strip(const decoder *d, int strip)
{
    stk_jpeg_write_pixels(d->writer, d->strips[strip] + coefficients_in(d, d->lead_in));
}

static void decode_known_rows(const decoder *d, int first, int count)
{
    const stk_jpeg_scan *scan = d->scan;
    stk_huffman_point starts[STK_HUFFMAN_LANES];

    for (int lane = 0; lane < STK_HUFFMAN_LANES; lane++) {
        const int row = first + STK_MIN(lane, count - 1); /* Spare lanes repeat the last. */
        starts[lane] = scan->points[row * scan->runs_per_row + d->first_run];
    }
    stk_huffman_kernels_for(stk_simd_level())
        ->interleave(&scan->stream, d->machine, starts, d->lead_in + d->area.columns, d->strips);
    for (int lane = 0; lane < count; lane++)
        write_strip(d, lane);
}

static bool walk_row(const decoder *d, int row)
{
    stk_jpeg_scan *scan = d->scan;
    const bool is_known = row < scan->known_rows;
    const int end = is_known ? d->end_run : scan->runs_per_row;

    for (int run = is_known ? d->first_run : 0; run < end; run++) {
        int16_t *blocks = NULL;
        if (run >= d->first_run && run < d->end_run)
            blocks = d->strips[0] + coefficients_in(d, (run - d->first_run) * scan->run_length);
        if (!stk_jpeg_walk_run(scan, row, run, blocks))
            return false;
    }
    write_strip(d, 0);
    return true;
}

static bool decode_rows(const decoder *d)
{
    const int end = d->area.top + d->area.rows, known_end = STK_MIN(d->scan->known_rows, end);
    int row = d->area.top;

    for (int count; d->machine && row < known_end; row += count) {
        count = STK_MIN(known_end - row, STK_HUFFMAN_LANES);
        decode_known_rows(d, row, count);
    }
    if (!stk_jpeg_walk_to_row(d->scan, row))
        return false;
    for (; row < end; row++)
        if (!walk_row(d, row))
            return false;
    return true;
}

bool stk_jpeg_decode_plain(const stk_decoding *window, stk_color color)
{
    decoder d = {.scan = stk_jpeg_open_scan(window)};

    if (!d.scan || !stk_jpeg_build_tables(d.scan, window) || !prepare(&d, window, color) ||
        !decode_rows(&d))
        return false;
    stk_jpeg_remember_points(d.scan);
    return true;
}
