/* Errors: a status travels up the stack, and the parts of the error wait with the thread. The
 * message is made of them when someone asks for it. */
#ifndef STK_BASE_ERROR_H
#define STK_BASE_ERROR_H

#include <stoker/op.h>
#include <stoker/stoker.h>

enum { STK_MESSAGE_SIZE = 8192 };

/* These add to the thread's error, and hand `status` back. They do nothing if it is STK_OK. */
stk_status stk_error_prefix(stk_status status, const char *format, ...) STK_PRINTF(2, 3);
stk_status stk_error_suffix(stk_status status, const char *format, ...) STK_PRINTF(2, 3);
stk_status stk_error_set_node(stk_status status, const char *op, const char *node,
                              const char *origin);
stk_status stk_error_set_sample(stk_status status, int sample, int64_t index, const char *source);
/* For a failure that later turns out to have had another reason. */
stk_status stk_error_clear_flags(stk_status status, unsigned flags);

/* From true until false, the error stays as it is: for cleaning up after a failure. It nests. */
void stk_keep_error(bool keep);

/* Whether the thread's error is a lack of memory or descriptors, which is no fault of the data. */
bool stk_is_shortage(stk_status status);
/* Whether it says that there is nothing to be had at a path, and not that looking failed. */
bool stk_is_out_of_reach(void);

/* Moves the thread's error, payload and all, to where other threads can read it. Never NULL: it is
 * one of STK_ERROR_MEMORY if there is no room for it. */
const stk_error *stk_error_save(stk_status status);
stk_status stk_error_raise(const stk_error *saved); /* makes a copy of it the thread's error */
void stk_error_free(const stk_error *saved);        /* accepts NULL */

void stk_error_format(const stk_error *error, char message[STK_MESSAGE_SIZE]);

/* Passes a warning to the pipeline's callback, if it has one. The status is not read. */
void stk_send_warning(const stk_options *options, const stk_error *warning);
/* The same, for one that is about no node or sample. */
void stk_warn_pipeline(const stk_options *options, const char *format, ...) STK_PRINTF(2, 3);

#endif
