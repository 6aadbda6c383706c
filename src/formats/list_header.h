/* What stands above the samples of a file list: titles, and the names of its columns. */
#ifndef STK_FORMATS_LIST_HEADER_H
#define STK_FORMATS_LIST_HEADER_H

#include "formats/labels.h"

#define STK_LIST_DELIMITERS ",;"

typedef struct stk_list_header {
    int rows;          /* with the titles; 0 if there is no header */
    int doubtful_rows; /* the first so many may be titles, though they are not taken for such */
    int misplaced_row; /* that names the columns, but below what looks like a sample; or 0 */
    char delimiter;    /* 0 if the header does not tell */
    int columns, path, label; /* `columns` is 0 if a row is just a path and then a label */
    int start, end;           /* in a list of videos; -1 if there is no such column */
} stk_list_header;

/* `rows` are the list's first, less the empty ones. */
stk_list_header stk_find_list_header(char *const *rows, int count, stk_label_kind kind,
                                     bool of_videos);

/* The end of the last extension in a row that a further field follows, or NULL. */
char *stk_find_end_of_file_name(char *row);

/* Whether a field is among `words`, leaving aside its case and its punctuation. They are in lower
 * case, each between blanks. */
bool stk_is_called(const char *field, const char *words);

#endif
