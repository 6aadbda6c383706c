/* A reader's samples in the order in which an archive stores them, and in blocks of neighbours. */
#ifndef STK_FORMATS_ZIP_BLOCKS_H
#define STK_FORMATS_ZIP_BLOCKS_H

#include "formats/path_table.h"
#include "formats/zip/mount.h"

typedef struct stk_zip_place {
    const stk_zip_member *member; /* NULL if the archive lacks it. Those come last, each a block. */
    int64_t index;                /* of the sample */
    int64_t block_end;            /* a position in `places` */
} stk_zip_place;

typedef struct stk_zip_blocks {
    stk_zip_place *places; /* for the caller to free */
    int64_t bytes;         /* of all the samples, as they are stored */
} stk_zip_blocks;

/* Saved states count positions and blocks, so these must stay the same in every version. */
stk_status stk_zip_form_blocks(const stk_zip_mount *mount, const stk_path_table *paths,
                               stk_zip_blocks *blocks);

/* Passes on advice about the positions from `begin` to `end`, which lie in one block. */
void stk_zip_advise(const stk_zip_mount *mount, const stk_zip_blocks *blocks, stk_advice advice,
                    int64_t begin, int64_t end);

#endif
