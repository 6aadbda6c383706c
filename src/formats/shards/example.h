/* TensorFlow's Example, a Protocol Buffers message that maps names to lists of values. */
#ifndef STK_FORMATS_SHARDS_EXAMPLE_H
#define STK_FORMATS_SHARDS_EXAMPLE_H

#include "formats/shards/varint.h"

typedef struct stk_feature {
    stk_type type; /* STK_UINT8 for strings, STK_FLOAT32, STK_INT64, or STK_NO_TYPE if absent */
    int64_t count; /* of values */
    stk_span list; /* the message that holds them */
} stk_feature;

/* Finds a feature for each name. They point into `example`. */
stk_status stk_example_find(stk_span example, stk_strings names, stk_feature *features);

/* Copies all of a feature's floats or integers. */
void stk_feature_copy(const stk_feature *feature, void *to);
/* Takes the next string from what is left of a feature's `list`, which must have one more. */
stk_span stk_take_feature_string(stk_span *list);

/* Writes the quoted names of a valid example's features, as far as there is room. */
void stk_example_list_names(stk_span example, char *text, size_t size);

#endif
