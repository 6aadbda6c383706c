/* Each sample is a strip that starts at the left, and all have one time scale. */
#include "base/arith.h"
#include "preview/preview.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { NARROWEST_STRIP = 320, WIDEST_STRIP = 800, LOWEST_STRIP = 96, HIGHEST_STRIP = 320 };

/* From black through violet and orange to pale yellow, in equal steps of Oklab's lightness. */
static const uint8_t colours[][STK_SHOWN_CHANNELS] = {
    {1, 3, 9},     {20, 16, 59},   {69, 25, 97},    {127, 35, 112},  {184, 55, 102},
    {226, 96, 80}, {246, 150, 74}, {248, 206, 124}, {250, 253, 204},
};

typedef struct {
    const stk_sheet_contents *contents;
    const stk_value_range *range;
    bool is_waveform;
    int64_t longest; /* of the pictures, in time */
    int columns;
    stk_extent cell, pitch;
} grid;

static void paint(uint8_t *pixel, int level)
{
    const int steps = STK_COUNT(colours) - 1;
    const int below = STK_MIN(level * steps / UINT8_MAX, steps - 1);
    const int past = level * steps - below * UINT8_MAX;

    for (int c = 0; c < STK_SHOWN_CHANNELS; c++)
        pixel[c] =
            (uint8_t)((colours[below][c] * (UINT8_MAX - past) + colours[below + 1][c] * past) /
                      UINT8_MAX);
}

static void draw_spectrogram(const stk_canvas *sheet, int top, int left, stk_extent strip,
                             const stk_picture *picture, const stk_value_range *range)
{
    for (int y = 0; y < strip.height; y++)
        for (int x = 0; x < strip.width; x++)
            paint(stk_canvas_at(sheet, top + strip.height - 1 - y, left + x),
                  stk_value_to_byte(range, stk_mean_under(picture, strip, y, x, 0), 0));
}

/* The rows that the samples under a column reach, in any channel. Row 0 is the lowest. */
static void find_swing(const stk_picture *picture, stk_extent strip, int x,
                       const stk_value_range *range, int *lowest, int *highest)
{
    const int64_t start = x * picture->width / strip.width;
    const int64_t end = STK_MAX((x + 1) * picture->width / strip.width, start + 1);
    double least = INFINITY, greatest = -INFINITY;

    for (int64_t channel = 0; channel < picture->height; channel++)
        for (int64_t time = start; time < end; time++) {
            least = fmin(least, stk_picture_at(picture, channel, time, 0));
            greatest = fmax(greatest, stk_picture_at(picture, channel, time, 0));
        }
    *lowest = stk_value_to_byte(range, least, 0) * (strip.height - 1) / UINT8_MAX;
    *highest = stk_value_to_byte(range, greatest, 0) * (strip.height - 1) / UINT8_MAX;
}

static void draw_waveform(const stk_canvas *sheet, int top, int left, stk_extent strip,
                          const stk_picture *picture, const stk_value_range *range)
{
    enum { INK = 208 };

    for (int x = 0, lowest = 0, highest = 0; x < strip.width; x++) {
        find_swing(picture, strip, x, range, &lowest, &highest);
        for (int y = 0; y < strip.height; y++)
            paint(stk_canvas_at(sheet, top + strip.height - 1 - y, left + x),
                  y >= lowest && y <= highest ? INK : 0);
    }
}

/* What is too small is enlarged by a whole factor. */
static int fit(int64_t extent, int least, int most)
{
    extent = STK_MAX(extent, 1);
    return (int)STK_MIN(extent * stk_ceil_div(least, extent), most);
}

static grid lay_out(const stk_sheet_contents *contents, const stk_value_range *range,
                    bool is_waveform)
{
    grid g = {contents, range, is_waveform, .longest = 1};
    int64_t bins = 1;
    int lines = 0;

    for (int i = 0; i < contents->count; i++) {
        g.longest = STK_MAX(g.longest, contents->pictures[i].width);
        bins = STK_MAX(bins, is_waveform ? 1 : contents->pictures[i].height);
    }
    g.cell = (stk_extent){fit(bins, LOWEST_STRIP, HIGHEST_STRIP),
                          fit(g.longest, NARROWEST_STRIP, WIDEST_STRIP)};
    for (int i = 0; contents->texts && i < contents->count; i++)
        lines =
            STK_MAX(lines, stk_write_caption(NULL, 0, 0, g.cell.width, false, &contents->texts[i]));
    g.pitch = (stk_extent){g.cell.height + (1 + lines) * STK_CAPTION_LINE_HEIGHT + 3 * STK_GAP,
                           g.cell.width + 2 * STK_GAP};
    g.columns = (int)ceil(sqrt((double)contents->count * g.pitch.height / g.pitch.width));
    return g;
}

/* On one line. A long name loses its start, where names are most alike. */
static void write_name(const stk_canvas *sheet, int top, int left, const grid *g, int sample)
{
    const stk_tensor *labels = g->contents->labels,
                     *elements = &g->contents->pictures[sample].elements;
    const char *name = elements->source ? elements->source + elements->source_root : "";
    char label[48] = "", line[WIDEST_STRIP / STK_CAPTION_ADVANCE + 1];

    if (labels)
        snprintf(label, sizeof label, "%slabel %.10g", *name ? ", " : "",
                 stk_number_at(&labels[sample], 0));
    const size_t room = (size_t)g->cell.width / STK_CAPTION_ADVANCE - strlen(label);
    const size_t cut = strlen(name) > room ? strlen(name) + strlen("...") - room : 0;
    const int length = snprintf(line, sizeof line, "%s%s%s", cut ? "..." : "", name + cut, label);
    stk_write_caption(sheet, top, left, g->cell.width, false,
                      &(stk_tensor){line, STK_UINT8, 1, .shape = {length}});
}

static void draw_sample(const stk_canvas *sheet, const grid *g, int sample)
{
    const stk_picture *picture = &g->contents->pictures[sample];
    const stk_extent strip = {g->cell.height,
                              (int)stk_ceil_div(picture->width * g->cell.width, g->longest)};
    const int top = STK_GAP + sample / g->columns * g->pitch.height;
    const int left = STK_GAP + sample % g->columns * g->pitch.width;
    const int below = top + strip.height + STK_GAP;

    (g->is_waveform ? draw_waveform : draw_spectrogram)(sheet, top, left, strip, picture, g->range);
    write_name(sheet, below, left, g, sample);
    if (g->contents->texts)
        stk_write_caption(sheet, below + STK_CAPTION_LINE_HEIGHT, left, g->cell.width, false,
                          &g->contents->texts[sample]);
}

stk_status stk_draw_audio_sheet(const stk_sheet_contents *contents, const stk_value_range *range,
                                stk_audio_kind kind, stk_canvas *sheet)
{
    const grid g = lay_out(contents, range, kind == STK_WAVEFORM);

    STK_TRY(stk_make_sheet(sheet, (int)stk_ceil_div(contents->count, g.columns) * g.pitch.height,
                           g.columns * g.pitch.width));
    for (int i = 0; i < contents->count; i++)
        draw_sample(sheet, &g, i);
    return STK_OK;
}
