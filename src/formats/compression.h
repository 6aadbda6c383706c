/* Telling compressed files by their first bytes, in order to say so when refusing one. */
#ifndef STK_FORMATS_COMPRESSION_H
#define STK_FORMATS_COMPRESSION_H

#include <stddef.h>

enum { STK_COMPRESSION_PREFIX = 8 }; /* bytes that are enough to tell */

typedef struct stk_compression {
    const char *magic, *name;
    const char *command; /* that unpacks a file to its standard output */
} stk_compression;

/* NULL if there is none. Ask only about a file that is not of the expected format, which may start
 * with the same bytes. */
const stk_compression *stk_find_compression(const void *start, size_t size);

#endif
