#include "base/spelling.h"

#include "base/arith.h"
#include "base/error.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST = 63 };

/* Levenshtein's, blind to case. */
static int edit_distance(const char *a, const char *b)
{
    const int columns = (int)strnlen(b, LONGEST);
    int row[LONGEST + 1];

    for (int j = 0; j <= columns; j++)
        row[j] = j;
    for (int i = 0; i < LONGEST && a[i]; i++) {
        int diagonal = row[0]++;
        for (int j = 1; j <= columns; j++) {
            const bool differ = tolower((unsigned char)a[i]) != tolower((unsigned char)b[j - 1]);
            const int replaced = diagonal + differ, skipped = STK_MIN(row[j], row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = STK_MIN(replaced, skipped);
        }
    }
    return row[columns];
}

void stk_guess_consider(stk_suggestion *guess, const char *name)
{
    const int distance = edit_distance(guess->typed, name);
    const int length = (int)strnlen(guess->typed, LONGEST);
    const bool close = distance <= (length + 2) / 3 || (length > 3 && strstr(name, guess->typed));

    if (close && (!guess->best || distance < guess->distance)) {
        guess->best = name;
        guess->distance = distance;
    }
}

stk_status stk_guess_suggest(const stk_suggestion *guess, stk_status status)
{
    return guess->best ? stk_error_suffix(status, "; did you mean '%s'?", guess->best) : status;
}
