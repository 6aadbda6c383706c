#ifndef STK_GRAPH_OPTION_TEXTS_H
#define STK_GRAPH_OPTION_TEXTS_H

#include <stoker/stoker.h>

/* Copies of the texts in a stk_options, for whatever keeps it longer than its giver does. */
typedef struct stk_option_texts {
    char *jpeg_index, *jpeg_index_group, *cache;
} stk_option_texts;

/* Points `options` at copies, which are to be freed even if it fails. */
stk_status stk_copy_option_texts(stk_options *options, stk_option_texts *copies);
void stk_free_option_texts(const stk_option_texts *copies);

#endif
