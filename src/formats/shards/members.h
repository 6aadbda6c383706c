/* A table of members: where some neighbouring samples lie in their shard. */
#ifndef STK_FORMATS_SHARDS_MEMBERS_H
#define STK_FORMATS_SHARDS_MEMBERS_H

#include <stdatomic.h>
#include <stoker/types.h>

/* It does not change once its scan has ended. */
typedef struct stk_members {
    atomic_int references;
    const char *path;
    const char *index_path; /* or NULL */

    /* Each sample starts where the one before it ends, so a scan can begin at any of these. */
    int64_t *starts; /* one more than `count` */
    size_t count, start_capacity;
    const stk_error *error; /* why there are no more; or NULL */

    /* The format's own: any bytes, and for each sample a place in those. */
    uint8_t *notes;
    size_t *note_places;
    size_t note_size, note_capacity, place_capacity;

    uint64_t hash;    /* of what the samples are, but not of how they were found */
    char *warning;    /* the first, or NULL */
    char *extensions; /* as in a manifest's header, if the scan was asked for them */
} stk_members;

stk_status stk_members_create(const char *path, int64_t start, stk_members **members);
void stk_members_release(stk_members *members);

stk_status stk_members_add(stk_members *members, int64_t end); /* a sample that ends there */
stk_status stk_members_warn(stk_members *members, const char *format, ...) STK_PRINTF(2, 3);

static inline int64_t stk_members_end(const stk_members *members)
{
    return members->starts[members->count];
}

/* Hashes a shard's name without its folder or a query, since those say only where it is kept. */
uint64_t stk_hash_shard_name(uint64_t hash, const char *path);

#endif
