/* "Did you mean", for commands, options and recipes. */
#ifndef CLI_TERMINAL_SUGGEST_H
#define CLI_TERMINAL_SUGGEST_H

typedef struct cli_guess {
    const char *typed;
    int distance;
    char hint[96]; /* empty until a name comes close enough */
} cli_guess;

void cli_consider(cli_guess *guess, const char *name);

/* The end of a message: "; did you mean 'run'?", or else `otherwise`. */
const char *cli_suggestion(const cli_guess *guess, const char *otherwise);

#endif
