/* Paths that were written on Windows. */
#ifndef STK_FORMATS_WINDOWS_PATHS_H
#define STK_FORMATS_WINDOWS_PATHS_H

#include "formats/path_table.h"

#include <stoker/storage.h>

/* Whether it starts from a drive, a server or a drive's root, and so means nothing here. */
bool stk_is_windows_absolute(const char *path);

/* Turns the backslashes of all other paths into slashes, unless one of the first is found as it is
 * written: here a name may hold them. */
stk_status stk_convert_windows_paths(stk_path_table *table, const stk_storage *storage);

#endif
