#include "preview/preview.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { ROWS = 5, COLUMNS = 3, DOT = STK_LETTER_HEIGHT / ROWS, ADVANCE = (COLUMNS + 1) * DOT };

/* An octal digit for each row, from the top. */
static const char letters[] = "0123456789-+.,aefin";
static const uint16_t glyphs[sizeof letters - 1] = {
    075557, 026227, 071747, 071717, 055711, 074717, 074757, 071222, 075757, 075717,
    000700, 002720, 000002, 000024, 003553, 025743, 034644, 020222, 006555,
};

static void write_letter(const stk_canvas *canvas, int top, int left, char letter)
{
    const char *found = strchr(letters, letter);
    const unsigned glyph = found ? glyphs[found - letters] : 0;

    for (int y = 0; y < ROWS * DOT; y++)
        for (int x = 0; x < COLUMNS * DOT; x++)
            if (glyph >> (ROWS * COLUMNS - 1 - y / DOT * COLUMNS - x / DOT) & 1)
                memset(stk_canvas_at(canvas, top + y, left + x), UINT8_MAX, STK_SHOWN_CHANNELS);
}

void stk_write_label(const stk_canvas *canvas, int top, int left, int width,
                     const stk_tensor *label)
{
    const double number = stk_number_at(label, 0);
    const int room = width / ADVANCE;
    char text[32];
    int digits = number == floor(number) ? 15 : 4, length = 0;

    do
        length = snprintf(text, sizeof text, "%.*g", digits, number);
    while (length > room && --digits > 0);
    left += (width - length * ADVANCE + DOT) / 2;
    for (int i = 0; i < length && length <= room; i++)
        write_letter(canvas, top, left + i * ADVANCE, text[i]);
}
