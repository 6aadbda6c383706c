#include "base/limit.h"

#include "base/env.h"
#include "base/error.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *variable;
    const char *unit;
    int64_t usual, ceiling;
} limits[STK_LIMIT_COUNT] = {
    [STK_LIMIT_PIXELS] = {"STOKER_MAX_PIXELS", "pixels in an image", INT64_C(1) << 29, INT64_MAX},
    [STK_LIMIT_SAMPLE_BYTES] = {"STOKER_MAX_SAMPLE_BYTES", "bytes in a sample", INT64_C(1) << 33,
                                INT64_MAX},
    /* Each scan costs a pass over the image however few bytes it has. Encoders write about ten. */
    [STK_LIMIT_JPEG_SCANS] = {"STOKER_MAX_JPEG_SCANS", "scans in a JPEG file", 500, INT64_MAX},
    /* Parsers recurse: jansson gives up at 2,048 levels, and Python's near 1,000. */
    [STK_LIMIT_JSON_DEPTH] = {"STOKER_MAX_JSON_DEPTH", "levels of nesting in JSON", 64, 512},
    [STK_LIMIT_NODES] = {"STOKER_MAX_NODES", "nodes in a pipeline", 100000, 1 << 28},
    [STK_LIMIT_RANK] = {"STOKER_MAX_RANK", "dimensions in a sample", STK_MAX_RANK, STK_MAX_RANK},
};

static int64_t values[STK_LIMIT_COUNT];
static char bad_variable[256]; /* the message, if there is one */

/* A bad value leaves all limits at 0, so that it shows at the first node and not an hour later. */
static void read_environment(void)
{
    for (int i = 0; i < STK_LIMIT_COUNT; i++) {
        values[i] = limits[i].usual;
        if (stk_env_int(limits[i].variable, 1, limits[i].ceiling, &values[i]) != STK_OK) {
            snprintf(bad_variable, sizeof bad_variable, "%s", stk_last_error());
            memset(values, 0, sizeof values);
            return;
        }
    }
}

stk_status stk_check_limit(stk_limit limit, int64_t amount)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_environment);

    if (amount <= values[limit])
        return STK_OK;
    if (*bad_variable)
        return stk_fail(STK_ERROR_ARGUMENT, "%s", bad_variable);
    stk_fail(STK_ERROR_LIMIT, "%" PRId64 " %s is above the limit of %" PRId64, amount,
             limits[limit].unit, values[limit]);
    if (amount > limits[limit].ceiling)
        return stk_error_suffix(STK_ERROR_LIMIT, "; %s cannot be raised above %" PRId64,
                                limits[limit].variable, limits[limit].ceiling);
    return stk_error_suffix(STK_ERROR_LIMIT, "; set %s to raise it", limits[limit].variable);
}
