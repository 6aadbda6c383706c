/* A manifest has the counts of a data set's shards, so that a reader need not scan them. */
#ifndef STOKER_MANIFEST_H
#define STOKER_MANIFEST_H

#include <stoker/stoker.h>

#ifdef __cplusplus
extern "C" {
#endif

/* stk_text_free() frees both texts. */
typedef struct stk_manifest {
    size_t size;
    char *json;
    char *path; /* where readers look for it: in the shards' common folder */
    int64_t shards, samples, bytes;
} stk_manifest;

/* Scans tar archives or TFRecord files, whichever the first is. `paths` may be patterns with
 * braces. Of the options it reads those about storage, warnings and progress. */
STK_API stk_status stk_make_manifest(const stk_options *options, stk_strings paths,
                                     stk_manifest *manifest);

#ifdef __cplusplus
}
#endif
#endif
