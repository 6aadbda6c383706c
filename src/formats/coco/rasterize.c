/* Pixel masks. Which pixels a polygon covers is the COCO API's convention, on which published
 * scores rest: its outline is drawn on a grid five times as fine, and each column of pixels is
 * filled between the places where the outline crosses the column's middle. */
#include "base/arith.h"
#include "formats/coco/coco.h"

#include <string.h>

enum { FINE = 5, MIDDLE = FINE / 2 }; /* A column's middle is just after this fine step. */

typedef struct {
    int64_t x, y;
} point;

typedef struct {
    int32_t *pixels;
    uint8_t *crossings; /* 1 where inside and outside swap, going down; all 0 between polygons */
    int64_t width, height;
    point low, high; /* the crossings' bounds, inclusive */
} canvas;

static point fine_point(const float *xy)
{
    return (point){(int64_t)(FINE * (double)xy[0] + 0.5), (int64_t)(FINE * (double)xy[1] + 0.5)};
}

static int64_t step_along(int64_t start, double slope, int64_t steps)
{
    return (int64_t)((double)start + slope * (double)steps + 0.5);
}

/* The y at which the line from `left` to `right` goes from x to x + 1. */
static int64_t crossing(point left, point right, int64_t x)
{
    const int64_t across = right.x - left.x, down = right.y - left.y;

    if (across >= STK_MAX(down, -down)) {
        const double slope = (double)down / (double)across;
        return step_along(left.y, slope, x - left.x + (down < 0));
    }
    const point top = down > 0 ? left : right, bottom = down > 0 ? right : left;
    const double slope = (double)(bottom.x - top.x) / (double)(bottom.y - top.y);
    int64_t before = 0, after = bottom.y - top.y;
    while (after - before > 1) {
        const int64_t steps = before + (after - before) / 2;
        if ((step_along(top.x, slope, steps) <= x) == (down > 0))
            before = steps;
        else
            after = steps;
    }
    return top.y + before;
}

static void mark_edge(canvas *c, point a, point b)
{
    const point left = a.x < b.x ? a : b, right = a.x < b.x ? b : a;

    for (int64_t column = STK_MAX(stk_ceil_div(left.x - MIDDLE, FINE), 0);
         column < c->width && column * FINE + MIDDLE < right.x; column++) {
        const int64_t y =
            stk_ceil_div(crossing(left, right, column * FINE + MIDDLE) - MIDDLE, FINE);
        const int64_t row = STK_CLAMP(y, 0, c->height - 1);
        c->crossings[row * c->width + column] ^= y < c->height;
        c->low = (point){STK_MIN(c->low.x, column), STK_MIN(c->low.y, row)};
        c->high = (point){STK_MAX(c->high.x, column), STK_MAX(c->high.y, row)};
    }
}

static void fill_row(int32_t *restrict pixels, uint8_t *restrict inside, int64_t count,
                     int32_t label)
{
    for (int64_t x = 0; x < count; x++) {
        const int32_t value = inside[x] ? label : 0;
        pixels[x] = STK_MAX(pixels[x], value);
        inside[x] = 0;
    }
}

static void fill_polygon(canvas *c, const float *xy, uint64_t count, int32_t label)
{
    c->low = (point){c->width, c->height};
    c->high = (point){-1, -1};
    for (uint64_t i = 0; i < count; i += 2)
        mark_edge(c, fine_point(xy + i), fine_point(xy + (i + 2) % count));

    const int64_t columns = c->high.x - c->low.x + 1;
    for (int64_t row = c->low.y; row <= c->high.y; row++) {
        uint8_t *inside = c->crossings + row * c->width + c->low.x;
        if (row < c->high.y)
            for (int64_t x = 0; x < columns; x++)
                inside[c->width + x] ^= inside[x];
        fill_row(c->pixels + row * c->width + c->low.x, inside, columns, label);
    }
}

static void fill_runs(const canvas *c, const uint32_t *runs, uint64_t count, int32_t label)
{
    const int64_t area = c->width * c->height;
    int64_t at = 0;

    for (uint64_t i = 0; i < count; i++) {
        const int64_t end = STK_MIN(at + runs[i], area);
        for (int64_t x = at / c->height, y = at % c->height; i % 2 && at < end; at++) {
            int32_t *pixel = &c->pixels[y * c->width + x];
            *pixel = STK_MAX(*pixel, label);
            if (++y == c->height) {
                y = 0;
                x++;
            }
        }
        at = end;
    }
}

void stk_coco_rasterize(const stk_coco *coco, const stk_coco_sample *sample, int32_t *pixels,
                        uint8_t *scratch)
{
    canvas c = {pixels, scratch, sample->width, sample->height, {0, 0}, {0, 0}};
    const size_t area = (size_t)(c.width * c.height);

    if (area == 0)
        return;
    memset(pixels, 0, area * sizeof *pixels);
    memset(scratch, 0, area);
    for (uint64_t i = 0; i < sample->objects.count; i++) {
        const stk_coco_object *object = &coco->objects.at[sample->objects.first + i];
        const stk_coco_range mask = object->mask;
        if (object->is_rle && mask.count)
            fill_runs(&c, coco->runs.at + mask.first, mask.count, object->label);
        for (uint64_t k = 0; !object->is_rle && k < mask.count; k++) {
            const stk_coco_range polygon = coco->polygons.at[mask.first + k];
            fill_polygon(&c, coco->coordinates.at + polygon.first, polygon.count, object->label);
        }
    }
}
