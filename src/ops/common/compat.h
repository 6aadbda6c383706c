/* The argument that asks one of DALI's operators for another library's arithmetic. */
#ifndef STK_OPS_COMMON_COMPAT_H
#define STK_OPS_COMMON_COMPAT_H

#include <stoker/op.h>

typedef enum stk_compat { STK_AS_DALI, STK_AS_PILLOW, STK_AS_PILLOW_12, STK_AS_TORCH } stk_compat;

#define STK_COMPAT_PARAM(args, doc_)                                                               \
    STK_PARAM(CHOICE, args, compat, .text = "dali", .choices = STK_WORDS("dali", "pillow"),        \
              .doc = (doc_))

/* Only in resizing are there more to choose from. */
#define STK_RESIZE_COMPAT_PARAM(args, doc_)                                                        \
    STK_PARAM(CHOICE, args, compat, .text = "dali",                                                \
              .choices = STK_WORDS("dali", "pillow", "pillow12", "torch"), .doc = (doc_))

#endif
