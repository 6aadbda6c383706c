#include "terminal/suggest.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

/* The fewest slips of the hand that make `typed` of `name`, or more than `most`. */
static int slips(const char *typed, const char *name, int most)
{
    /* How far each kind moves on in the two: wrong letter, extra, missing, and a swapped pair. */
    static const int moves[][2] = {{1, 1}, {1, 0}, {0, 1}, {2, 2}};
    int fewest = most + 1;

    for (; *typed && !strncasecmp(typed, name, 1); typed++)
        name++;
    if (!*typed || !*name)
        return (int)(strlen(typed) + strlen(name));
    const int kinds = typed[0] == name[1] && typed[1] == name[0] ? 4 : 3;
    for (int i = 0; i < kinds && most > 0; i++) {
        const int count = 1 + slips(typed + moves[i][0], name + moves[i][1], most - 1);
        fewest = count < fewest ? count : fewest;
    }
    return fewest;
}

void cli_consider(cli_guess *guess, const char *name)
{
    const size_t length = strlen(guess->typed);
    const int most = length > 5 ? 2 : 1, distance = slips(guess->typed, name, most);

    if (distance > most && (length < 3 || !strstr(name, guess->typed)))
        return;
    if (!*guess->hint || distance < guess->distance) {
        snprintf(guess->hint, sizeof guess->hint, "; did you mean '%s'?", name);
        guess->distance = distance;
    }
}

const char *cli_suggestion(const cli_guess *guess, const char *otherwise)
{
    return *guess->hint ? guess->hint : otherwise;
}
