#include "kernels/convolve/lines.h"

#include "kernels/convert/convert.h"

#include <string.h>

stk_filter_taps stk_lay_out_taps(stk_scratch_layout *layout, int64_t count)
{
    stk_filter_taps taps = {.count = count};

    taps.lines = stk_scratch_part(layout, count, sizeof *taps.lines);
    taps.weights = stk_scratch_part(layout, count, sizeof *taps.weights);
    return taps;
}

stk_line_format stk_line_format_for(const stk_filter_data *data, bool fixed, stk_simd level)
{
    const stk_convolve_loops *loops = stk_convolve_loops_for(level);

    return (stk_line_format){
        .data = data,
        .loops = fixed ? &loops->fixed : &loops->real,
        .element_size = fixed ? sizeof(int16_t) : sizeof(float),
        .length = data->shape[STK_ALONG_X] * data->channels,
    };
}

void stk_load_line(const stk_line_format *format, void *line, const void *in, int64_t z, int64_t y)
{
    const stk_type type = format->data->in_type;
    const int64_t start = (z * format->data->shape[STK_ALONG_Y] + y) * format->length;

    if (type == STK_UINT8)
        format->loops->widen(line, (const uint8_t *)in + start, format->length);
    else
        stk_convert(line, STK_FLOAT32, (const char *)in + start * stk_type_size(type), type,
                    format->length);
}

void stk_store_sum(const stk_line_format *format, void *out, int64_t row, int64_t length,
                   const stk_filter_taps *taps, void *spare)
{
    const stk_type type = format->data->out_type;
    const int64_t start = row * length;

    if (type == STK_UINT8) {
        format->loops->sum_to_bytes((uint8_t *)out + start, taps, length);
    } else if (type == STK_FLOAT32) {
        format->loops->sum((float *)out + start, taps, length);
    } else {
        format->loops->sum(spare, taps, length);
        stk_convert((char *)out + start * stk_type_size(type), type, spare, STK_FLOAT32, length);
    }
}

stk_margins stk_lay_out_margins(stk_scratch_layout *layout, const stk_line_format *format,
                                int64_t left, int64_t right)
{
    stk_margins margins = {left * format->data->channels, right * format->data->channels, NULL};

    margins.sources =
        stk_scratch_part(layout, margins.left + margins.right, sizeof *margins.sources);
    return margins;
}

void stk_map_margins(const stk_line_format *format, const stk_margins *margins,
                     stk_filter_border border)
{
    const int64_t channels = format->data->channels, width = format->data->shape[STK_ALONG_X];
    const int64_t left = margins->left / channels, right = margins->right / channels;

    for (int64_t i = 0; i < left + right; i++) {
        const int64_t x = i < left ? i - left : width + i - left;
        const int64_t source = stk_border_source(border, x, width);

        for (int64_t c = 0; c < channels; c++)
            margins->sources[i * channels + c] = source * channels + c;
    }
}

STK_SPECIALIZED void fill_margins(char *line, int64_t length, stk_margins margins, int64_t size)
{
    const int64_t *sources = margins.sources;

    for (int64_t i = -margins.left; i < 0; i++)
        memcpy(line + i * size, line + *sources++ * size, (size_t)size);
    for (int64_t i = length; i < length + margins.right; i++)
        memcpy(line + i * size, line + *sources++ * size, (size_t)size);
}

void stk_fill_margins(const stk_line_format *format, const stk_margins *margins, void *line)
{
    if (format->element_size == sizeof(float))
        fill_margins(line, format->length, *margins, sizeof(float));
    else
        fill_margins(line, format->length, *margins, sizeof(int16_t));
}

stk_line_store stk_lay_out_lines(stk_scratch_layout *layout, const stk_line_format *format,
                                 const stk_margins *margins, int64_t count)
{
    const int64_t lead = stk_whole_cache_lines(margins->left * format->element_size);
    const int64_t stride =
        lead + stk_whole_cache_lines((format->length + margins->right) * format->element_size);
    char *memory = stk_scratch_part(layout, count, stride);

    return (stk_line_store){memory ? memory + lead : NULL, count, stride};
}
