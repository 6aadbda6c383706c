/* A sample's JSON as the list of its tokens, in which values can be looked up. Unlike a tree of
 * jansson's, it has NaN and numbers of any size, so a value that nobody asks for fails nothing. */
#ifndef STK_FORMATS_JSON_TAPE_H
#define STK_FORMATS_JSON_TAPE_H

#include "formats/json/stream.h"

/* Zeros are an empty one. A value is given by its first token. */
typedef struct stk_json_tape {
    char *source; /* the document in UTF-8, which the tokens' offsets are in */
    char *words;  /* the tokens' texts */
    stk_token *tokens;
    size_t count, capacity;
} stk_json_tape;

/* The tape must be freed after a failure too. */
stk_status stk_json_tape_parse(stk_json_tape *tape, const void *data, size_t bytes);
void stk_json_tape_free(const stk_json_tape *tape);

/* The value's last token, which is its first unless it is an object or an array. */
const stk_token *stk_json_last_token(const stk_token *value);

/* A path is keys and indices, as in `boxes.0.label` or `boxes[-1].label`. A backslash makes the
 * character after it part of a key. */
stk_status stk_check_json_path(const char *path);
/* Follows a checked path from a value. It fails only if there is nothing at its end. */
stk_status stk_json_find(const stk_token *root, const char *path, const stk_token **found);

/* Gives `array` the ndim and shape of a value that is no list, or lists that are rectangular. */
stk_status stk_json_measure(const stk_token *value, stk_tensor *array);
/* Fills the dense `array`, which was measured so and has a type and memory. */
stk_status stk_json_read_array(const stk_token *value, const stk_tensor *array);

#endif
