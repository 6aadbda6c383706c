/* WebDataset: in a tar archive, neighbours whose names agree up to the first dot after the last
 * slash are the parts of one sample. What they agree in is its key; the rest is an extension.
 * The settings may put the last dot in the place of the first. */
#ifndef STK_FORMATS_SHARDS_WEBDATASET_H
#define STK_FORMATS_SHARDS_WEBDATASET_H

#include "formats/shards/manifest.h"
#include "formats/shards/tar.h"

typedef enum stk_if_missing {
    STK_MISSING_IS_EMPTY,
    STK_MISSING_IS_SKIPPED,
    STK_MISSING_IS_ERROR,
} stk_if_missing;

typedef struct stk_wds_settings {
    stk_strings wanted; /* for each output, extensions parted by semicolons */
    bool case_sensitive;
    stk_if_missing if_missing;
    bool lists_extensions; /* for a manifest */
    bool splits_at_last_dot;
} stk_wds_settings;

typedef struct stk_wds_part {
    int64_t offset, size; /* both 0 if the sample lacks it */
    bool is_extended;     /* as for a tar member */
    const char *key, *extension;
} stk_wds_part;

/* A scanner, with stk_wds_settings. It takes the index files of DALI's wds2idx. */
stk_status stk_wds_scan(stk_scan *scan);

/* Whether a manifest's counts hold under these settings, which may leave samples out. */
bool stk_wds_trusts(const void *settings, const stk_manifest_header *header);
uint64_t stk_wds_hash_settings(const stk_wds_settings *settings);

/* Describes a sample of a shard: one part for each of the `count` outputs. */
void stk_wds_get(const stk_members *members, size_t sample, stk_wds_part *parts, int count);

/* Fails unless `header`, the block before the part's data, is that part's. */
stk_status stk_wds_check(const stk_members *members, const stk_wds_part *part,
                         const uint8_t *header);

/* Between webdataset.c, which makes samples of parts, and the two sources of parts. */

typedef struct stk_wds_builder stk_wds_builder;

/* NULL for a member that is no part of a sample: one that is hidden or has no extension. */
const char *stk_wds_extension(const char *name);
/* Like stk_tar_next(), but it passes over all that is no part. */
stk_status stk_wds_next_part(stk_scan *scan, int64_t *position, stk_tar_member *part);
stk_status stk_wds_add_part(stk_wds_builder *builder, const stk_tar_member *part);
stk_status stk_wds_read_index(stk_scan *scan, stk_wds_builder *builder);

#endif
