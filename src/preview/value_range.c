#include "preview/preview.h"

#include <math.h>

/* Grey images that stay below this are taken for masks, whose classes would all look black. */
enum { DARKEST_GREY = 32 };

/* Below the loudest. More would spend the colours on noise. */
enum { SHOWN_DECIBELS = 80 };

/* Filters overshoot, and undoing is not exact. */
static const double SLACK = 0.25;

static double undone(const stk_value_range *range, double value, int channel)
{
    return value * range->undo.factor[channel] + range->undo.offset[channel];
}

static void widen_to(stk_value_range *range, const stk_picture *picture)
{
    for (int c = 0; c < picture->channels; c++)
        for (int64_t y = 0; y < picture->height; y++)
            for (int64_t x = 0; x < picture->width; x++) {
                const double value = undone(range, stk_picture_at(picture, y, x, c), c);
                if (isfinite(value)) {
                    range->black = fmin(range->black, value);
                    range->white = fmax(range->white, value);
                }
            }
}

static bool fits(const stk_value_range *range, double white, double slack)
{
    return range->black >= -slack * white && range->white <= (1 + slack) * white;
}

/* The white of the usual range that the values are in, or 0. */
static double usual_white(const stk_value_range *range, stk_type type, bool is_grey,
                          bool was_undone)
{
    const double slack = was_undone ? SLACK : 0;

    if (type == STK_UINT8)
        return is_grey && !was_undone && range->white < DARKEST_GREY ? 0 : UINT8_MAX;
    if (fits(range, 1, slack))
        return 1;
    return range->white >= DARKEST_GREY && fits(range, UINT8_MAX, slack) ? UINT8_MAX : 0;
}

stk_value_range stk_choose_value_range(const stk_picture *pictures, int count,
                                       const stk_normalizing *normalizing)
{
    const bool undoes = normalizing->is_known;
    stk_value_range range = {.undo = undoes ? normalizing->undo : STK_IDENTITY_MAP,
                             .black = INFINITY,
                             .white = -INFINITY};
    bool is_grey = true;

    for (int i = 0; i < count; i++) {
        widen_to(&range, &pictures[i]);
        is_grey &= pictures[i].channels == 1;
    }
    const stk_type type = undoes ? normalizing->original : pictures->elements.type;
    const double white = usual_white(&range, type, is_grey, undoes);
    range.is_stretched = white == 0;
    return white == 0 ? range : (stk_value_range){.undo = range.undo, .white = white};
}

stk_value_range stk_choose_audio_range(const stk_picture *pictures, int count,
                                       const stk_audio_form *form)
{
    stk_value_range range = {.undo = STK_IDENTITY_MAP, .black = INFINITY, .white = -INFINITY};

    for (int i = 0; i < count; i++)
        widen_to(&range, &pictures[i]);
    if (range.black > range.white)
        range.black = range.white = 0;
    if (form->kind == STK_WAVEFORM) {
        const double peak = fmax(range.white, -range.black);
        range.white = peak > 0 ? peak : 1;
        range.black = -range.white;
    } else if (form->unit == STK_DECIBELS) {
        range.black = fmax(range.black, range.white - SHOWN_DECIBELS);
    } else if (range.black >= 0 && range.white > 0) {
        const double decades = SHOWN_DECIBELS / (form->unit == STK_MAGNITUDE ? 20.0 : 10.0);
        range.black = fmax(range.black, range.white / pow(10, decades));
        range.is_logarithmic = true;
    }
    return range;
}

uint8_t stk_value_to_byte(const stk_value_range *range, double value, int channel)
{
    const double part =
        range->is_logarithmic
            ? log(value / range->black) / log(range->white / range->black)
            : (undone(range, value, channel) - range->black) / (range->white - range->black);
    const double level = part * UINT8_MAX;

    return (uint8_t)lround(fmin(fmax(level, 0), UINT8_MAX)); /* NaN is black. */
}
