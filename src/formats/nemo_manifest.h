/* NeMo's manifests of speech: a JSON object for each utterance, with `audio_filepath` and perhaps
 * `offset`, `duration` and `text`. They follow one another, on any lines, or stand in a list. */
#ifndef STK_FORMATS_NEMO_MANIFEST_H
#define STK_FORMATS_NEMO_MANIFEST_H

#include "formats/path_table.h"

#include <stoker/storage.h>

typedef struct stk_utterance {
    double offset;   /* in seconds; not negative */
    double duration; /* negative if it lasts to the recording's end */
    size_t text_end; /* Its text starts where that of the one before it ends. */
} stk_utterance;

typedef struct stk_nemo_settings {
    double min_duration, max_duration; /* if positive */
    bool keeps_text;
} stk_nemo_settings;

typedef struct stk_nemo_manifest {
    stk_nemo_settings settings;
    stk_utterance *utterances;
    size_t count, capacity;
    char *text; /* in UTF-8, with no terminators */
    size_t text_capacity;
    size_t unmeasured; /* entries that `min_duration` left out for having no duration */
} stk_nemo_manifest;

/* Fills a manifest that has only its settings, and adds each utterance's recording to `paths`. */
stk_status stk_read_nemo_manifest(stk_nemo_manifest *manifest, stk_path_table *paths,
                                  const stk_storage *storage, const char *path);
void stk_nemo_manifest_free(stk_nemo_manifest *manifest); /* accepts zeros */

/* Where an utterance's text starts. For the index `count`, where all text ends. */
size_t stk_nemo_text_start(const stk_nemo_manifest *manifest, size_t index);

#endif
