/* A data set in a folder, most often with a folder in it for each class. */
#ifndef STK_FORMATS_FOLDER_H
#define STK_FORMATS_FOLDER_H

#include "formats/labels.h"
#include "formats/name_filter.h"

#include <stoker/storage.h>

typedef struct stk_finding {
    size_t count;
    char example[PATH_MAX]; /* relative to the root */
} stk_finding;

/* What a listing left out, for the caller to warn of or to explain an empty result with. */
typedef struct stk_folder_findings {
    size_t classes;
    stk_finding empty_classes; /* they keep their labels */
    stk_finding loose_files;   /* they pass the filter, but lie in the root itself */
    stk_finding other_files;   /* they lie in a class, but do not pass the filter */
    stk_finding broken_links;  /* they may have stood for folders */
    stk_finding rare_files; /* those of the other files that have a rare image's or audio ending */
    uint32_t rare_endings;  /* a bit for each of stk_rare_patterns among those */
} stk_folder_findings;

enum { STK_RARE_IMAGE_PATTERNS = 18 }; /* The rest are of audio. */
extern const stk_strings stk_rare_patterns;

/* Fills an empty table with the files at any depth of the folders in its root, sorted. A file's
 * label is the place of its class among those that pass the filter. Links are followed, except
 * to a folder that they lie in. No patterns for `classes` means all that are not hidden.
 * Their names are added to `labels`. */
stk_status stk_list_classes(stk_path_table *table, stk_labels *labels, const stk_storage *storage,
                            stk_name_filter classes, stk_name_filter files,
                            stk_folder_findings *findings);

/* The same for a data set without classes: takes the root's own files too, and labels all 0. */
stk_status stk_list_files(stk_path_table *table, const stk_storage *storage, stk_name_filter files,
                          stk_folder_findings *findings);

#endif
