/* Reads what a file unpacks to: gzip, zlib or zstd, in any number of members or frames. */
#ifndef STK_STORAGE_UNPACKER_H
#define STK_STORAGE_UNPACKER_H

#include <stoker/storage.h>

typedef struct stk_unpacker stk_unpacker; /* for one thread at a time */

enum { STK_MAGIC_BYTES = 8 };

/* Judges by a file's first bytes. Ask only about a file that is not of the expected format: the
 * length that starts a TFRecord file, or the name that starts a tar file, may look the same. */
bool stk_can_unpack(const void *start, size_t bytes);

/* `path` must last until it is closed. */
stk_status stk_unpacker_open(const stk_storage *storage, const char *path, stk_unpacker **unpacker);
void stk_unpacker_close(stk_unpacker *unpacker); /* accepts NULL */

/* Gives the next bytes, and fewer only at the end. Data that is damaged or cut short is an
 * STK_ERROR_DATA, and `*got` then counts what came before. After a failure it can only be closed.
 * A checksum follows its data, so the last one is verified only by a read that gives fewer. */
stk_status stk_unpacker_read(stk_unpacker *unpacker, void *to, int64_t bytes, int64_t *got);

#endif
