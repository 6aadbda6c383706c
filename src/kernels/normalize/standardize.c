/* The means and factors of a plane are spread over a tile, one for each element, so that the
 * arithmetic is a plain loop whichever axes the groups run along. */
#include "kernels/normalize/standardize.h"

#include "base/arith.h"
#include "kernels/convert/convert.h"

enum { TILE = 768 };

typedef union {
    float floats[TILE];
    double doubles[TILE];
} tile;

typedef struct {
    const stk_standardization *job;
    stk_type type; /* to work in */
    int64_t in_size, out_size;
    tile means, factors;
} tile_context;

static bool fits_float(stk_type type)
{
    return type == STK_FLOAT32 || stk_type_size(type) <= 2;
}

stk_type stk_standardization_type(stk_type in, stk_type out)
{
    return fits_float(in) && fits_float(out) ? STK_FLOAT32 : STK_FLOAT64;
}

static void spread(tile *to, stk_type type, const double *from, int64_t width, int64_t rows)
{
    for (int64_t x = 0; x < width; x++) {
        if (type == STK_FLOAT32)
            for (int64_t y = 0; y < rows; y++)
                to->floats[y * width + x] = (float)from[x];
        else
            for (int64_t y = 0; y < rows; y++)
                to->doubles[y * width + x] = from[x];
    }
}

#define APPLY(Real, In, member)                                                                    \
    for (int64_t i = 0; i < count; i++)                                                            \
    ((Real *)out)[i] =                                                                             \
        (((const In *)in)[i] - context->means.member[i]) * context->factors.member[i] +            \
        (Real)shift

static void apply(const tile_context *context, void *restrict out, const void *restrict in,
                  int64_t count)
{
    const stk_type type = context->job->in_type;
    const double shift = context->job->shift;
    tile converted;

    if (type == STK_UINT8 && context->type == STK_FLOAT32) {
        APPLY(float, uint8_t, floats);
        return;
    }
    if (type != context->type) {
        stk_convert(&converted, context->type, in, type, count);
        in = &converted;
    }
    if (context->type == STK_FLOAT32)
        APPLY(float, float, floats);
    else
        APPLY(double, double, doubles);
}

static void standardize_run(const tile_context *context, void *out, const void *in, int64_t count)
{
    tile results;

    if (context->job->out_type == context->type) {
        apply(context, out, in, count);
    } else {
        apply(context, &results, in, count);
        stk_convert(out, context->job->out_type, &results, context->type, count);
    }
}

static void standardize_plane(tile_context *context, stk_group_block block, int64_t group,
                              char *out, const char *in)
{
    /* Spreading takes as long as the arithmetic, so a tile is made to be used several times. */
    const int64_t worthwhile = block.rows < 64 ? block.rows : block.rows / 8;
    const int64_t tile_rows = STK_CLAMP(TILE / block.width, 1, worthwhile);

    for (int64_t x = 0; x < block.width; x += TILE) {
        const int64_t width = STK_MIN(block.width - x, TILE);
        spread(&context->means, context->type, context->job->means + group + x, width, tile_rows);
        spread(&context->factors, context->type, context->job->factors + group + x, width,
               tile_rows);
        for (int64_t y = 0; y < block.rows; y += tile_rows) {
            const int64_t at = y * block.width + x;
            standardize_run(context, out + at * context->out_size, in + at * context->in_size,
                            STK_MIN(block.rows - y, tile_rows) * width);
        }
    }
}

void stk_standardize(const stk_standardization *job, const stk_grouping *grouping, void *out,
                     const void *in)
{
    const stk_group_block block = grouping->block;
    tile_context context;
    int64_t at = 0;

    context.job = job;
    context.type = stk_standardization_type(job->in_type, job->out_type);
    context.in_size = (int64_t)stk_type_size(job->in_type);
    context.out_size = (int64_t)stk_type_size(job->out_type);
    for (int64_t i = 0; i < grouping->blocks; i++) {
        const int64_t first = stk_first_group(grouping, i);
        for (int64_t plane = 0; plane < block.planes; plane++, at += block.rows * block.width)
            standardize_plane(&context, block, first + plane * block.width,
                              (char *)out + at * context.out_size,
                              (const char *)in + at * context.in_size);
    }
}
