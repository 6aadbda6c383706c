/* Texts of bounded length, bytes of any length, and percent-encoding. */
#ifndef REMOTE_TEXT_H
#define REMOTE_TEXT_H

#include <stoker/storage.h>

enum { TEXT_SIZE = 16384 }; /* for a path of 4,096 bytes, each encoded, with a query */

/* Starts as zeros. What does not fit is left out and noted, so one check at the end will do. */
typedef struct {
    size_t length;
    bool overflows;
    char at[TEXT_SIZE];
} text;

void text_clear(text *to);
void text_add(text *to, const char *from, size_t length);
void text_printf(text *to, const char *format, ...) STK_PRINTF(2, 3);
/* Percent-encodes all but letters, digits, "-._~" and what `kept` has. */
void text_encode(text *to, const char *from, size_t length, const char *kept);

/* In place, and "+" too. False if an escape is malformed, or stands for a zero byte. */
bool decode_form(char *encoded);

bool starts_with(const char *whole, const char *start);
bool ends_with(const char *whole, const char *end);
bool copy_text(char *to, size_t size, const char *from); /* false if it had to be cut */

const char *either(const char *first, const char *second); /* the second if the first is NULL */
const char *variable(const char *name); /* of the environment; NULL if it is not set, or empty */

/* Never 0. `from` may be NULL. A hash can be the next one's seed. */
uint64_t hash_text(uint64_t seed, const char *from);

/* Starts as zeros, and ends with free(data). */
typedef struct {
    char *data;
    size_t length, capacity;
} buffer;

stk_status buffer_add(buffer *to, const void *data, size_t bytes); /* A zero byte follows them. */

stk_status fail_for_memory(void);

#endif
