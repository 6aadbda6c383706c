#include "formats/file_list.h"

#include "base/address.h"
#include "base/alloc.h"
#include "base/error.h"
#include "formats/csv.h"
#include "formats/list_header.h"
#include "formats/text.h"
#include "storage/retry.h"

#include <string.h>

#define SEPARATORS STK_BLANKS STK_LIST_DELIMITERS

enum { MOST_HEADING_ROWS = 32 };

typedef struct {
    stk_path_table *table;
    stk_labels *labels;
    stk_time_ranges *ranges;
    const stk_storage *storage;
    const char *path;

    char *rest; /* of the text */
    size_t lines_read, rows_read;
    stk_list_header header;
    const char *separators; /* of a path and its label; NULL until a row has shown them */
} list_reader;

static char *find_last_of(char *text, char *end, const char *characters)
{
    while (end > text)
        if (strchr(characters, *--end))
            return end;
    return NULL;
}

/* Paths may hold any separator, so only what comes right before the label counts. */
static char *find_label_separator(char *row, const char *separators)
{
    char *quote = stk_csv_last_quoted_field(row);
    const bool is_field = quote && quote > row && strchr(SEPARATORS, quote[-1]);

    return find_last_of(row, is_field ? quote : strchr(row, '\0'), separators);
}

static const char *separators_for(char delimiter, stk_label_kind kind)
{
    if (delimiter == '\t' && kind == STK_LABEL_NAME)
        return "\t";
    return delimiter == ',' ? "," : delimiter == ';' ? ";" : STK_BLANKS;
}

/* Names may hold blanks, and real numbers a comma, so for those the end of the path tells more. */
static const char *separators_of(char *row, stk_label_kind kind)
{
    const char *at = kind == STK_LABEL_INTEGER ? NULL : stk_find_end_of_file_name(row);

    if (at)
        return separators_for(at[strspn(at, " ")], kind);
    if (kind == STK_LABEL_NAME && strchr(row, '\t'))
        return "\t";
    at = kind == STK_LABEL_NAME ? find_label_separator(row, STK_LIST_DELIMITERS) : NULL;
    at = at ? at : find_label_separator(row, SEPARATORS);
    while (at && at > row && strchr(STK_BLANKS, *at))
        at--;
    return at ? separators_for(*at, kind) : STK_BLANKS;
}

/* A spreadsheet's sum or title looks like a sample, and would fail only when its turn came. */
static stk_status refuse_if_no_file(const list_reader *r, bool may_be_title)
{
    const stk_path_table *table = r->table;
    const stk_path_entry *last = &table->entries[table->count - 1];
    const char *name = table->text + last->name;
    char path[PATH_MAX];

    if (table->text[last->folder] || strchr(name, '.'))
        return STK_OK;
    const bool is_sum = stk_is_called(name, " total totals subtotal grandtotal sum ");
    if (!is_sum && !may_be_title)
        return STK_OK;
    stk_path_table_locate(table, table->count - 1, path);
    const stk_status status = r->storage->stat(r->storage->context, path, &(stk_file_info){0});
    if (status == STK_OK || !stk_is_out_of_reach())
        return status;
    return stk_fail(STK_ERROR_DATA, "there is no file \"%s\"%s", path,
                    is_sum ? "; if this row is a sum, delete it" : "");
}

static stk_status add_sample(const list_reader *r, const char *path, const char *label_field)
{
    int32_t label = 0;

    STK_TRY(stk_parse_label(r->labels, label_field, &label));
    return stk_path_table_add(r->table, path, label);
}

/* Commas and semicolons in an address's query part nothing. */
static bool has_separator(const char *text, const char *separators)
{
    const char *found = strpbrk(text, separators);

    return found && (*found == '\t' || found < stk_find_query(text));
}

/* Whether more than a path is left of a row, as in "a.mp4 3 0:01". */
static bool goes_on_after_path(char *text, const char *separators)
{
    const char *end = stk_find_end_of_file_name(text);

    return has_separator(text, strcmp(separators, STK_BLANKS) ? separators : "\t") ||
           (end && end[1] >= '0' && end[1] <= '9' && !strpbrk(end, "/abcdefghijklmnopqrstuvwxyz"));
}

static stk_status add_pair(list_reader *r, char *row)
{
    const stk_label_kind kind = r->labels->kind;

    if (!r->separators) /* A range is of real numbers. */
        r->separators =
            separators_of(row, r->ranges && kind == STK_LABEL_INTEGER ? STK_LABEL_FLOAT : kind);
    if (r->ranges)
        STK_TRY(stk_take_time_range(r->ranges, row, r->separators, kind));
    const bool by_blanks = strcmp(r->separators, STK_BLANKS) == 0;
    char *separator = by_blanks && kind == STK_LABEL_NAME && !stk_csv_last_quoted_field(row)
                          ? stk_find_end_of_file_name(row)
                          : NULL;
    if (!separator || !strchr(STK_BLANKS, *separator))
        separator = find_label_separator(row, r->separators);
    if (!separator)
        return stk_fail(STK_ERROR_DATA, "expected a path, a %s and a label, but got \"%.200s\"",
                        by_blanks                ? "space"
                        : *r->separators == '\t' ? "tab"
                        : *r->separators == ','  ? "comma"
                                                 : "semicolon",
                        row);
    *separator = '\0';
    char *path = stk_csv_trim(row, STK_BLANKS), *label = stk_csv_trim(separator + 1, STK_BLANKS);
    const bool is_quoted = stk_csv_unquote(path);
    if (!is_quoted && r->ranges && goes_on_after_path(path, r->separators))
        return stk_fail(
            STK_ERROR_DATA,
            "expected a path, a label, and perhaps a start and an end as plain numbers; "
            "if \"%.200s\" is one path, put it in quotes",
            path);
    if (!is_quoted && has_separator(path, by_blanks ? "\t" : r->separators))
        return stk_fail(
            STK_ERROR_DATA,
            "expected two columns, a path and a label, but got more; if \"%.200s\" is "
            "one path, put it in quotes, or else head one column \"path\" and one \"label\"",
            path);
    stk_csv_unquote(label);
    return add_sample(r, path, label);
}

static stk_status add_record(const list_reader *r, char *row)
{
    const stk_list_header *header = &r->header;
    const char *path = NULL, *label = NULL, *start = NULL, *end = NULL;
    bool has_open_quote = false;
    int count = 0;

    for (; row; count++) {
        const bool takes_rest = count == header->columns - 1 && *stk_find_query(row) &&
                                !has_separator(row, (const char[]){header->delimiter, '\0'});
        const char *field = stk_csv_next_field(&row, takes_rest ? '\0' : header->delimiter);
        has_open_quote = *field == '"';
        path = count == header->path ? field : path;
        label = count == header->label ? field : label;
        start = count == header->start ? field : start;
        end = count == header->end ? field : end;
        if (count >= header->columns && *field)
            return stk_fail(STK_ERROR_DATA, "expected %d columns, as in the header, but got more",
                            header->columns);
    }
    if (!path || !label)
        return stk_fail(STK_ERROR_DATA, "expected %d columns, as in the header, but got %d%s",
                        header->columns, count,
                        has_open_quote ? "; a quote is not closed"
                        : path         ? "; the label is missing"
                                       : "");
    if (r->ranges)
        STK_TRY(stk_add_time_range(r->ranges, start, end));
    return add_sample(r, path, label);
}

static stk_status add_row(list_reader *r, char *line, size_t number, bool may_be_title)
{
    char *row = stk_csv_trim(line, SEPARATORS); /* A spreadsheet adds its empty columns. */
    stk_status status = r->header.columns ? add_record(r, line) : add_pair(r, row);

    if (status == STK_OK)
        status = refuse_if_no_file(r, may_be_title);
    if (status == STK_ERROR_DATA && may_be_title)
        stk_error_suffix(status, "; if this row is a title, delete it, or head the columns below "
                                 "it \"path\" and \"label\"");
    return stk_error_prefix(status, "\"%s\", line %zu: ", r->path, number);
}

/* Spreadsheets write empty rows as delimiters, and may name their delimiter in a row. */
static bool is_filler(const char *line)
{
    return !line[strspn(line, SEPARATORS "\"")] ||
           (strncmp(line, "sep=", 4) == 0 && strlen(line) == 5);
}

static stk_status count_row(list_reader *r)
{
    return ++r->rows_read % 4096 == 0 ? stk_check_cancelled(r->storage) : STK_OK;
}

/* Gives the next row that is no filler, or NULL, and the number of its first line. */
static stk_status next_row(list_reader *r, char **row, size_t *number)
{
    do {
        STK_TRY(count_row(r));
        *number = r->lines_read + 1;
        *row = stk_csv_next_row(&r->rest, &r->lines_read);
    } while (*row && is_filler(*row));
    return STK_OK;
}

static stk_status add_first_rows(list_reader *r)
{
    char *rows[MOST_HEADING_ROWS];
    size_t numbers[MOST_HEADING_ROWS];
    int count = 0;

    for (; count < MOST_HEADING_ROWS; count++) {
        STK_TRY(next_row(r, &rows[count], &numbers[count]));
        if (!rows[count])
            break;
    }
    r->header = stk_find_list_header(rows, count, r->labels->kind, r->ranges != NULL);
    if (r->header.misplaced_row)
        return stk_fail(STK_ERROR_DATA,
                        "\"%s\", line %zu: this is a header, but a row above it looks like a "
                        "sample; move the header up, or delete the titles above it",
                        r->path, numbers[r->header.misplaced_row]);
    if (r->header.delimiter)
        r->separators = separators_for(r->header.delimiter, r->labels->kind);
    for (int i = r->header.rows; i < count; i++)
        STK_TRY(add_row(r, rows[i], numbers[i], i < r->header.doubtful_rows));
    return STK_OK;
}

static stk_status add_rows(list_reader *r)
{
    char *row = NULL;
    size_t number = 0;

    STK_TRY(add_first_rows(r));
    for (;;) {
        STK_TRY(next_row(r, &row, &number));
        if (!row)
            return STK_OK;
        STK_TRY(add_row(r, row, number, false));
    }
}

static stk_status add_paths(list_reader *r)
{
    for (char *line; (line = stk_next_line(&r->rest));) {
        char *path = stk_csv_trim(line, STK_BLANKS);
        STK_TRY(count_row(r));
        if (!*path)
            continue;
        stk_csv_unquote(path);
        STK_TRY(stk_error_prefix(stk_path_table_add(r->table, path, 0),
                                 "\"%s\", line %zu: ", r->path, r->rows_read));
    }
    return STK_OK;
}

stk_status stk_read_file_list(stk_path_table *table, stk_labels *labels, stk_time_ranges *ranges,
                              const stk_storage *storage, const char *list_path)
{
    const size_t before = table->count;
    char *text = NULL;

    STK_TRY(stk_read_text(storage, list_path, &text));
    list_reader r = {table, labels, ranges, storage, list_path, .rest = text};
    const stk_status status = labels ? add_rows(&r) : add_paths(&r);
    stk_free(text);
    if (status == STK_OK && table->count == before)
        return stk_fail(STK_ERROR_DATA, "\"%s\" lists no files", list_path);
    return status;
}
