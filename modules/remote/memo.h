/* What the process remembers for a while. Any thread may use a memo, also after fork(). An entry
 * can be lost at any time, to another key or for lack of memory. */
#ifndef REMOTE_MEMO_H
#define REMOTE_MEMO_H

#include "text.h"

enum { MEMO_SLOTS = 1024 };

typedef struct {
    uint64_t key; /* from hash_text() */
    double expiry;
    size_t bytes;
    void *value;
} memo_entry;

/* Starts as zeros. */
typedef struct {
    memo_entry slots[MEMO_SLOTS];
} memo;

void memo_put(memo *table, uint64_t key, const void *value, size_t bytes, double seconds);
/* `value` has room for whatever was put. */
bool memo_get(memo *table, uint64_t key, void *value);
void memo_forget(memo *table, uint64_t key);

/* For a memo that is a set of keys. */
void memo_add(memo *table, uint64_t key);
bool memo_has(memo *table, uint64_t key);

double monotonic_seconds(void);

#endif
