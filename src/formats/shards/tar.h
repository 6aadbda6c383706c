/* Tar archives: V7, ustar, GNU and PAX. */
#ifndef STK_FORMATS_SHARDS_TAR_H
#define STK_FORMATS_SHARDS_TAR_H

#include "formats/shards/scan.h"

#include <limits.h>

enum { STK_TAR_BLOCK = 512, STK_TAR_SHORT_NAME = 100 };

typedef enum stk_tar_kind {
    STK_TAR_END, /* of the archive */
    STK_TAR_FILE,
    STK_TAR_LINK,
    STK_TAR_SPARSE,
    STK_TAR_OTHER,
} stk_tar_kind;

typedef struct stk_tar_member {
    stk_tar_kind kind;
    int64_t offset, size; /* of its data, which follows its header */
    bool is_extended;     /* an earlier header overrules the name or size in its own */
    char name[PATH_MAX];
} stk_tar_member;

/* Where the member after this one starts. */
static inline int64_t stk_tar_end_of(const stk_tar_member *member)
{
    return member->offset + (member->size + STK_TAR_BLOCK - 1) / STK_TAR_BLOCK * STK_TAR_BLOCK;
}

/* Reads the kind, size and name from one block. False if that is no header. */
bool stk_tar_parse_header(const uint8_t *block, stk_tar_member *member);

bool stk_tar_starts(const uint8_t *start, int64_t bytes); /* as an archive does */
/* Fails, saying what the file is instead, unless it does. */
stk_status stk_tar_check_start(stk_scan *scan);

/* Reads the member at `*position`, and moves past it. It goes on after an end marker, so that
 * archives that were joined by `cat` lose nothing. */
stk_status stk_tar_next(stk_scan *scan, int64_t *position, stk_tar_member *member);

#endif
