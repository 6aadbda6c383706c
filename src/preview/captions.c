/* Text under a picture: in the letters that the font has, and wrapped to fit. */
#include "base/arith.h"
#include "base/utf8.h"
#include "preview/preview.h"

#include <string.h>

enum { MOST_LETTERS = 512, BOX = 0x7F, FIRST_ACCENTED = 0xC0, REPLACEMENT = 0xFFFD };

/* From FIRST_ACCENTED on, each letter without its accent, or # if it is a letter of its own. */
static const char unaccented[] = "AAAAAA#CEEEEIIIIDNOOOOOxOUUUUY##aaaaaa#ceeeeiiii#nooooo#ouuuuy#y"
                                 "AaAaAaCcCcCcCcDdDdEeEeEeEeEeGgGgGgGgHhHhIiIiIiIiIi##JjKk#LlLlLl#"
                                 "#LlNnNnNn###OoOoOo##RrRrRrSsSsSsSsTtTt##UuUuUuUuUuUuWwYyYZzZzZz#";

/* Gives 0 for what takes no room: accents that follow their letter, and joiners and selectors. */
static char letter_for(uint32_t code)
{
    static const struct {
        uint32_t first, last;
        char letter;
    } ranges[] = {{0, ' ', ' '},          {0xA0, 0xA0, ' '},     {0x300, 0x36F, 0},
                  {0x2000, 0x200A, ' '},  {0x200B, 0x200F, 0},   {0x2010, 0x2015, '-'},
                  {0x2018, 0x201B, '\''}, {0x201C, 0x201F, '"'}, {0x3000, 0x3000, ' '},
                  {0xFE00, 0xFE0F, 0},    {0xFEFF, 0xFEFF, 0}};

    for (size_t i = 0; i < STK_COUNT(ranges); i++)
        if (code >= ranges[i].first && code <= ranges[i].last)
            return ranges[i].letter;
    if (code - FIRST_ACCENTED < sizeof unaccented - 1 && unaccented[code - FIRST_ACCENTED] != '#')
        return unaccented[code - FIRST_ACCENTED];
    return (char)STK_MIN(code, BOX);
}

/* Moves `*at` past a character, or past a byte that begins none. */
static uint32_t take_code(const char **at, const char *end)
{
    char bytes[5] = {0};
    const int length = stk_utf8_length(memcpy(bytes, *at, (size_t)STK_MIN(end - *at, 4)));
    uint32_t code = (uint8_t)bytes[0] & (length > 1 ? 0x7FU >> length : 0x7FU);

    *at += STK_MAX(length, 1);
    for (int i = 1; i < length; i++)
        code = code << 6 | ((uint8_t)bytes[i] & 0x3F);
    return length > 0 ? code : REPLACEMENT;
}

/* Any white space between words becomes one space. */
static void spell(const stk_tensor *text, char letters[MOST_LETTERS + 1])
{
    const char *at = text->data, *end = at + stk_tensor_bytes(text);
    int count = 0;

    while (at < end && count < MOST_LETTERS) {
        const char letter = letter_for(take_code(&at, end));
        if (letter && (letter != ' ' || (count > 0 && letters[count - 1] != ' ')))
            letters[count++] = letter;
    }
    letters[count - (count > 0 && letters[count - 1] == ' ')] = '\0';
}

/* Up to the last space that fits, or within a word that is longer than the line. */
static size_t line_length(const char *letters, size_t room)
{
    const size_t length = strlen(letters);

    if (length <= room)
        return length;
    const char *space = memrchr(letters, ' ', room + 1);
    return space ? (size_t)(space - letters) : room;
}

int stk_write_caption(const stk_canvas *canvas, int top, int left, int width, bool is_centred,
                      const stk_tensor *text)
{
    const size_t room = (size_t)width / STK_CAPTION_ADVANCE;
    char letters[MOST_LETTERS + 1] = "", *rest = letters;
    int lines = 0;

    spell(text, letters);
    for (; *rest; lines++, top += STK_CAPTION_LINE_HEIGHT) {
        if (lines == STK_MOST_CAPTION_LINES - 1 && strlen(rest) > room)
            memcpy(rest + room - strlen("..."), "...", sizeof "...");
        const int length = (int)line_length(rest, room);
        const int start = left + (is_centred ? (width - length * STK_CAPTION_ADVANCE) / 2 : 0);
        for (int i = 0; canvas && i < length; i++)
            stk_draw_letter(canvas, top, start + i * STK_CAPTION_ADVANCE, rest[i]);
        rest += length + (rest[length] == ' ');
    }
    return lines;
}
