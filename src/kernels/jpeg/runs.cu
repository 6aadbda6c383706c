/* The threads of a warp decode a block each at their own pace, and then transform them in step. */
#include "kernels/jpeg/arithmetic.h"
#include "kernels/jpeg/huffman_cuda.h"

enum { THREADS = STK_JPEG_RUNS_PER_BLOCK, SIXTEEN_ZEROS = 0xF0 };

/* What belongs to one thread lies in a column, which spreads a warp over the banks. */
typedef struct {
    stk_code_table tables[STK_JPEG_MOST_TABLES];
    uint16_t quantizers[3][64];
    int16_t coefficients[64][THREADS]; /* in zigzag order */
    int16_t dc[3][THREADS];
} shared_state;

STK_DEVICE void set_up(shared_state *b, const stk_jpeg_packet_head *head, int table_count,
                       int thread)
{
    if (thread < table_count)
        stk_measure_codes(&b->tables[thread], head->tables[thread].counts);
    for (int table = 0; table < table_count; table++)
        for (int i = thread; i < 256; i += THREADS)
            b->tables[table].symbols[i] = head->tables[table].symbols[i];
    for (int i = thread; i < 3 * 64; i += THREADS)
        b->quantizers[i / 64][i % 64] = head->quantizers[i / 64][i % 64];
    stk_sync_block();
    for (int table = 0; table < table_count; table++)
        for (int entry = thread; entry < 1 << STK_QUICK_BITS; entry += THREADS)
            stk_fill_quick_entry(&b->tables[table], entry);
    stk_sync_block();
}

STK_DEVICE void read_block(shared_state *b, const stk_jpeg_runs_job *job, stk_bit_stream *stream,
                           int component, int thread)
{
    const stk_code_table *ac = &b->tables[job->ac_tables[component]];
    const int dc_size = stk_read_symbol(stream, &b->tables[job->dc_tables[component]]) & 15;
    int16_t *dc = &b->dc[component][thread];

    b->coefficients[0][thread] = *dc = (int16_t)(*dc + stk_read_number(stream, dc_size));
    STK_UNROLL
    for (int k = 1; k < 64; k++)
        b->coefficients[k][thread] = 0;
    for (int k = 1; k < 64; k++) {
        const int symbol = stk_read_symbol(stream, ac), size = symbol & 15;
        if (size == 0 && symbol != SIXTEEN_ZEROS)
            break;
        k += symbol >> 4;
        if (size > 0) /* As in libjpeg, a value past the end goes in the last place. */
            b->coefficients[STK_MIN(k, 63)][thread] = (int16_t)stk_read_number(stream, size);
    }
}

/* The zigzag goes along the diagonals, up the even ones and down the odd ones. */
STK_DEVICE int zigzag_place(int v, int u)
{
    const bool mirrored = v + u > 7;
    const int row = mirrored ? 7 - v : v, column = mirrored ? 7 - u : u, diagonal = row + column;
    const int place = diagonal * (diagonal + 1) / 2 + (diagonal % 2 ? row : column);

    return mirrored ? 63 - place : place;
}

STK_DEVICE void transform_block(const shared_state *b, int component, int thread, uint8_t *to,
                                int pitch)
{
    int32_t rows[8][8];

    STK_UNROLL
    for (int u = 0; u < 8; u++) {
        int32_t column[8];
        STK_UNROLL
        for (int v = 0; v < 8; v++) {
            const int k = zigzag_place(v, u);
            column[v] = stk_dequantize(b->coefficients[k][thread], b->quantizers[component][k]);
        }
        stk_idct_column(column);
        STK_UNROLL
        for (int y = 0; y < 8; y++)
            rows[y][u] = column[y];
    }
    STK_UNROLL
    for (int y = 0; y < 8; y++) {
        uint64_t samples = 0;
        stk_idct_row(rows[y]);
        STK_UNROLL
        for (int x = 0; x < 8; x++)
            samples |= (uint64_t)(uint8_t)rows[y][x] << 8 * x;
        *(uint64_t *)(to + y * pitch) = samples;
    }
}

/* The MCU's place is in the planes. To the left of them, it is only read. */
STK_DEVICE void decode_mcu(shared_state *b, const stk_jpeg_runs_job *job, stk_bit_stream *stream,
                           uint8_t *samples, int row, int column, int thread)
{
    const stk_jpeg_planes *planes = &job->planes;
    const int across = planes->luma_across, down = planes->luma_down;

    for (int i = 0; i < job->mcu_blocks; i++) {
        const int component = STK_MAX(i + 1 - across * down, 0);
        read_block(b, job, stream, component, thread);
        if (column < 0 || component >= planes->count)
            continue;
        const int y = component ? row : row * down + (i >> (across - 1));
        const int x = component ? column : column * across + (i & (across - 1));
        const int pitch = stk_jpeg_plane_pitch(planes, component);
        uint8_t *plane = samples + stk_jpeg_plane_offset(planes, component);
        transform_block(b, component, thread, plane + 8 * ((int64_t)y * pitch + x), pitch);
    }
}

STK_DEVICE void decode_run(shared_state *b, const stk_jpeg_runs_job *job, const uint8_t *packet,
                           int index, int thread)
{
    const stk_jpeg_run *run = (const stk_jpeg_run *)(packet + sizeof(stk_jpeg_packet_head)) + index;
    const int row = index / job->runs_per_row, interval = job->restart_interval;
    const int first = (job->first_run + index % job->runs_per_row) * job->run_length;
    const int end = STK_MIN(first + job->run_length, job->left + job->planes.columns);
    uint8_t *samples = STK_WRITE(uint8_t, job->planes.samples);
    stk_bit_stream stream = stk_open_bits((const uint32_t *)(packet + stk_jpeg_data_offset(job)),
                                          job->word_count, run->byte, run->bit);
    int since_restart = interval ? ((job->top + row) * job->mcu_columns + first) % interval : 0;

    for (int c = 0; c < 3; c++)
        b->dc[c][thread] = run->dc[c];
    for (int column = first; column < end; column++) {
        decode_mcu(b, job, &stream, samples, row, column - job->left, thread);
        if (++since_restart != interval)
            continue;
        since_restart = 0;
        stk_drop_bits(&stream, stream.count % 8);
        for (int c = 0; c < 3; c++)
            b->dc[c][thread] = 0;
    }
}

STK_COOPERATIVE_KERNEL(jpeg_runs, stk_jpeg_runs_job, THREADS)
{
    STK_SHARED shared_state b;
    const uint8_t *packet = STK_READ(uint8_t, job->packet);
    const int index = (int)block * THREADS + thread;

    set_up(&b, (const stk_jpeg_packet_head *)packet, job->table_count, thread);
    if (index < stk_jpeg_run_count(job))
        decode_run(&b, job, packet, index, thread);
}
