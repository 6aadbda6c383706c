/* A row is filtered along z as it is loaded into a ring, then along y, then along x. A mirrored
 * border repeats only rows that the window covers anyway, so no row is loaded twice, and a window
 * that is larger than the input needs no more lines than that has. */
#include "base/arith.h"
#include "kernels/convolve/lines.h"

#include <string.h>

enum { Z = STK_ALONG_Z, Y = STK_ALONG_Y, X = STK_ALONG_X };

typedef struct {
    stk_filter_taps taps[STK_FILTER_AXES];
    stk_margins margins;
    stk_line_store slices, ring, blended, result;
} term_pass;

typedef struct {
    const stk_separable_filter *filter;
    const void *in;
    bool fixed;
    stk_line_format format;
    term_pass terms[STK_FILTER_AXES];
    stk_filter_taps total;
    stk_line_store spare;
} separable_pass;

bool stk_suits_fixed_point(const stk_separable_filter *filter)
{
    int64_t products = 0;

    for (int axis = 0; axis < STK_FILTER_AXES; axis++)
        products += filter->terms[0].size[axis] / 2 + 1;
    return filter->is_blur && filter->data.in_type == STK_UINT8 &&
           filter->data.out_type == STK_UINT8 && products <= STK_MOST_FIXED_PRODUCTS;
}

static void lay_out(separable_pass *pass, stk_scratch_layout *layout, stk_simd level)
{
    const stk_separable_filter *filter = pass->filter;
    const stk_line_format *format = &pass->format;
    const int64_t *shape = filter->data.shape;
    const stk_margins none = {0};
    const int terms = filter->term_count;

    pass->fixed = stk_suits_fixed_point(filter);
    pass->format = stk_line_format_for(&filter->data, pass->fixed, level);
    for (int t = 0; t < terms; t++) {
        const int64_t *size = filter->terms[t].size;
        term_pass *term = &pass->terms[t];

        for (int axis = 0; axis < STK_FILTER_AXES; axis++)
            term->taps[axis] = stk_lay_out_taps(layout, size[axis]);
        term->margins = stk_lay_out_margins(layout, format, size[X] / 2, size[X] / 2);
        term->slices = stk_lay_out_lines(layout, format, &none, STK_MIN(size[Z], shape[Z]));
        term->ring = stk_lay_out_lines(layout, format, &none, STK_MIN(size[Y], shape[Y]));
        term->blended = stk_lay_out_lines(layout, format, &term->margins, 1);
        term->result = stk_lay_out_lines(layout, format, &none, 1);
    }
    pass->total = stk_lay_out_taps(layout, terms);
    pass->spare = stk_lay_out_lines(layout, format, &none, 1);
}

int64_t stk_separable_filter_scratch(const stk_separable_filter *filter)
{
    stk_scratch_layout layout = {0};

    lay_out(&(separable_pass){.filter = filter}, &layout, STK_SIMD_NONE);
    return layout.used;
}

static void prepare_term(const separable_pass *pass, int t)
{
    const stk_filter_term *given = &pass->filter->terms[t];
    const term_pass *term = &pass->terms[t];
    const int64_t pixel = pass->filter->data.channels * pass->format.element_size;

    for (int axis = 0; axis < STK_FILTER_AXES; axis++) {
        if (pass->fixed)
            stk_set_fixed_weights(&term->taps[axis], given->weights[axis]);
        else
            stk_set_real_weights(&term->taps[axis], given->weights[axis]);
    }
    for (int64_t k = 0; k < given->size[X]; k++)
        term->taps[X].lines[k] = term->blended.first + (k - given->size[X] / 2) * pixel;
    stk_map_margins(&pass->format, &term->margins, STK_EDGE_REFLECT_101);
    pass->total.lines[t] = term->result.first;
    pass->total.weights[t].real = given->scale;
}

/* Where a ring keeps the line that stands for `index`, of `extent` in all. */
static void *ring_line(const stk_line_store *ring, int64_t index, int64_t extent)
{
    return stk_stored_line(ring,
                           stk_border_source(STK_EDGE_REFLECT_101, index, extent) % ring->count);
}

static void aim_taps(const stk_filter_taps *taps, const stk_line_store *ring, int64_t centre,
                     int64_t extent)
{
    for (int64_t k = 0; k < taps->count; k++)
        taps->lines[k] = ring_line(ring, centre + k - taps->count / 2, extent);
}

static void load_row(const separable_pass *pass, const term_pass *term, void *line, int64_t z,
                     int64_t y)
{
    const int64_t depth = pass->filter->data.shape[Z], radius = term->taps[Z].count / 2;

    if (radius == 0) {
        stk_load_line(&pass->format, line, pass->in, z, y);
        return;
    }
    for (int64_t at = STK_MAX(z - radius, 0); at <= z + radius && at < depth; at++)
        stk_load_line(&pass->format, ring_line(&term->slices, at, depth), pass->in, at, y);
    pass->format.loops->sum(line, &term->taps[Z], pass->format.length);
}

static void start_slice(const separable_pass *pass, const term_pass *term, int64_t z)
{
    const int64_t *shape = pass->filter->data.shape;

    aim_taps(&term->taps[Z], &term->slices, z, shape[Z]);
    aim_taps(&term->taps[Y], &term->ring, -1, shape[Y]);
    for (int64_t y = 0; y < term->taps[Y].count / 2 && y < shape[Y]; y++)
        load_row(pass, term, stk_stored_line(&term->ring, y), z, y);
}

/* Moves the window down to row y, and leaves only the pass along x to be done. */
static void blend_rows(const separable_pass *pass, const term_pass *term, int64_t z, int64_t y)
{
    const stk_filter_taps *taps = &term->taps[Y];
    const int64_t height = pass->filter->data.shape[Y], last = y + taps->count / 2;
    void *line = ring_line(&term->ring, last, height);

    if (last < height)
        load_row(pass, term, line, z, last);
    memmove(taps->lines, taps->lines + 1, (size_t)(taps->count - 1) * sizeof *taps->lines);
    taps->lines[taps->count - 1] = line;
    pass->format.loops->sum(term->blended.first, taps, pass->format.length);
    stk_fill_margins(&pass->format, &term->margins, term->blended.first);
}

static void make_row(const separable_pass *pass, int terms, void *out, int64_t z, int64_t y)
{
    const stk_separable_filter *filter = pass->filter;
    const int64_t length = pass->format.length;

    for (int t = 0; t < terms; t++)
        blend_rows(pass, &pass->terms[t], z, y);
    for (int t = 0; !filter->is_blur && t < terms; t++)
        pass->format.loops->sum(pass->terms[t].result.first, &pass->terms[t].taps[X], length);
    stk_store_sum(&pass->format, out, z * filter->data.shape[Y] + y, length,
                  filter->is_blur ? &pass->terms[0].taps[X] : &pass->total, pass->spare.first);
}

void stk_apply_separable_filter(const stk_separable_filter *filter, void *out, const void *in,
                                void *scratch, stk_simd level)
{
    separable_pass pass = {.filter = filter, .in = in};
    const int terms = filter->term_count;

    lay_out(&pass, &(stk_scratch_layout){.memory = scratch}, level);
    for (int t = 0; t < terms; t++)
        prepare_term(&pass, t);
    for (int64_t z = 0; z < filter->data.shape[Z]; z++) {
        for (int t = 0; t < terms; t++)
            start_slice(&pass, &pass.terms[t], z);
        for (int64_t y = 0; y < filter->data.shape[Y]; y++)
            make_row(&pass, terms, out, z, y);
    }
}
