/* The library's own JSON files, as trees of jansson's: pipelines, states and profiles. */
#ifndef STK_FORMATS_JSON_DOCUMENT_H
#define STK_FORMATS_JSON_DOCUMENT_H

#include "tensor/arena.h"

#include <jansson.h>

/* Reading. */

stk_status stk_parse_json(const void *data, size_t bytes, json_t **json);
/* Fails unless the keys "format" and "version" say that it can be read. */
stk_status stk_check_format(const json_t *json, const char *expected, int newest);

/* json_unpack(), with a status. It refuses keys that `format` does not allow for. */
stk_status stk_unpack(json_t *json, const char *format, ...);
/* These two leave the number as it is if `json` is absent or null. */
stk_status stk_read_int64(const json_t *json, int64_t *number);
stk_status stk_read_int(const json_t *json, int *number);
/* The same for an object's member. An error names the key. */
stk_status stk_read_int64_at(const json_t *object, const char *key, int64_t *number);
/* What stk_json_text() wrote. The text lies in `memory`, or in `json`. */
stk_status stk_read_json_text(json_t *json, stk_arena *memory, const char **text);

/* Writing. These take over the values that they are given, and give NULL if memory runs out or one
 * of those is NULL. */

json_t *stk_json_appended(json_t *list, json_t *item);
json_t *stk_json_with(json_t *object, const char *key, json_t *value);
json_t *stk_json_text(const char *text); /* of any bytes, as a file's name may be */
/* For text that is not read back. A byte that is not UTF-8 becomes the text \xNN. */
json_t *stk_json_label(const char *text);

/* These take `json` over, which may be NULL for want of memory. `flags` are json_dumpf()'s. */
stk_status stk_write_json(FILE *out, json_t *json, size_t flags);
stk_status stk_dump_json(json_t *json, char **text);

#endif
