#include "terminal/escape.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef enum { FOR_NAME, FOR_MESSAGE, FOR_LINES, FOR_DOT, FOR_JSON } purpose;

/* How many bytes the next character has, or 0 if they are not UTF-8. */
static int decode(const unsigned char *bytes, uint32_t *point)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const int length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;

    if ((*point = bytes[0]) < 0x80)
        return 1;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return 0;
    *point &= 0x7fu >> length;
    for (int i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *point = *point << 6 | (bytes[i] & 0x3f);
    }
    const bool surrogate = *point >= 0xd800 && *point <= 0xdfff;
    return *point < least[length] || *point > 0x10ffff || surrogate ? 0 : length;
}

static bool steers_terminals(uint32_t point)
{
    /* Controls, then the bidirectional marks with the line and paragraph separators. */
    static const uint32_t ranges[][2] = {{0, 0x1f},        {0x7f, 0x9f},     {0x61c, 0x61c},
                                         {0x200e, 0x200f}, {0x2028, 0x202e}, {0x2066, 0x2069}};

    for (size_t i = 0; i < sizeof ranges / sizeof *ranges; i++)
        if (point >= ranges[i][0] && point <= ranges[i][1])
            return true;
    return false;
}

/* The library breaks a message only before the node that it blames. Other breaks are in names. */
static bool is_line_break(const char *at, purpose use)
{
    static const char blame[] = "\n  in node '";

    if (use == FOR_MESSAGE)
        return strncmp(at, blame, strlen(blame)) == 0;
    return *at == '\n' && use != FOR_NAME;
}

static void put(FILE *stream, const char *text, purpose use)
{
    const char *backslash = use == FOR_DOT ? "\\\\" : "\\";
    uint32_t point = 0;

    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        const int length = decode(at, &point);
        const bool safe =
            use == FOR_JSON || !steers_terminals(point) || is_line_break((const char *)at, use);
        if (length && safe)
            fwrite(at, 1, (size_t)length, stream);
        else if (length > 1)
            fprintf(stream, "%su%04x", backslash, (unsigned)point);
        else
            fprintf(stream, "%sx%02x", backslash, *at);
        at += length ? length : 1;
    }
}

void cli_put_name(FILE *stream, const char *name)
{
    put(stream, name, FOR_NAME);
}

void cli_put_message(FILE *stream, const char *message)
{
    put(stream, message, FOR_MESSAGE);
}

void cli_put_lines(FILE *stream, const char *text)
{
    put(stream, text, FOR_LINES);
}

void cli_put_dot(FILE *stream, const char *dot)
{
    put(stream, dot, FOR_DOT);
}

json_t *cli_json_text(const char *text)
{
    char *escaped = NULL;
    size_t size = 0;

    if (!text)
        return json_null();
    FILE *stream = open_memstream(&escaped, &size);
    if (!stream)
        return NULL;
    put(stream, text, FOR_JSON);
    json_t *string = fclose(stream) == 0 ? json_string(escaped) : NULL;
    free(escaped);
    return string;
}
