/* Large reads for small samples: a reader's ranges of files, read ahead and held in memory until
 * they have been used. Any thread may call these. */
#ifndef STK_STORAGE_EXTENTS_H
#define STK_STORAGE_EXTENTS_H

#include <stoker/storage.h>

typedef struct stk_extents stk_extents;

/* A file that holds many samples. It is known by its address in memory, and outlives the extents.
 */
typedef struct stk_container {
    const char *path;
    bool is_compressed; /* with gzip, zlib or zstd: offsets are then in what it unpacks to */
    int64_t size;       /* in storage, or -1 if that is not known; for stk_read_range()'s check */
} stk_container;

/* `storage` is that of stk_node_storage(), whose options give the budget. */
stk_status stk_extents_create(const stk_storage *storage, stk_extents **extents);
void stk_extents_destroy(stk_extents *extents);
/* Says how many bytes will be in use at once, if the usual room may not do. */
void stk_extents_expect(stk_extents *extents, int64_t bytes);

/* Copies a range, and gives fewer bytes only at the file's end. What is not held is read from
 * storage. If `ahead` lies past its start, that read goes on to there at least, and is held. With
 * NULL for `to`, nothing is copied, and `*got` goes on to the end of the last extent. */
stk_status stk_extents_read(stk_extents *extents, const stk_container *file, int64_t offset,
                            void *to, int64_t bytes, int64_t ahead, int64_t *got);

/* Says that a range will not be read again. An extent is freed once that holds for all of it, or
 * else when it is the oldest and the budget is spent. */
void stk_extents_release(stk_extents *extents, const stk_container *file, int64_t begin,
                         int64_t end);

#endif
