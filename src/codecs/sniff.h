/* Tells the user what a file holds, when it is not what it should be. */
#ifndef STK_CODECS_SNIFF_H
#define STK_CODECS_SNIFF_H

#include <stoker/types.h>

typedef struct stk_sniffed {
    char text[128]; /* such as "an empty file" or "an HTML page" */
    bool is_image, is_unknown;
} stk_sniffed;

stk_sniffed stk_sniff(const uint8_t *bytes, size_t size);

#endif
