/* Reading a shard's index file: lines of words. */
#ifndef STK_FORMATS_SHARDS_INDEX_TEXT_H
#define STK_FORMATS_SHARDS_INDEX_TEXT_H

#include "formats/shards/scan.h"

typedef struct stk_index_text {
    char *rest;   /* the lines to come */
    char *at;     /* in this line, at a word or its end */
    int64_t line; /* from 1 */
} stk_index_text;

bool stk_index_next_line(stk_index_text *text); /* passes over blank ones */
/* The length of the word that it was at. */
size_t stk_index_skip_word(stk_index_text *text);
/* False, and no move, unless the next word is a number from 0 to 10^18. */
bool stk_index_take_number(stk_index_text *text, int64_t *number);

/* Puts the index file's name and line before the current message, and advice after it. */
stk_status stk_error_in_index(stk_status status, const stk_members *members, int64_t line);

#endif
