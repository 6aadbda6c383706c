/* Waiting for the engine in a way that Ctrl-C can end. A second Ctrl-C ends the program at once. */
#ifndef CLI_TERMINAL_WAITING_H
#define CLI_TERMINAL_WAITING_H

#include <stoker/loader.h>

enum { CLI_POLL_MS = 50 }; /* how long to wait between looks at cli_interrupted() */

void cli_catch_signals(void);

/* If so, fail with any status: main.c then ends by the signal, and prints nothing. */
bool cli_interrupted(void);

/* Options whose warnings, progress and interruption go through the program. */
stk_options cli_engine_options(void);

/* stk_pipeline_fetch() and stk_loader_next(). */
stk_status cli_fetch(stk_pipeline *pipeline, stk_batch **outputs);
stk_status cli_next_step(stk_loader *loader, stk_batch **outputs, stk_step *step);

#endif
