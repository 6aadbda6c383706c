/* The files that a list of paths, patterns and folders stands for. */
#ifndef STK_FORMATS_PARQUET_PATHS_H
#define STK_FORMATS_PARQUET_PATHS_H

#include "formats/shards/braces.h"

/* Expands braces, then `*` and `**` as a shell does, and takes "FOLDER" for all the .parquet files
 * at any depth in it. What one pattern finds is sorted. */
stk_status stk_find_parquet_files(stk_paths *paths, const stk_storage *storage,
                                  stk_strings patterns);

#endif
