#include "formats/csv.h"

#include "formats/text.h"

#include <string.h>

#define LINE_ENDS "\r\n"
#define FIELD_ENDS ",;\t"

static char *find_closing_quote(char *opening)
{
    char *closing = strchr(opening + 1, '"');

    while (closing && closing[1] == '"')
        closing = strchr(closing + 2, '"');
    return closing;
}

/* The delimiter is not known yet, so any will do. A stray quote must not swallow the next rows. */
static char *skip_field(char *field)
{
    char *opening = field + strspn(field, " ");
    char *closing = *opening == '"' ? find_closing_quote(opening) : NULL;

    if (closing && strchr(FIELD_ENDS LINE_ENDS, closing[1 + strspn(closing + 1, " ")]))
        field = closing;
    return field + strcspn(field, FIELD_ENDS LINE_ENDS);
}

char *stk_csv_next_row(char **rest, size_t *lines)
{
    char *row = *rest, *end = row + strcspn(row, "\"" LINE_ENDS);

    if (!*row)
        return NULL;
    if (*end == '"') {
        for (end = skip_field(row); *end && !strchr(LINE_ENDS, *end);)
            end = skip_field(end + 1);
        for (const char *at = row; at < end; at++)
            *lines += *at == '\n' || (*at == '\r' && at[1] != '\n');
    }
    ++*lines;
    *rest = end;
    stk_next_line(rest);
    return row;
}

char *stk_csv_next_field(char **rest, char delimiter)
{
    char *field = *rest, *end = field;

    if (!field)
        return NULL;
    const bool has_quotes = field[strspn(field, " ")] == '"';
    for (bool quoted = false; *end && (quoted || *end != delimiter); end++)
        quoted ^= has_quotes && *end == '"';
    *rest = *end ? end + 1 : NULL;
    *end = '\0';
    field = stk_csv_trim(field, STK_BLANKS);
    stk_csv_unquote(field);
    return field;
}

char *stk_csv_last_quoted_field(char *row)
{
    char *at = strchr(row, '\0');

    if (at == row || *--at != '"')
        return NULL;
    for (bool quoted = true; at > row;) {
        quoted ^= *--at == '"';
        if (!quoted && (at == row || at[-1] != '"'))
            return at;
    }
    return NULL;
}

bool stk_csv_unquote(char *field)
{
    const char *closing = field[0] == '"' ? find_closing_quote(field) : NULL;

    if (!closing || closing[1] != '\0')
        return false;
    for (const char *from = field + 1; from < closing; from += *from == '"' ? 2 : 1)
        *field++ = *from;
    *field = '\0';
    return true;
}

char *stk_csv_trim(char *text, const char *characters)
{
    char *end = strchr(text, '\0');

    while (end > text && strchr(characters, end[-1]))
        *--end = '\0';
    return text + strspn(text, STK_BLANKS);
}
