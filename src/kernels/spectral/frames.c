#include "kernels/spectral/frames.h"

/* Frames that lie inside the signal are read where they are. The others are padded in `edge`. */
void stk_transform_signal(stk_simd level, const stk_line_transform *transform, stk_lines to,
                          const float *signal, const stk_framing *framing, float *edge,
                          void *scratch)
{
    const int64_t step = framing->step, length = transform->length;

    for (int64_t done = 0, count = 0; done < framing->count; done += count) {
        const int64_t start = framing->first_start + done * step;
        const bool is_inside = start >= 0 && start + length <= framing->length;
        const int64_t last_start = is_inside ? framing->length - length : start + length;

        count = STK_MIN((last_start - start) / step + 1, framing->count - done);
        for (int64_t i = 0; !is_inside && i < (count - 1) * step + length; i++)
            edge[i] = stk_padded_sample(signal, framing, start + i);
        const stk_lines from = {is_inside ? (float *)signal + start : edge, step, 1};
        stk_spectral_kernels_for(level)->transform_lines(transform, to, from, count, scratch);
        to.data += count * to.line_step;
    }
}
