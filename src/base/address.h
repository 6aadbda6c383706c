/* Names such as "https://host/path?query", and the secrets that they may hold. */
#ifndef STK_BASE_ADDRESS_H
#define STK_BASE_ADDRESS_H

#include <limits.h>
#include <stoker/storage.h>

enum { STK_SCHEME_SIZE = 32 };

/* The length of the "SCHEME://" that starts the name, or 0. */
size_t stk_scheme_length(const char *name);
bool stk_get_scheme(const char *name, char scheme[STK_SCHEME_SIZE]); /* false if there is none */
bool stk_is_built_in_scheme(const char *scheme);                     /* http, https or s3 */

/* How many of the path's first `length` bytes are its folder, with the last slash. */
size_t stk_folder_length(const char *path, size_t length);

/* Where the name's query starts, or its end. In a path or an S3 key, "?" is a letter like any. */
const char *stk_find_query(const char *name);
/* Whether the name, less its query, has that ending. */
bool stk_name_ends_with(const char *name, const char *ending);

/* Whether it is of http or https, whose paths have escapes such as "%20". */
bool stk_is_web_address(const char *name);
size_t stk_escaped_length(const char *path);
char *stk_escape_path(char *to, const char *path); /* gives its end */
void stk_unescape_path(char *path);

/* For what is to be written: fails if the name is an address. */
stk_status stk_refuse_address(const char *name);

/* What stays the same when an address is signed anew: all but a password and a query's signature.
 * It is for hashing, and not for showing. Gives `name` itself if that has no scheme. */
const char *stk_address_identity(const char *name, char identity[PATH_MAX]);

/* A name after stk_hide_secrets(), or `name` itself if that has no address in it. Errors, warnings
 * and sources do not need this, unless something follows the name without a blank or a quote. */
const char *stk_without_secrets(const char *name, char shown[PATH_MAX]);

#endif
