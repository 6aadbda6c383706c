/* What the readers of single files share: `file_root`, `file_list` and `files`. */
#ifndef STK_OPS_READERS_LISTING_H
#define STK_OPS_READERS_LISTING_H

#include "formats/folder.h"

#include <stoker/reader.h>

/* The state of a reader that has nothing but its files. */
typedef struct stk_listing {
    stk_path_table paths;
    uint64_t fingerprint;
} stk_listing;

/* For `infer`: the three must name the files in exactly one way. `files` is the argument itself. */
stk_status stk_listing_check(const stk_workspace *ws, const char *file_root, const char *file_list,
                             const stk_strings *files);

/* Starts an empty table at `file_root`, or else in the folder of `file_list`. */
stk_status stk_listing_start(stk_path_table *paths, const char *file_root, const char *file_list);
/* Without labels, a file's label is its place. */
stk_status stk_listing_add(stk_path_table *paths, stk_strings files, stk_ints labels);

/* Ends `open`, once all paths are there. */
void stk_listing_finish(stk_workspace *ws, stk_listing *listing, uint64_t fingerprint);
void stk_listing_describe(const void *state, stk_reader_info *info);
void stk_listing_close(void *state);

typedef stk_status stk_file_consumer(stk_workspace *ws, const stk_file *file);

/* For `read`: makes that file the sample's source, and has it open while `consume` reads it. */
stk_status stk_listing_read(stk_workspace *ws, const stk_path_table *paths, int64_t index,
                            stk_file_consumer *consume);
/* A consumer that makes the file's bytes output 0. It must not be empty. */
stk_status stk_give_file_bytes(stk_workspace *ws, const stk_file *file);

void stk_warn_of_finding(stk_workspace *ws, const char *file_root, const stk_finding *finding,
                         const char *what);

#endif
