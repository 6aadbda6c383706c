#include "base/arith.h"
#include "preview/preview.h"

#include <math.h>
#include <string.h>

enum { BACKGROUND = 48, SMALLEST_TILE = 96, LARGEST_TILE = 320, NARROWEST_CELL = 64 };
enum { NARROWEST_CAPTION = 160, CAPTION_MARGIN = 4 };

typedef struct {
    int zoom, columns;
    stk_extent cell;  /* has room for any one picture */
    int width;        /* of a sample's cells, side by side */
    stk_extent pitch; /* from one sample to the next */
    int label_height;
} grid;

/* Small images are all enlarged by one whole factor. */
static int choose_zoom(const stk_picture *pictures, int count)
{
    int64_t longest = 1;

    for (int i = 0; i < count; i++)
        longest = STK_MAX(longest, STK_MAX(pictures[i].height, pictures[i].width));
    return (int)stk_ceil_div(SMALLEST_TILE, longest);
}

/* A large image is shrunk to fit. */
static stk_extent tile_of(const stk_picture *picture, int zoom)
{
    const int64_t longest = STK_MAX(STK_MAX(picture->height, picture->width), 1);
    const int64_t shown = STK_MIN(longest * zoom, LARGEST_TILE);

    return (stk_extent){(int)stk_ceil_div(picture->height * shown, longest),
                        (int)stk_ceil_div(picture->width * shown, longest)};
}

double stk_mean_under(const stk_picture *picture, stk_extent tile, int y, int x, int channel)
{
    const int64_t top = y * picture->height / tile.height, left = x * picture->width / tile.width;
    const int64_t bottom = STK_MAX((y + 1) * picture->height / tile.height, top + 1);
    const int64_t right = STK_MAX((x + 1) * picture->width / tile.width, left + 1);
    double sum = 0;

    for (int64_t row = top; row < bottom; row++)
        for (int64_t column = left; column < right; column++)
            sum += stk_picture_at(picture, row, column, channel);
    return sum / (double)((bottom - top) * (right - left));
}

static void draw_tile(const stk_canvas *sheet, int top, int left, stk_extent tile,
                      const stk_picture *picture, const stk_value_range *range)
{
    for (int y = 0; y < tile.height; y++)
        for (int x = 0; x < tile.width; x++) {
            uint8_t *pixel = stk_canvas_at(sheet, top + y, left + x);
            for (int c = 0; c < STK_SHOWN_CHANNELS; c++)
                pixel[c] = c < picture->channels
                               ? stk_value_to_byte(range, stk_mean_under(picture, tile, y, x, c), c)
                               : pixel[0];
        }
}

static stk_extent cell_of(const stk_picture *pictures, int count, int zoom, int narrowest)
{
    stk_extent cell = {0, narrowest};

    for (int i = 0; i < count; i++) {
        const stk_extent tile = tile_of(&pictures[i], zoom);
        cell = (stk_extent){STK_MAX(cell.height, tile.height), STK_MAX(cell.width, tile.width)};
    }
    return cell;
}

static int caption_height(const stk_tensor *texts, int count, int width)
{
    int lines = 0;

    for (int i = 0; i < count; i++)
        lines = STK_MAX(lines, stk_write_caption(NULL, 0, 0, width, true, &texts[i]));
    return lines * STK_CAPTION_LINE_HEIGHT + 2 * STK_GAP;
}

static grid lay_out(const stk_sheet_contents *contents)
{
    const int pictures = contents->count * contents->frames;
    const int narrowest = contents->texts    ? NARROWEST_CAPTION
                          : contents->labels ? NARROWEST_CELL
                                             : 0;
    grid g = {.zoom = choose_zoom(contents->pictures, pictures),
              .columns = contents->frames > 1 ? 1 : (int)ceil(sqrt(contents->count)),
              .label_height = contents->labels ? STK_LETTER_HEIGHT + 2 * STK_GAP : 0};

    g.cell = cell_of(contents->pictures, pictures, g.zoom, narrowest / contents->frames);
    g.width = contents->frames * (g.cell.width + STK_GAP) - STK_GAP;
    g.pitch = (stk_extent){g.cell.height + STK_GAP + g.label_height, g.width + STK_GAP};
    if (contents->texts)
        g.pitch.height +=
            caption_height(contents->texts, contents->count, g.width - 2 * CAPTION_MARGIN);
    return g;
}

static void draw_sample(const stk_canvas *sheet, const grid *g, const stk_sheet_contents *contents,
                        int sample, const stk_value_range *range)
{
    const int bottom = STK_GAP + sample / g->columns * g->pitch.height + g->cell.height;
    const int left = STK_GAP + sample % g->columns * g->pitch.width;

    for (int frame = 0; frame < contents->frames; frame++) {
        const stk_picture *picture = &contents->pictures[sample * contents->frames + frame];
        const stk_extent tile = tile_of(picture, g->zoom);
        const int indent = frame * (g->cell.width + STK_GAP) + (g->cell.width - tile.width) / 2;
        draw_tile(sheet, bottom - tile.height, left + indent, tile, picture, range);
    }
    if (contents->labels)
        stk_write_label(sheet, bottom + STK_GAP, left, g->width, &contents->labels[sample]);
    if (contents->texts)
        stk_write_caption(sheet, bottom + STK_MAX(g->label_height, STK_GAP), left + CAPTION_MARGIN,
                          g->width - 2 * CAPTION_MARGIN, true, &contents->texts[sample]);
}

stk_status stk_make_sheet(stk_canvas *sheet, int height, int width)
{
    sheet->height = STK_GAP + height;
    sheet->width = STK_GAP + width;
    const size_t bytes = (size_t)sheet->height * (size_t)sheet->width * STK_SHOWN_CHANNELS;
    STK_TRY(STK_NEW(sheet->pixels, bytes));
    memset(sheet->pixels, BACKGROUND, bytes);
    return STK_OK;
}

stk_status stk_draw_contact_sheet(const stk_sheet_contents *contents, const stk_value_range *range,
                                  stk_canvas *sheet)
{
    const grid g = lay_out(contents);

    STK_TRY(stk_make_sheet(sheet, (int)stk_ceil_div(contents->count, g.columns) * g.pitch.height,
                           g.columns * g.pitch.width));
    for (int i = 0; i < contents->count; i++)
        draw_sample(sheet, &g, contents, i, range);
    return STK_OK;
}
