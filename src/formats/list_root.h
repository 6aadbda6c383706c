/* For lists whose relative paths start from the list's folder or from the working directory,
 * depending on the tool that they were written for. */
#ifndef STK_FORMATS_LIST_ROOT_H
#define STK_FORMATS_LIST_ROOT_H

#include "formats/path_table.h"

#include <stoker/storage.h>

/* The table's root is the list's folder. This looks for a few of its paths in both places, and
 * drops the root if only the working directory has them. It fails if each place has files that the
 * other has not. The choice holds for all paths, so a missing file is never taken from elsewhere.
 */
stk_status stk_choose_list_root(stk_path_table *table, const stk_storage *storage);

#endif
