#include "base/spelling.h"

#include "base/arith.h"
#include "base/error.h"

#include <ctype.h>
#include <stoker/stoker.h>
#include <string.h>

enum { LONGEST = 63, SHORTEST_PART = 3 };

#define LEAST_SIMILARITY 0.6

static bool is_same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* How many letters must be added, dropped, replaced or swapped with the next, whatever the case. */
static int edit_distance(const char *a, int rows, const char *b, int columns)
{
    uint8_t d[LONGEST + 1][LONGEST + 1]; /* between the first i of `a` and the first j of `b` */

    for (int j = 0; j <= columns; j++)
        d[0][j] = (uint8_t)j;
    for (int i = 1; i <= rows; i++) {
        d[i][0] = (uint8_t)i;
        for (int j = 1; j <= columns; j++) {
            const int replaced = d[i - 1][j - 1] + !is_same_letter(a[i - 1], b[j - 1]);
            const int skipped = STK_MIN(d[i - 1][j], d[i][j - 1]) + 1;
            const bool is_swap = i > 1 && j > 1 && is_same_letter(a[i - 1], b[j - 2]) &&
                                 is_same_letter(a[i - 2], b[j - 1]);
            const int changed = is_swap ? STK_MIN(replaced, d[i - 2][j - 2] + 1) : replaced;
            d[i][j] = (uint8_t)STK_MIN(changed, skipped);
        }
    }
    return d[rows][columns];
}

/* The share of both names' letters that need no edit, or 0 if `name` is not worth suggesting. */
static double similarity(const char *typed, const char *name)
{
    const int typed_length = (int)strnlen(typed, LONGEST), length = (int)strnlen(name, LONGEST);
    const int distance = edit_distance(typed, typed_length, name, length);
    const int unedited = STK_MAX(typed_length, length) - distance;
    const double share = 2.0 * unedited / STK_MAX(typed_length + length, 1);

    if (typed_length >= SHORTEST_PART && strstr(name, typed))
        return (1 + share) / 2; /* What was left out counts half as much as what is wrong. */
    return share >= LEAST_SIMILARITY || distance <= (typed_length + 2) / 3 ? share : 0;
}

const char *stk_closer_name(const char *typed, const char *best, const char *name)
{
    return similarity(typed, name) > (best ? similarity(typed, best) : 0) ? name : best;
}

void stk_guess_consider(stk_suggestion *guess, const char *name)
{
    guess->best = stk_closer_name(guess->typed, guess->best, name);
}

stk_status stk_guess_suggest(const stk_suggestion *guess, stk_status status)
{
    return guess->best ? stk_error_suffix(status, "; did you mean '%s'?", guess->best) : status;
}
