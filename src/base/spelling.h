/* "Did you mean": finds the known name that is closest to an unknown one. */
#ifndef STK_BASE_SPELLING_H
#define STK_BASE_SPELLING_H

#include <stoker/types.h>

typedef struct stk_suggestion {
    const char *typed;
    const char *best; /* NULL until a name comes close enough */
} stk_suggestion;

void stk_guess_consider(stk_suggestion *guess, const char *name);

/* Adds the suggestion, if there is one, to the current message. Hands `status` back. */
stk_status stk_guess_suggest(const stk_suggestion *guess, stk_status status);

#endif
