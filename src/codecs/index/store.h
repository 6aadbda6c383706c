/* Remembers an array of words for each file's content, for all of the user's processes. It is only
 * a cache: it never fails or waits, and what it has lost or cannot hold is simply not found. */
#ifndef STK_CODECS_INDEX_STORE_H
#define STK_CODECS_INDEX_STORE_H

#include <stoker/jpeg_index.h>

typedef struct stk_index_store stk_index_store;

typedef struct stk_index_key {
    uint64_t low, high;
} stk_index_key;

/* Raise this when the layout or the meaning of the words changes. Versions share nothing. */
enum { STK_INDEX_VERSION = 1 };

/* The most that an entry takes beside its words, in bytes. */
enum { STK_INDEX_OVERHEAD = 40 };

stk_index_key stk_index_key_of(const void *content, size_t size);

/* An entry is a prefix of an array of `capacity` words, and that array follows from the key.
 * Copies out the prefix, checks it, and gives its length. */
size_t stk_index_get(stk_index_store *store, stk_index_key key, uint64_t *words, size_t capacity);

/* Makes the entry `count` words long, unless it is valid and longer. */
void stk_index_put(stk_index_store *store, stk_index_key key, const uint64_t *words, size_t count,
                   size_t capacity);

/* Opens what the options ask for, or else the environment. Gives NULL if the index is off. */
stk_status stk_index_open(const stk_options *options, stk_index_store **store);

/* Opens the caller's memory, aligned to 8 bytes: zeros for an empty store, or anything else. */
stk_status stk_index_open_block(stk_index_store **store, void *block, size_t size);

/* The entries in shared memory stay for as long as the process lives. */
void stk_index_close(stk_index_store *store);

/* These two accept NULL. A store gives at most one warning, and otherwise NULL. */
const char *stk_index_take_warning(stk_index_store *store);
stk_jpeg_index_info stk_index_describe(stk_index_store *store);

#endif
