/* What the readers of single files share: `file_root`, `file_list` and `files`. */
#ifndef STK_OPS_READERS_LISTING_H
#define STK_OPS_READERS_LISTING_H

#include "formats/folder.h"
#include "formats/listing.h"

#include <stoker/reader.h>

/* For `infer`: the three must name the files in exactly one way. `files` is the argument itself. */
stk_status stk_listing_check(const stk_workspace *ws, const char *file_root, const char *file_list,
                             const stk_strings *files);

/* Starts a listing of zeros at `file_root`, or else in the folder of `file_list`. */
stk_status stk_listing_start(stk_workspace *ws, stk_listing *listing, const char *file_root,
                             const char *file_list);
/* A file's label is its place. */
stk_status stk_listing_add(stk_path_table *paths, stk_strings files);
stk_status stk_listing_read_list(stk_workspace *ws, stk_listing *listing, const char *file_list,
                                 bool has_labels);

/* Ends `open`, once all paths are there. */
stk_status stk_listing_finish(stk_workspace *ws, stk_listing *listing, uint64_t fingerprint);
void stk_listing_free(stk_listing *listing); /* what it holds */

/* For the descriptor of a reader whose state starts with a listing. */
void stk_listing_close(void *state);
void stk_listing_describe(const void *state, stk_reader_info *info);
int64_t stk_listing_block_end(const void *state, int64_t position);
int64_t stk_listing_stored_index(const void *state, int64_t position);
void stk_listing_advise(void *state, stk_advice advice, int64_t begin, int64_t end);

#define STK_LISTING_CALLBACKS                                                                      \
    .describe_reader = stk_listing_describe, .block_end = stk_listing_block_end,                   \
    .stored_index = stk_listing_stored_index, .advise = stk_listing_advise

/* For `read`: makes that file the sample's source. */
stk_status stk_listing_set_source(stk_workspace *ws, const stk_path_table *paths, size_t index);

typedef stk_status stk_file_consumer(stk_workspace *ws, const stk_file *file);

/* For `read`: makes that file the sample's source, and has it open while `consume` reads it. */
stk_status stk_listing_read(stk_workspace *ws, const stk_listing *listing, int64_t index,
                            stk_file_consumer *consume);
/* The same for a relative path that is not in the listing. */
stk_status stk_listing_read_unlisted(stk_workspace *ws, const stk_listing *listing,
                                     const char *path, stk_file_consumer *consume);
/* Consumers that make the file's bytes output 0, unless the read is deferred. The second refuses an
 * empty file. */
stk_status stk_give_any_file_bytes(stk_workspace *ws, const stk_file *file);
stk_status stk_give_file_bytes(stk_workspace *ws, const stk_file *file);

void stk_warn_of_finding(stk_workspace *ws, const char *file_root, const stk_finding *finding,
                         const char *what);

#endif
