#include "kernels/grid_mask/grid_mask.h"

#include "base/arith.h"

#include <string.h>

enum { STRIP = 512 }; /* pixels of a row that are classified at once */

/* x - floor(x), in a form that compilers vectorise on any CPU. Floats past 2^23 are whole. */
static inline float fraction(float x)
{
    const float low = STK_MAX(x, -0x1p23f), bounded = STK_MIN(low, 0x1p23f);
    const float rest = bounded - (float)(int32_t)bounded;

    return rest + (rest < 0 ? 1.0f : 0.0f);
}

/* Sets `covered` to 1 or 0 for each pixel, in a row whose x = 0 lies at (u, v) on the grid. */
static void classify(const stk_grid_mask_job *job, float u, float v, int64_t left, int count,
                     uint8_t *restrict covered)
{
    const float cos = job->cos, sin = job->sin, ratio = job->ratio, first = (float)left;

    for (int i = 0; i < count; i++) {
        const float x = first + (float)i;

        covered[i] = (fraction(u + x * cos) < ratio) & (fraction(v + x * sin) < ratio);
    }
}

static void zero_runs(const stk_grid_mask_job *job, const uint8_t *covered, int count, char *pixels)
{
    const int64_t plane_bytes = job->height * job->width * job->pixel_bytes;
    const uint8_t *end = covered + count, *start = memchr(covered, 1, (size_t)count);

    while (start) {
        const uint8_t *gap = memchr(start, 0, (size_t)(end - start)), *stop = gap ? gap : end;

        for (int64_t plane = 0; plane < job->planes; plane++)
            memset(pixels + plane * plane_bytes + (start - covered) * job->pixel_bytes, 0,
                   (size_t)((stop - start) * job->pixel_bytes));
        start = memchr(stop, 1, (size_t)(end - stop));
    }
}

static void mask_strip(const stk_grid_mask_job *job, int64_t left, int count, char *pixels)
{
    const bool upright = job->sin == 0; /* then the rows that cross squares are all alike */
    bool classified = false;
    uint8_t covered[STRIP];

    for (int64_t y = 0; y < job->height; y++) {
        const float u = -job->shift_x - (float)y * job->sin;
        const float v = -job->shift_y + (float)y * job->cos;

        if (upright && fraction(v) >= job->ratio)
            continue;
        if (!upright || !classified)
            classify(job, u, v, left, count, covered);
        classified = true;
        zero_runs(job, covered, count, pixels + (y * job->width + left) * job->pixel_bytes);
    }
}

void stk_grid_mask(const stk_grid_mask_job *job, void *pixels)
{
    for (int64_t left = 0; left < job->width; left += STRIP)
        mask_strip(job, left, (int)STK_MIN(job->width - left, STRIP), pixels);
}
