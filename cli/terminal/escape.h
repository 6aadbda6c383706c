/* File names are any bytes, and must stay text wherever they are shown. A byte that is not UTF-8
 * becomes \xNN everywhere, and an address loses its secrets. */
#ifndef CLI_TERMINAL_ESCAPE_H
#define CLI_TERMINAL_ESCAPE_H

#include <jansson.h>
#include <stdio.h>

/* For terminals: control characters and marks that turn text around become \xNN or \uNNNN too. */
void cli_put_name(FILE *stream, const char *name);
/* The same for an error or a warning, whose node keeps a line of its own. */
void cli_put_message(FILE *stream, const char *message);
/* The same, but all line breaks stay. */
void cli_put_lines(FILE *stream, const char *text);
/* The same for a drawing, whose strings need each backslash doubled. */
void cli_put_dot(FILE *stream, const char *dot);

/* A JSON string, or null for NULL. */
json_t *cli_json_text(const char *text);

#endif
