#include "formats/file_list.h"

#include "base/address.h"
#include "base/alloc.h"
#include "base/error.h"
#include "formats/decimal.h"
#include "formats/text.h"
#include "storage/retry.h"

#include <ctype.h>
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
    int64_t value = strtoll(field, NULL, 10);

    /* pandas writes 3 as 3.0 once a column has held a missing value, and NumPy as 3.00e+00. But
     * 3.000 may be three thousand. */
    if (strpbrk(rest, "eE") ? !stk_parse_integer(field, strlen(field), &value)
                            : rest == digits || (*rest && strcmp(rest, ".0") != 0))
        return stk_fail(STK_ERROR_DATA,
                        "expected a path and an integer label, but the label is \"%.200s\"", field);
    if (value < INT32_MIN || value > INT32_MAX)
        return stk_fail(STK_ERROR_DATA, "the label %.200s does not fit in 32 bits", field);
    *label = (int32_t)value;
    return STK_OK;
}

/* Whether a field is among `names`, leaving aside its case and its punctuation. */
static bool is_called(const char *field, const char *names)
{
    char word[32] = " ";
    size_t length = 1;

    for (; *field && length < sizeof word - 2; field++)
        if (isalnum((unsigned char)*field))
            word[length++] = (char)(*field | ('a' - 'A'));
    word[length] = ' ';
    return strstr(names, word);
}

/* A spreadsheet's sum looks like a sample, and would fail only when its turn came. */
static stk_status refuse_total(const stk_path_table *table, const stk_storage *storage)
{
    const stk_path_entry *last = &table->entries[table->count - 1];
    const char *name = table->text + last->name;
    char path[PATH_MAX];

    if (table->text[last->folder] || strchr(name, '.') ||
        !is_called(name, " total totals subtotal grandtotal sum "))
        return STK_OK;
    stk_path_table_locate(table, table->count - 1, path);
    const stk_status status = storage->stat(storage->context, path, &(stk_file_info){0});
    if (status == STK_OK || !stk_is_out_of_reach())
        return status;
    return stk_fail(STK_ERROR_DATA, "there is no file \"%s\"; if this row is a sum, delete it",
                    path);
}

static stk_status add_sample(stk_path_table *table, const char *path, const char *label_field)
{
    int32_t label = 0;

    STK_TRY(parse_label(label_field, &label));
    return stk_path_table_add(table, path, label);
}

/* Commas and semicolons in an address's query part nothing. */
static bool has_separator(const char *text, const char *separators)
{
    const char *found = strpbrk(text, separators);

    return found && (*found == '\t' || found < stk_find_query(text));
}

static stk_status add_row(stk_path_table *table, char *row, const char *separators)
{
    const bool by_blanks = strcmp(separators, BLANKS) == 0;
    char *separator = find_last_of(row, separators);

    if (!separator)
        return stk_fail(STK_ERROR_DATA, "expected a path, a %s and a label, but got \"%.200s\"",
                        by_blanks            ? "space"
                        : *separators == ',' ? "comma"
                                             : "semicolon",
                        row);
    *separator = '\0';
    char *path = trim(row, BLANKS), *label_field = trim(separator + 1, BLANKS);
    if (!unquote(path) && has_separator(path, by_blanks ? "\t" : separators))
        return stk_fail(STK_ERROR_DATA,
                        "expected two columns, a path and a label, but got more; if \"%.200s\" is "
                        "one path, put it in quotes",
                        path);
    unquote(label_field);
    return add_sample(table, path, label_field);
}

/* Cuts the next field out of a row of CSV. Gives NULL after the last. */
static char *next_field(char **rest, char delimiter)
{
    char *field = *rest, *end = field;

    if (!field)
        return NULL;
    const bool has_quotes = field[strspn(field, " ")] == '"';
    for (bool quoted = false; *end && (quoted || *end != delimiter); end++)
        quoted ^= has_quotes && *end == '"';
    *rest = *end ? end + 1 : NULL;
    *end = '\0';
    field = trim(field, BLANKS);
    unquote(field);
    return field;
}

/* Where a header puts the paths and the labels. */
typedef struct {
    char delimiter; /* 0 if there is no such header */
    int count, path, label;
} columns;

static columns find_columns(const char *row)
{
    static const char paths[] =
        " path file filename filepath image imagepath imagename img imgpath imgname ",
                      labels[] = " label labelid class classid target category categoryid ";
    const char *delimiter = strpbrk(row, DELIMITERS "\t");
    char copy[4096], *rest = copy;
    columns found = {0};
    int path_count = 0, label_count = 0;

    if (!delimiter || strlen(row) >= sizeof copy)
        return found;
    memcpy(copy, row, strlen(row) + 1);
    for (const char *name; (name = next_field(&rest, *delimiter)); found.count++) {
        if (is_called(name, paths)) {
            found.path = found.count;
            path_count++;
        } else if (is_called(name, labels)) {
            found.label = found.count;
            label_count++;
        }
    }
    /* A path and then a label need no guide, and their rows may be spelled more freely. */
    if (path_count == 1 && label_count == 1 && (found.count > 2 || found.path > found.label))
        found.delimiter = *delimiter;
    return found;
}

static stk_status add_record(stk_path_table *table, char *row, const columns *header)
{
    const char *path = NULL, *label_field = NULL;
    int count = 0;

    for (; row; count++) {
        const bool takes_rest = count == header->count - 1 && *stk_find_query(row) &&
                                !has_separator(row, (const char[]){header->delimiter, '\0'});
        const char *field = next_field(&row, takes_rest ? '\0' : header->delimiter);
        path = count == header->path ? field : path;
        label_field = count == header->label ? field : label_field;
        if (count >= header->count && *field)
            return stk_fail(STK_ERROR_DATA, "expected %d columns, as in the header, but got more",
                            header->count);
    }
    if (!path || !label_field)
        return stk_fail(STK_ERROR_DATA, "expected %d columns, as in the header, but got %d",
                        header->count, count);
    return add_sample(table, path, label_field);
}

/* Spreadsheets write empty rows as delimiters, and may name their delimiter in a row. */
static bool is_filler(const char *line)
{
    return !line[strspn(line, BLANKS DELIMITERS)] ||
           (strncmp(line, "sep=", 4) == 0 && strlen(line) == 5);
}

static stk_status count_line(const stk_storage *storage, size_t *number)
{
    return ++*number % 4096 == 0 ? stk_check_cancelled(storage) : STK_OK;
}

static stk_status add_rows(stk_path_table *table, const stk_storage *storage, char *text,
                           const char *list_path)
{
    const char *separators = NULL;
    size_t number = 0, rows = 0;
    columns header = {0};

    for (char *line; (line = stk_next_line(&text));) {
        STK_TRY(count_line(storage, &number));
        if (is_filler(line))
            continue;
        char *row = trim(line, BLANKS DELIMITERS); /* A spreadsheet adds its empty columns. */
        if (rows++ == 0) {
            header = find_columns(line);
            if (header.delimiter || is_header(row)) {
                separators = strchr(row, ';') ? ";" : strchr(row, ',') ? "," : NULL;
                continue;
            }
        }
        if (!separators)
            separators = separators_of(row);
        stk_status status =
            header.delimiter ? add_record(table, line, &header) : add_row(table, row, separators);
        if (status == STK_OK)
            status = refuse_total(table, storage);
        STK_TRY(stk_error_prefix(status, "\"%s\", line %zu: ", list_path, number));
    }
    return STK_OK;
}

static stk_status add_paths(stk_path_table *table, const stk_storage *storage, char *text,
                            const char *list_path)
{
    size_t number = 0;

    for (char *line; (line = stk_next_line(&text));) {
        char *path = trim(line, BLANKS);
        STK_TRY(count_line(storage, &number));
        if (!*path)
            continue;
        unquote(path);
        STK_TRY(stk_error_prefix(stk_path_table_add(table, path, 0),
                                 "\"%s\", line %zu: ", list_path, number));
    }
    return STK_OK;
}

static stk_status
read_list(stk_path_table *table, const stk_storage *storage, const char *list_path,
          stk_status (*add)(stk_path_table *, const stk_storage *, char *, const char *))
{
    const size_t before = table->count;
    char *text = NULL;

    STK_TRY(stk_read_text(storage, list_path, &text));
    const stk_status status = add(table, storage, text, list_path);
    stk_free(text);
    if (status == STK_OK && table->count == before)
        return stk_fail(STK_ERROR_DATA, "\"%s\" lists no files", list_path);
    return status;
}

stk_status stk_read_file_list(stk_path_table *table, const stk_storage *storage,
                              const char *list_path)
{
    return read_list(table, storage, list_path, add_rows);
}

stk_status stk_read_path_list(stk_path_table *table, const stk_storage *storage,
                              const char *list_path)
{
    return read_list(table, storage, list_path, add_paths);
}
