/* The one place that reads the environment. A variable that is empty counts as not set. */
#ifndef STK_BASE_ENV_H
#define STK_BASE_ENV_H

#include <stoker/types.h>

const char *stk_env_text(const char *name); /* NULL if it is not set */

/* For what names code to run. It is NULL too in a program that runs with another user's rights. */
const char *stk_env_secure_text(const char *name);

/* Leaves `*value` as it is if the variable is not set. The error names the variable. */
stk_status stk_env_int(const char *name, int64_t least, int64_t greatest, int64_t *value);

#endif
