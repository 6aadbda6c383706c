/* The layout of a store, and the places where one can lie. */
#ifndef STK_CODECS_INDEX_INTERNAL_H
#define STK_CODECS_INDEX_INTERNAL_H

#include "codecs/index/store.h"

#include <stdatomic.h>

enum { STK_INDEX_ROOT_BITS = 12, STK_INDEX_CHILD_BITS = 2 };

/* An entry's offset from the start of the store, in words; 0 for none. */
typedef _Atomic uint32_t stk_index_link;
#define STK_INDEX_MAX_BYTES ((size_t)UINT32_MAX * sizeof(uint64_t))

/* The entries follow it without gaps. All zeros are an empty store, so that making one takes no
 * steps between which a process could die. */
typedef struct stk_index_header {
    _Atomic uint64_t mark;     /* says what this is, and of which version */
    _Atomic uint64_t counters; /* the number of entries << 32 | the words that they take */
    uint64_t unused[6];        /* keeps the counters' cache line to itself */
    stk_index_link roots[1 << STK_INDEX_ROOT_BITS];
} stk_index_header;

/* Each entry is also a node of a trie over the low half of the key. */
typedef struct stk_index_entry {
    _Atomic uint64_t tag; /* the high half of the key, mixed with the capacity */
    stk_index_link children[1 << STK_INDEX_CHILD_BITS];
    _Atomic uint64_t seal; /* a checksum of the key and the prefix << 24 | the prefix's length */
    _Atomic uint64_t words[];
} stk_index_entry;

/* "STKJIDX" and the version, as a little-endian machine stores them. */
#define STK_INDEX_MARK (UINT64_C(0x5844494A4B5453) | (uint64_t)STK_INDEX_VERSION << 56)

struct stk_index_store {
    stk_jpeg_index_place place;
    stk_index_header *header;
    size_t size; /* of the memory at `header` */
    size_t budget;
    size_t
        max_size; /* that may be mapped, where others have made the index larger than the budget */
    uint64_t mark;
    bool writable;
    char *path;                    /* of the file, if there is one */
    int descriptor;                /* likewise */
    _Atomic(const char *) problem; /* the first that was met */
    atomic_bool warned;
    char warning[512]; /* belongs to the thread that set `warned` */
};

/* table.c */

/* Marks a new store. False if the header is of something else, or promises more than there is. */
bool stk_index_init_header(stk_index_store *store);

/* `problem` is a string literal that completes "the JPEG index ...". */
void stk_index_report(stk_index_store *store, const char *problem);

/* memory.c */

/* Leaves the store as it is if there is no memory. `asked` is the user's budget, or 0. */
void stk_index_open_memory(stk_index_store *store, const char *group, size_t asked);

/* file.c */

stk_status stk_index_open_file(stk_index_store *store, const char *folder);
void stk_index_close_file(stk_index_store *store);
size_t stk_index_file_size(const stk_index_store *store);

/* Gives the file's bytes from `start` to `end` their blocks on the disk. */
bool stk_index_grow_file(stk_index_store *store, size_t start, size_t end);

#endif
