/* What the readers of single files share: `file_root`, `file_list` and `files`. */
#ifndef STK_OPS_READERS_LISTING_H
#define STK_OPS_READERS_LISTING_H

#include "formats/folder.h"

/* For `infer`: the three must name the files in exactly one way. `files` is the argument itself. */
stk_status stk_listing_check(const stk_workspace *ws, const char *file_root, const char *file_list,
                             const stk_strings *files);
stk_status stk_refuse_empty_list(const stk_workspace *ws, const stk_strings *list,
                                 const char *name);

/* Starts an empty table at `file_root`, or else in the folder of `file_list`. */
stk_status stk_listing_start(stk_path_table *paths, const char *file_root, const char *file_list);
/* Without labels, a file's label is its place. */
stk_status stk_listing_add(stk_path_table *paths, stk_strings files, stk_ints labels);

/* For `run`: makes that file the sample's source, and its bytes output 0. It must not be empty. */
stk_status stk_listing_read(stk_workspace *ws, const stk_path_table *paths, size_t index);

void stk_warn_of_finding(stk_workspace *ws, const char *file_root, const stk_finding *finding,
                         const char *what);

#endif
