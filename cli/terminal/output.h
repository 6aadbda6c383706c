/* Reports go to standard output; warnings, errors and progress to standard error. */
#ifndef CLI_TERMINAL_OUTPUT_H
#define CLI_TERMINAL_OUTPUT_H

#include "terminal/escape.h"

#include <stoker/types.h>

/* Takes `report` over. NULL, as from a failed json_pack(), means that memory ran out. */
stk_status cli_print_json(json_t *report);
/* Prints `text` from column `indent` on, in lines that fit a terminal. The cursor is at `column`.
 */
void cli_print_wrapped(const char *text, int column, int indent);

/* Any thread may call these four. Text is escaped. */
void cli_warn(const char *message);
void cli_error(const char *message);
/* Draws a bar, on a terminal only and a few times a second at most. `done` is from 0 to 1. */
void cli_progress(const char *task, double done);
void cli_end_progress(void); /* before anything is printed to standard output */

double cli_seconds(void); /* on a steady clock */

/* These set the message, as stk_fail() does. */
stk_status cli_fail_file(const char *verb, const char *path); /* "cannot write 'x': ", and errno */
stk_status cli_out_of_memory(void);

/* The end of a message: "; did you mean 'run'?", or `otherwise` if `meant` is NULL. */
typedef struct cli_hint {
    char text[96];
} cli_hint;
cli_hint cli_suggest(const char *meant, const char *otherwise);

stk_status cli_write_file(const char *path, const void *data, size_t bytes);

#endif
