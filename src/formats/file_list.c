#include "formats/file_list.h"

#include "base/alloc.h"
#include "base/error.h"
#include "formats/text.h"

#include <stdlib.h>
#include <string.h>

#define BLANKS " \t"
#define DELIMITERS ",;"
#define DIGITS "0123456789"

/* Ends the text before any of `characters` that it ends with, and skips its leading blanks. */
static char *trim(char *text, const char *characters)
{
    char *end = strchr(text, '\0');

    while (end > text && strchr(characters, end[-1]))
        *--end = '\0';
    return text + strspn(text, BLANKS);
}

static char *find_last_of(char *text, const char *characters)
{
    for (char *at = strchr(text, '\0'); at > text;)
        if (strchr(characters, *--at))
            return at;
    return NULL;
}

/* Removes the quotes around a field and undoubles those in it, if it is one quoted field. */
static bool unquote(char *field)
{
    const char *closing = field[0] == '"' ? strchr(field + 1, '"') : NULL;

    while (closing && closing[1] == '"')
        closing = strchr(closing + 2, '"');
    if (!closing || closing[1] != '\0')
        return false;
    for (const char *from = field + 1; from < closing; from += *from == '"' ? 2 : 1)
        *field++ = *from;
    *field = '\0';
    return true;
}

/* Names of columns, such as "file name;label", have neither a path's marks nor a label's digits.
 * Any other first row is taken for a sample, so that a faulty one is reported and not dropped. */
static bool is_header(const char *row)
{
    return strpbrk(row, BLANKS DELIMITERS) && !strpbrk(row, "./" DIGITS);
}

/* Paths may hold any separator, so only what comes right before the label counts. */
static const char *separators_of(char *row)
{
    const char *at = find_last_of(row, BLANKS DELIMITERS);

    while (at && at > row && strchr(BLANKS, *at))
        at--;
    return at && *at == ',' ? "," : at && *at == ';' ? ";" : BLANKS;
}

static stk_status parse_label(const char *field, int32_t *label)
{
    const char *digits = field + (*field == '-' || *field == '+');
    const char *rest = digits + strspn(digits, DIGITS);

    /* pandas writes 3 as 3.0 once a column has held a missing value. */
    if (rest == digits || (*rest && strcmp(rest, ".0") != 0))
        return stk_fail(
            STK_ERROR_DATA,
            "expected a path and then an integer label, but the line ends in \"%.200s\"", field);
    const long long value = strtoll(field, NULL, 10);
    if (value < INT32_MIN || value > INT32_MAX)
        return stk_fail(STK_ERROR_DATA, "the label %.200s does not fit in 32 bits", field);
    *label = (int32_t)value;
    return STK_OK;
}

static stk_status add_row(stk_path_table *table, char *row, const char *separators)
{
    const bool by_blanks = strcmp(separators, BLANKS) == 0;
    char *separator = find_last_of(row, separators);
    int32_t label = 0;

    if (!separator)
        return stk_fail(STK_ERROR_DATA, "expected a path, a %s and a label, but got \"%.200s\"",
                        by_blanks            ? "space"
                        : *separators == ',' ? "comma"
                                             : "semicolon",
                        row);
    *separator = '\0';
    char *path = trim(row, BLANKS), *label_field = trim(separator + 1, BLANKS);
    if (!unquote(path) && strpbrk(path, by_blanks ? "\t" : separators))
        return stk_fail(STK_ERROR_DATA,
                        "expected two columns, a path and a label, but got more; if \"%.200s\" is "
                        "one path, put it in quotes",
                        path);
    unquote(label_field);
    STK_TRY(parse_label(label_field, &label));
    return stk_path_table_add(table, path, label);
}

static stk_status add_rows(stk_path_table *table, char *text, const char *list_path)
{
    const char *separators = NULL;
    size_t number = 0, rows = 0;

    for (char *line; (line = stk_next_line(&text));) {
        /* A spreadsheet writes delimiters for its empty rows and columns too. */
        char *row = trim(line, BLANKS DELIMITERS);
        number++;
        if (!*row)
            continue;
        if (rows++ == 0 && is_header(row)) {
            separators = strchr(row, ';') ? ";" : strchr(row, ',') ? "," : NULL;
            continue;
        }
        if (!separators)
            separators = separators_of(row);
        STK_TRY(stk_error_prefix(add_row(table, row, separators), "\"%s\", line %zu: ", list_path,
                                 number));
    }
    return STK_OK;
}

static stk_status add_paths(stk_path_table *table, char *text, const char *list_path)
{
    size_t number = 0;

    for (char *line; (line = stk_next_line(&text));) {
        char *path = trim(line, BLANKS);
        number++;
        if (!*path)
            continue;
        unquote(path);
        STK_TRY(stk_error_prefix(stk_path_table_add(table, path, 0),
                                 "\"%s\", line %zu: ", list_path, number));
    }
    return STK_OK;
}

static stk_status read_list(stk_path_table *table, const char *list_path,
                            stk_status (*add)(stk_path_table *, char *, const char *))
{
    const size_t before = table->count;
    char *text = NULL;

    STK_TRY(stk_read_text(list_path, &text));
    const stk_status status = add(table, text, list_path);
    stk_free(text);
    if (status == STK_OK && table->count == before)
        return stk_fail(STK_ERROR_DATA, "\"%s\" lists no files", list_path);
    return status;
}

stk_status stk_read_file_list(stk_path_table *table, const char *list_path)
{
    return read_list(table, list_path, add_rows);
}

stk_status stk_read_path_list(stk_path_table *table, const char *list_path)
{
    return read_list(table, list_path, add_paths);
}
