/* The utterances of several NeMo manifests, as one data set. */
#ifndef STK_OPS_READERS_UTTERANCES_H
#define STK_OPS_READERS_UTTERANCES_H

#include "formats/nemo_manifest.h"
#include "ops/readers/listing.h"

typedef struct stk_listed_manifest {
    const char *path;
    int64_t first; /* the index of its first utterance in the data set */
    stk_nemo_manifest content;
    stk_listing listing; /* a recording for each utterance */
} stk_listed_manifest;

typedef struct stk_utterances {
    stk_listed_manifest *manifests;
    int64_t manifest_count;
    int64_t count;
    uint64_t fingerprint;
} stk_utterances;

/* For `open`. `all` starts as zeros, and is to be freed even if this fails. */
stk_status stk_list_utterances(stk_workspace *ws, stk_utterances *all, stk_strings paths,
                               const char *file_root, stk_nemo_settings settings);
void stk_utterances_free(stk_utterances *all);

const stk_listed_manifest *stk_find_manifest_of(const stk_utterances *all, int64_t index);

#endif
