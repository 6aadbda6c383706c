#include "ops/audio/gpu_lines.h"

#include "kernels/spectral/spectral_cuda.h"
#include "ops/audio/lines.h"

#include <string.h>

enum { MOST_BLOCKS_IN_SCRATCH = 32 };

static stk_address on_device(const stk_tables *tables, const void *table)
{
    const stk_address offset = stk_address_of(table) - stk_address_of(tables->memory);

    return table ? tables->uploaded + offset : 0;
}

static stk_device_lines device_lines(stk_lines lines)
{
    return (stk_device_lines){stk_address_of(lines.data), lines.line_step, lines.element_step};
}

static stk_device_fft device_fft(const stk_tables *tables)
{
    const stk_fft *fft = &tables->fft;
    stk_device_fft result = {.points = fft->points,
                             .span = fft->span,
                             .pass_count = fft->pass_count,
                             .twiddles = on_device(tables, fft->twiddles),
                             .order = on_device(tables, fft->order),
                             .splits = on_device(tables, fft->splits),
                             .chirp = on_device(tables, fft->chirp),
                             .chirp_spectrum = on_device(tables, fft->chirp_spectrum)};

    memcpy(result.radices, fft->radices, sizeof result.radices);
    return result;
}

static stk_status enqueue_spectra(stk_workspace *ws, stk_spectrum_job *job)
{
    const int64_t points = (int64_t)job->fft.span * (job->fft.chirp ? 2 : 1);
    const int64_t count = job->framing.count;

    if (points <= STK_SHARED_POINTS) {
        while (2 << job->frame_bits <= STK_MIN(STK_SHARED_POINTS / points, STK_BANK_POINTS))
            job->frame_bits++;
        return stk_enqueue(ws, &stk_kernel_spectra, stk_ceil_div(count, 1 << job->frame_bits), job);
    }
    job->blocks = STK_MIN(count, MOST_BLOCKS_IN_SCRATCH);
    job->points_per_block = (int64_t)stk_align_up((size_t)points, STK_BANK_POINTS);
    job->scratch =
        stk_device_scratch(ws, (size_t)(job->blocks * job->points_per_block) * sizeof(stk_complex));
    return stk_enqueue(ws, &stk_kernel_long_spectra, job->blocks, job);
}

static stk_status launch_spectra(stk_workspace *ws, stk_lines to, const float *signal,
                                 const stk_framing *framing, int64_t element_step)
{
    const stk_tables *tables = stk_thread_state(ws);
    stk_spectrum_job job = {.to = device_lines(to),
                            .signal = stk_address_of(signal),
                            .window = on_device(tables, tables->transform.window),
                            .framing = *framing,
                            .element_step = element_step,
                            .length = (int32_t)tables->transform.length,
                            .takes_root = tables->transform.takes_root,
                            .fft = device_fft(tables)};

    return enqueue_spectra(ws, &job);
}

static stk_status launch_matrix(stk_workspace *ws, stk_lines to, stk_lines from, int64_t count)
{
    const stk_tables *tables = stk_thread_state(ws);
    const stk_matrix_job job = {.to = device_lines(to),
                                .from = device_lines(from),
                                .count = count,
                                .rows = tables->matrix.rows,
                                .threads_per_row = stk_ceil_div(count, STK_LINES_PER_THREAD),
                                .bands = on_device(tables, tables->matrix.bands),
                                .weights = on_device(tables, tables->matrix.weights)};

    return stk_enqueue(ws, &stk_kernel_sum_bands,
                       stk_ceil_div(job.rows * job.threads_per_row, STK_SPECTRAL_THREADS), &job);
}

stk_status stk_launch_lines(stk_workspace *ws, stk_lines to, stk_lines from, int64_t count)
{
    const stk_tables *tables = stk_thread_state(ws);
    const stk_framing unpadded = {.length = INT64_MAX, .step = from.line_step, .count = count};

    if (tables->transform.matrix)
        return launch_matrix(ws, to, from, count);
    return launch_spectra(ws, to, from.data, &unpadded, from.element_step);
}

stk_status stk_launch_signal(stk_workspace *ws, stk_lines to, const float *signal,
                             const stk_framing *framing)
{
    return launch_spectra(ws, to, signal, framing, 1);
}
