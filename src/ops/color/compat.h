/* The argument that asks one of DALI's colour operators for Pillow's arithmetic. */
#ifndef STK_OPS_COLOR_COMPAT_H
#define STK_OPS_COLOR_COMPAT_H

#include <stoker/op.h>

typedef enum stk_color_compat { STK_COLOR_AS_DALI, STK_COLOR_AS_PILLOW } stk_color_compat;

#define STK_COLOR_COMPAT_PARAM(args, doc_)                                                         \
    STK_PARAM(CHOICE, args, compat, .text = "dali", .choices = STK_WORDS("dali", "pillow"),        \
              .doc = (doc_))

#endif
