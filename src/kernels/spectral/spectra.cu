/* A block transforms a tile of frames in place. As on the CPU they lie side by side, so the threads
 * that share a butterfly's twiddles use different banks. */
#include "kernels/spectral/butterflies.h"
#include "kernels/spectral/spectral_cuda.h"

typedef struct {
    point *points;
    int64_t first_frame;         /* in the signal */
    uint32_t frames, frame_bits; /* It has room for 1 << frame_bits. */
} tile;

/* A thread's slice of the tile: every `step`th item of one frame, from `first` on. */
typedef struct {
    tile of;
    uint32_t frame, first, step;
    uint32_t base; /* the place of point 0; a chirp's second transform lies after the first */
} slice;

/* Neighbouring threads take neighbouring items if `goes_along`, or else neighbouring frames. */
STK_DEVICE slice slice_of(tile t, uint32_t thread, bool goes_along)
{
    const uint32_t step = STK_SPECTRAL_THREADS >> t.frame_bits;
    const slice along = {t, (thread << t.frame_bits) / STK_SPECTRAL_THREADS, thread & (step - 1),
                         step, 0};
    const slice across = {t, thread & ((1U << t.frame_bits) - 1), thread >> t.frame_bits, step, 0};

    return goes_along ? along : across;
}

STK_DEVICE bool has_frame(slice s)
{
    return s.frame < s.of.frames;
}

/* Higher bits are folded into those of the bank, so that strides of a power of two, such as those
 * along a frame and through `order`, meet all banks. */
STK_DEVICE point *point_at(slice s, uint32_t place)
{
    const uint32_t at = (s.base + place) << s.of.frame_bits | s.frame;

    return s.of.points + (at ^ ((at >> 4 ^ at >> 8) % STK_BANK_POINTS));
}

typedef struct {
    const float *signal, *window;
    const stk_framing *padding; /* NULL for a frame that needs none */
    int64_t start, step;
    uint32_t length;
} source;

STK_DEVICE float sample_of(source from, uint32_t i)
{
    const int64_t at = from.start + i * from.step;

    if (i >= from.length)
        return 0;
    const float x =
        from.padding ? stk_padded_sample(from.signal, from.padding, at) : from.signal[at];
    return from.window ? x * from.window[i] : x;
}

/* An even size has two samples in each point. */
STK_DEVICE point point_of(source from, uint32_t j, bool is_even)
{
    return make_point(sample_of(from, j << is_even), is_even ? sample_of(from, 2 * j + 1) : 0);
}

STK_DEVICE void load_frame(const stk_spectrum_job *job, slice s)
{
    enum { IN_FLIGHT = 4 };
    const uint32_t span = (uint32_t)job->fft.span;
    const bool is_even = job->fft.splits != 0;
    source from = {job->length ? STK_READ(float, job->signal) : NULL,
                   job->window ? STK_READ(float, job->window) : NULL,
                   NULL,
                   job->framing.first_start + (s.of.first_frame + s.frame) * job->framing.step,
                   job->element_step,
                   (uint32_t)job->length};

    if (from.start < 0 || from.start + from.length > job->framing.length) {
        from.padding = &job->framing;
        for (uint32_t j = s.first; j < span; j += s.step)
            *point_at(s, j) = point_of(from, j, is_even);
        return;
    }
    for (uint32_t j = s.first; j < span; j += IN_FLIGHT * s.step) {
        point x[IN_FLIGHT];

        STK_UNROLL
        for (uint32_t k = 0; k < IN_FLIGHT; k++)
            x[k] = point_of(from, j + k * s.step, is_even);
        STK_UNROLL
        for (uint32_t k = 0; k < IN_FLIGHT; k++)
            if (j + k * s.step < span)
                *point_at(s, j + k * s.step) = x[k];
    }
}

/* Cuts each of `groups` transforms of `length` points into `radix` shorter ones. */
STK_DEVICE void run_pass(slice s, const stk_complex *twiddles, uint32_t groups, uint32_t length,
                         int radix)
{
    const uint32_t gap = length / radix;

    for (uint32_t i = s.first; i < groups * gap; i += s.step) {
        const uint32_t group = i / gap, j = i - group * gap, place = group * length + j;
        point x[5] = {*point_at(s, place)};

        STK_UNROLL
        for (int k = 1; k < radix; k++)
            x[k] = *point_at(s, place + k * gap);
        butterfly(x, radix, 1, twiddles, j * groups);
        STK_UNROLL
        for (int k = 0; k < radix; k++)
            *point_at(s, place + k * gap) = x[k];
    }
}

STK_DEVICE void run_passes(slice s, const stk_device_fft *fft)
{
    const stk_complex *twiddles = STK_READ(stk_complex, fft->twiddles);
    uint32_t groups = 1, length = (uint32_t)fft->span;

    for (int i = 0; i < fft->pass_count; i++) {
        const uint32_t radix = fft->radices[i];

        if (has_frame(s) && radix == 2)
            run_pass(s, twiddles, groups, length, 2);
        else if (has_frame(s) && radix == 3)
            run_pass(s, twiddles, groups, length, 3);
        else if (has_frame(s) && radix == 4)
            run_pass(s, twiddles, groups, length, 4);
        else if (has_frame(s))
            run_pass(s, twiddles, groups, length, 5);
        groups *= radix;
        length /= radix;
        stk_sync_block();
    }
}

/* The steps of convolve_with_chirp() before its first transform, between the two, and after. */
STK_DEVICE void apply_chirp(slice s, slice spare, const stk_device_fft *fft, int round)
{
    const uint32_t count = (uint32_t)(round == 1 ? fft->span : fft->points);
    const uint32_t *order = STK_READ(uint32_t, fft->order);
    const stk_complex *chirp = STK_READ(stk_complex, round == 1 ? fft->chirp_spectrum : fft->chirp);

    for (uint32_t k = s.first; has_frame(s) && k < count; k += s.step) {
        if (round == 0)
            *point_at(s, k) = multiply(*point_at(s, k), chirp[k]);
        else if (round == 1)
            *point_at(spare, k) = conjugate(multiply(*point_at(s, order[k]), chirp[order[k]]));
        else
            *point_at(s, order[k]) = multiply(conjugate(*point_at(spare, order[k])), chirp[k]);
    }
    stk_sync_block();
}

/* A loop, so that the passes are compiled once. */
STK_DEVICE void transform_frames(slice s, const stk_device_fft *fft)
{
    slice spare = s;

    spare.base = (uint32_t)fft->span;
    for (int round = 0; round < (fft->chirp ? 3 : 1); round++) {
        if (fft->chirp)
            apply_chirp(s, spare, fft, round);
        if (round < 2)
            run_passes(round ? spare : s, fft);
    }
}

STK_DEVICE void store_bins(const stk_spectrum_job *job, slice s)
{
    const uint32_t points = (uint32_t)job->fft.points, *order = STK_READ(uint32_t, job->fft.order);
    const stk_complex *splits = job->fft.splits ? STK_READ(stk_complex, job->fft.splits) : NULL;
    const int64_t step = job->to.element_step;
    const bool takes_root = job->takes_root;
    float *bins = STK_WRITE(float, job->to.data) + (s.of.first_frame + s.frame) * job->to.line_step;

    for (uint32_t k = s.first; k <= points / 2; k += s.step) {
        const point at_k = *point_at(s, order[k]);
        float low = squared_norm(at_k), high = 0;

        if (splits)
            split_power(&low, &high, at_k, *point_at(s, order[k ? points - k : 0]), splits[k]);
        /* The middle bin is both `low` and `high`. As on the CPU, the second stays. */
        bins[k * step] = takes_root ? sqrtf(low) : low;
        if (splits)
            bins[(points - k) * step] = takes_root ? sqrtf(high) : high;
    }
}

/* The frames are shared out anew for loading and for storing, so that both coalesce. */
STK_DEVICE void transform_tile(const stk_spectrum_job *job, tile t, int thread)
{
    const slice loads = slice_of(t, thread, job->element_step == 1);

    if (has_frame(loads))
        load_frame(job, loads);
    stk_sync_block();
    transform_frames(slice_of(t, thread, false), &job->fft);

    const slice stores = slice_of(t, thread, job->to.element_step == 1);
    if (has_frame(stores))
        store_bins(job, stores);
}

STK_COOPERATIVE_KERNEL(spectra, stk_spectrum_job, STK_SPECTRAL_THREADS)
{
    STK_SHARED point points[STK_SHARED_POINTS];
    const int64_t first = block << job->frame_bits, left = job->framing.count - first;
    const tile t = {points, first, (uint32_t)STK_MIN(left, (int64_t)1 << job->frame_bits),
                    (uint32_t)job->frame_bits};

    transform_tile(job, t, thread);
}

STK_COOPERATIVE_KERNEL(long_spectra, stk_spectrum_job, STK_SPECTRAL_THREADS)
{
    point *points = STK_WRITE(point, job->scratch) + block * job->points_per_block;

    for (int64_t frame = block; frame < job->framing.count; frame += job->blocks) {
        const tile t = {points, frame, 1, 0};

        transform_tile(job, t, thread);
        stk_sync_block();
    }
}
