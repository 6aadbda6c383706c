#include "terminal/escape.h"

#include <iconv.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <stoker/storage.h>
#include <string.h>

typedef enum { FOR_NAME, FOR_MESSAGE, FOR_LINES, FOR_DOT, FOR_JSON } purpose;

/* How many bytes the next character has, or 0 if they are not UTF-8. */
static int decode(iconv_t utf8, const char *text, wchar_t *point)
{
    enum { LAST_CODE_POINT = 0x10ffff }; /* glibc goes on past it */
    char *from = (char *)text, *to = (char *)point;
    size_t left = strnlen(text, 4), room = sizeof *point;

    if ((*point = (unsigned char)*text) < 0x80)
        return 1;
    if ((intptr_t)utf8 != -1)
        iconv(utf8, &from, &left, &to, &room);
    return *point <= LAST_CODE_POINT ? (int)(from - text) : 0;
}

static bool is_control(wchar_t point)
{
    /* Controls, then the bidirectional marks with the line and paragraph separators. */
    static const wchar_t ranges[][2] = {{0, 0x1f},        {0x7f, 0x9f},     {0x61c, 0x61c},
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

static void put(FILE *stream, const char *given, purpose use)
{
    char *text = strdup(given);
    const char *backslash = use == FOR_DOT ? "\\\\" : "\\";
    iconv_t utf8 = iconv_open("WCHAR_T", "UTF-8"); /* built into glibc, so it needs no module */
    wchar_t point = 0;

    if (text)
        stk_hide_secrets(text);
    for (const char *at = text ? text : "(out of memory)"; *at;) {
        const int length = decode(utf8, at, &point);
        if (length && (use == FOR_JSON || !is_control(point) || is_line_break(at, use)))
            fwrite(at, 1, (size_t)length, stream);
        else if (length > 1)
            fprintf(stream, "%su%04x", backslash, (unsigned)point);
        else
            fprintf(stream, "%sx%02x", backslash, (unsigned char)*at);
        at += length ? length : 1;
    }
    if ((intptr_t)utf8 != -1)
        iconv_close(utf8);
    free(text);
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
