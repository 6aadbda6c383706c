/* A data set that is kept in shards: large files of many samples each.
 *
 * At build, it learns only how many samples each shard has. Where they lie is found out when they
 * are read, a *run* of some dozens at a time, unless a scan has left that behind.
 *
 * table.c        the list of shards, and what follows from their counts
 * counts.c       getting the counts in the cheapest way
 * count_files.c  from manifests, and from other programs' files
 * kept_scan.c    from a scan that the disk cache has kept
 * shard_scan.c   from a scan; and scanning any part of a shard
 * runs.h         reading samples */
#ifndef STK_FORMATS_SHARDS_TABLE_H
#define STK_FORMATS_SHARDS_TABLE_H

#include "formats/scan_lock.h"
#include "formats/shards/braces.h"
#include "formats/shards/manifest.h"
#include "formats/shards/scan.h"
#include "storage/cache.h"

#include <pthread.h>

typedef struct stk_shard_format {
    const char *name; /* as in a manifest's header */
    stk_scanner *scan;
    bool (*starts)(const uint8_t *start, int64_t bytes); /* whether a plain file is of it */
    /* Whether a manifest's counts hold under the settings. NULL if they always do. */
    bool (*trusts)(const void *settings, const stk_manifest_header *header);
    const void *settings; /* for the scanner; they outlive the table */
    uint64_t settings_hash;
} stk_shard_format;

typedef enum stk_count_source {
    STK_UNCOUNTED,
    STK_BY_FOREIGN_FILE, /* which says nothing else, not even whether the shard is compressed */
    STK_BY_MANIFEST,
    STK_BY_SCAN,
} stk_count_source;

enum { STK_SCAN_SEEK_INTERVAL = 32 };

typedef struct stk_shard {
    stk_container file;
    const char *index_path; /* or NULL */
    uint64_t version;       /* or 0 */
    int64_t first, count;   /* its samples' numbers in the data set */
    stk_count_source counted;
    int name_length; /* of the manifest's entry that it was matched with */

    /* The offsets of the samples at `seek_interval`, twice that, and so on; or NULL. */
    int64_t *seek_points;
    int64_t seek_interval;

    /* Of a scan. */
    uint64_t hash;
    char *warning;
    stk_members *members; /* all of them; or NULL, as in a large data set */

    /* Under the table's lock. */
    struct stk_run *runs; /* made when it is first read */
    bool is_examined;     /* for compression, if a foreign file has counted it */
} stk_shard;

typedef struct stk_shard_table {
    const stk_storage *storage; /* a node's */
    stk_extents *extents;
    stk_shard_format format;
    stk_paths paths, index_paths;
    stk_shard *shards;
    size_t count;
    bool is_remote; /* if any shard is */

    char *manifest;          /* its path, or NULL */
    bool has_foreign_files;  /* whose counts are used, or would be if the data were elsewhere */
    bool has_stats_files;    /* those are img2dataset's */
    int64_t listed_interval; /* the manifest's seek interval */
    int64_t first_size;      /* of a reader's remote shards, before they are counted; or 0 */
    int64_t unpacked_bytes;  /* of a sample, if the first shard is compressed; or 0 */
    stk_cache_key kept_key;
    _Atomic int64_t room_for_members; /* for how many more samples a scan may leave them */

    /* These follow from the counts; see stk_reader_info. */
    int64_t samples, sample_bytes, run_length, seek_interval;
    bool needs_blocks;

    /* Of runs.c. */
    pthread_mutex_t lock; /* guards each shard's runs, and the next */
    pthread_cond_t scanned;
    int64_t furthest_read, reads_in_order, passing_scans;
    _Atomic int64_t held_runs;
} stk_shard_table;

typedef struct stk_shard_source {
    stk_strings paths;       /* patterns, or one manifest */
    stk_strings index_paths; /* one for each shard, or none */
    const char *manifest;    /* NULL to look for one, and empty to use none */
    stk_shard_format format;
} stk_shard_source;

/* table.c. The table starts out as zeros, and is to be freed even if this fails. */
stk_status stk_shard_table_init(stk_shard_table *table, const stk_storage *storage,
                                const stk_shard_source *source);
void stk_shard_table_free(stk_shard_table *table);
stk_status stk_set_seek_points(stk_shard *shard, const int64_t *points, int64_t stride,
                               int64_t interval);
void stk_forget_count(stk_shard *shard);
void stk_number_samples(stk_shard_table *table); /* once all shards are counted */
stk_shard *stk_shard_holding(const stk_shard_table *table, int64_t sample);

/* Does a job for many shards at once. Of several that fail, the error names the first. */
typedef stk_status stk_shard_job(stk_shard_table *table, stk_shard *shard,
                                 stk_task_control *control, void *context);
int stk_count_job_threads(const stk_shard_table *table);
stk_status stk_for_each_shard(stk_shard_table *table, stk_shard_job *job, void *context,
                              stk_scan_listener listener);

/* Of what the samples are, if all shards were scanned; or else of their names and counts. */
uint64_t stk_shard_table_fingerprint(const stk_shard_table *table);
/* A state may have been saved with the other of those two. For the first, this has to scan. */
stk_status stk_check_shard_fingerprint(const stk_shard_table *table, uint64_t saved, bool *matches);

/* counts.c. The first takes what is cheapest. The second looks for no files. */
stk_status stk_count_samples(stk_shard_table *table, bool looks_for_files,
                             stk_scan_listener listener);
stk_status stk_count_the_rest(stk_shard_table *table, stk_scan_listener listener);

/* count_files.c */
stk_status stk_list_manifest(stk_paths *paths, const stk_storage *storage, const char *manifest);
size_t stk_common_folder_length(const stk_shard_table *table);
/* The first `folder_length` bytes of `path`, then `name`, and then the query of `path`. */
stk_status stk_path_beside(const char *path, size_t folder_length, const char *name,
                           char joined[PATH_MAX]);
stk_status stk_apply_entry(stk_shard *shard, const stk_manifest_entry *entry, int64_t interval,
                           stk_count_source source);
stk_status stk_apply_manifest(stk_shard_table *table); /* the one that it names */
stk_status stk_look_for_manifest(stk_shard_table *table);
/* Leaves a shard uncounted if it has no such file. */
stk_status stk_apply_stats_file(const stk_shard_table *table, stk_shard *shard);

/* kept_scan.c */
stk_cache_key stk_key_of_kept_scan(const stk_shard_table *table);
stk_status stk_recall_scan(stk_shard_table *table, bool *found); /* for the uncounted shards */
stk_status stk_keep_scan(const stk_shard_table *table);
/* With `extensions` for its header. What is for the cache has no names, and more of the rest. */
stk_status stk_compose_manifest(const stk_shard_table *table, const char *extensions,
                                bool is_for_cache, char **text);

/* shard_scan.c */
stk_status stk_detect_compression(const stk_shard_table *table, stk_shard *shard);
/* The caller has set all of `scan` that is about the part, and the way to read it if that is by
 * extents. */
stk_status stk_scan_part(const stk_shard_table *table, const stk_shard *shard, stk_scan *scan);
/* The mean size of a compressed shard's first samples, or 0 if it has none that can be read. */
stk_status stk_measure_unpacked(const stk_shard_table *table, const stk_shard *shard,
                                int64_t *bytes);
bool stk_may_have_wrong_bytes(const stk_shard *shard, const stk_error *damage);
/* `members` is for the caller to release, whatever the outcome. */
stk_status stk_scan_shard(stk_shard_table *table, stk_shard *shard, stk_task_control *control,
                          stk_members **members);

#endif
