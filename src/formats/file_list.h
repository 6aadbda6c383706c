/* A text file with a path, and perhaps an integer label, on each line. */
#ifndef STK_FORMATS_FILE_LIST_H
#define STK_FORMATS_FILE_LIST_H

#include "formats/path_table.h"

#include <stoker/storage.h>

/* Adds the list's rows to the table. The first row shows what parts the two columns: blanks, a
 * comma or a semicolon. Fields may be quoted as in CSV, and the first row may name the columns. */
stk_status stk_read_file_list(stk_path_table *table, const stk_storage *storage,
                              const char *list_path);

/* The same for a list of paths alone, which may be quoted. All labels are 0. */
stk_status stk_read_path_list(stk_path_table *table, const stk_storage *storage,
                              const char *list_path);

#endif
