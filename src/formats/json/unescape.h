#ifndef STK_FORMATS_JSON_UNESCAPE_H
#define STK_FORMATS_JSON_UNESCAPE_H

#include <stoker/types.h>

/* Replaces the escapes between a JSON string's quotes, in place, and shortens `length` to match.
 * The closing quote must follow the text. Half of a surrogate pair is encoded like a character,
 * which is not valid UTF-8. */
stk_status stk_json_unescape(char *text, size_t *length);

#endif
