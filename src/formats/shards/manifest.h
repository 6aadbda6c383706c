/* Files that say how many samples each shard has, so that nobody has to scan them all. */
#ifndef STK_FORMATS_SHARDS_MANIFEST_H
#define STK_FORMATS_SHARDS_MANIFEST_H

#include <stdio.h>
#include <stoker/storage.h>

#define STK_MANIFEST_NAME "stoker-index.json"

typedef struct stk_manifest_entry {
    const char *name; /* as listed: relative to the manifest's folder, or absolute */
    int64_t count;
    int64_t size; /* of the file, or -1 */

    /* Only in our own. */
    bool is_compressed;
    const int64_t *seek_points; /* the offsets of samples `seek_interval`, twice that, and so on */
    int64_t seek_point_count;
    /* Only in one that the cache keeps. */
    uint64_t version, hash;
    const char *warning; /* or NULL */
} stk_manifest_entry;

typedef struct stk_manifest_header {
    bool is_own;           /* If not, the rest is zeros. */
    const char *container; /* "tar" or "tfrecord" */
    int64_t seek_interval;
    const char *extensions; /* those that every sample has a part for, parted by "/"; or NULL */
} stk_manifest_header;

/* Gets the shards one by one. Its arguments last only for the call. */
typedef stk_status stk_manifest_visitor(void *context, const stk_manifest_header *header,
                                        const stk_manifest_entry *entry);

/* Reads our own format, the index of wids, or open_clip's sizes.json, whichever the file is. An
 * error has STK_NOT_FOUND only if the file itself is missing. */
stk_status stk_read_manifest(const stk_storage *storage, const char *path,
                             stk_manifest_visitor *visit, void *context);
stk_status stk_parse_manifest(const char *text, stk_manifest_visitor *visit, void *context);

/* Reads the count from img2dataset's NAME_stats.json, which lies beside NAME.tar. */
stk_status stk_read_shard_stats(const stk_storage *storage, const char *path, int64_t *count);

/* Writes our own format: the start, each shard, and the end. */
stk_status stk_write_manifest_start(FILE *out, const stk_manifest_header *header);
stk_status stk_write_manifest_entry(FILE *out, const stk_manifest_entry *entry, bool is_first);
void stk_write_manifest_end(FILE *out);

#endif
