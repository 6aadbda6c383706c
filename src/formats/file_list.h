/* A text file with a path, and perhaps a label, on each line. */
#ifndef STK_FORMATS_FILE_LIST_H
#define STK_FORMATS_FILE_LIST_H

#include "formats/time_ranges.h"

#include <stoker/storage.h>

/* Adds the list's rows to the table. The first row shows what parts the two columns: blanks, a
 * comma or a semicolon. Fields may be quoted as in CSV, and a header may name the columns.
 * If `labels` is NULL, the list has only paths, which may be quoted, and all get the label 0.
 * With `ranges` it is a list of videos, and a start and an end may follow each label. */
stk_status stk_read_file_list(stk_path_table *table, stk_labels *labels, stk_time_ranges *ranges,
                              const stk_storage *storage, const char *list_path);

#endif
