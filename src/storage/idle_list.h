/* Handles that wait to be used again, of which only so many are kept. Its owner has the lock. */
#ifndef STK_STORAGE_IDLE_LIST_H
#define STK_STORAGE_IDLE_LIST_H

#include <string.h>

enum { STK_MAX_IDLE = 256 };

typedef struct stk_idle_list {
    int capacity, count;
    void *at[STK_MAX_IDLE]; /* the one used longest ago is first */
} stk_idle_list;

static inline void *stk_idle_take(stk_idle_list *list, int place)
{
    void *handle = list->at[place];

    list->count--;
    memmove(list->at + place, list->at + place + 1, (size_t)(list->count - place) * sizeof handle);
    return handle;
}

/* Gives the one that had to make room, for the caller to close; or NULL. */
static inline void *stk_idle_put(stk_idle_list *list, void *handle)
{
    void *evicted = list->count == list->capacity ? stk_idle_take(list, 0) : NULL;

    list->at[list->count++] = handle;
    return evicted;
}

#endif
