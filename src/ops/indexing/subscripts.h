/* A list of subscripts, as text and parsed. The text is Python's, with "$1", "$2" and so on for
 * the inputs that hold numbers: "0, $1:-1:2, ..., newaxis(C)". */
#ifndef STK_OPS_INDEXING_SUBSCRIPTS_H
#define STK_OPS_INDEXING_SUBSCRIPTS_H

#include <stoker/types.h>

/* Each axis may be dropped and another added, and an ellipsis may stand for none. */
enum { STK_MAX_SUBSCRIPTS = 2 * STK_MAX_RANK + 1 };

typedef struct stk_subscript_number {
    bool given;
    int input; /* 0 for a constant */
    int64_t value;
} stk_subscript_number;

typedef struct stk_subscript {
    enum {
        STK_SUBSCRIPT_INDEX,
        STK_SUBSCRIPT_RANGE,
        STK_SUBSCRIPT_NEW_AXIS,
        STK_SUBSCRIPT_ELLIPSIS
    } kind;
    stk_subscript_number start, stop, step; /* an index is `start` */
    char letter;                            /* of a new axis, or 0 */
} stk_subscript;

typedef struct stk_subscripts {
    int count;
    int consumed;                             /* how many are indices or ranges */
    int growth;                               /* new axes less indices */
    stk_subscript at[STK_MAX_SUBSCRIPTS + 1]; /* has one ellipsis, at the end if nowhere else */
} stk_subscripts;

stk_status stk_parse_subscripts(const char *text, int input_count, stk_subscripts *subscripts);

#endif
