#include "base/limit.h"

#include "base/env.h"
#include "base/error.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>

/* Those with no option apply while a graph is defined or loaded, before there are options. */
static const struct {
    const char *option, *variable, *unit;
    int64_t usual, ceiling;
} rules[STK_LIMIT_COUNT] = {
    [STK_LIMIT_PIXELS] = {"max_pixels", "STOKER_MAX_PIXELS", "pixels in an image", INT64_C(1) << 29,
                          INT64_MAX},
    [STK_LIMIT_SAMPLE_BYTES] = {"max_sample_bytes", "STOKER_MAX_SAMPLE_BYTES", "bytes in a sample",
                                INT64_C(1) << 33, INT64_MAX},
    /* Each scan costs a pass over the image however few bytes it has. Encoders write about ten. */
    [STK_LIMIT_JPEG_SCANS] = {"max_jpeg_scans", "STOKER_MAX_JPEG_SCANS", "scans in a JPEG file",
                              500, INT64_MAX},
    /* Indexing takes about 70 bytes for each. This is three days at 30 a second. */
    [STK_LIMIT_VIDEO_FRAMES] = {"max_video_frames", "STOKER_MAX_VIDEO_FRAMES", "frames in a video",
                                1 << 23, INT32_MAX / 2},
    [STK_LIMIT_CLIP_FRAMES] = {"max_clip_frames", "STOKER_MAX_CLIP_FRAMES", "frames in a clip",
                               1 << 16, INT32_MAX / 2},
    /* Three hours of stereo at 48 kHz. */
    [STK_LIMIT_AUDIO_SAMPLES] = {"max_audio_samples", "STOKER_MAX_AUDIO_SAMPLES",
                                 "samples in an audio file", INT64_C(1) << 30, INT64_C(1) << 48},
    [STK_LIMIT_SAMPLE_RATE] = {"max_sample_rate", "STOKER_MAX_SAMPLE_RATE", "samples a second",
                               768000, INT32_MAX},
    /* Parsers recurse: jansson gives up at 2,048 levels, and Python's near 1,000. */
    [STK_LIMIT_JSON_DEPTH] = {NULL, "STOKER_MAX_JSON_DEPTH", "levels of nesting in JSON", 64, 512},
    [STK_LIMIT_NODES] = {NULL, "STOKER_MAX_NODES", "nodes in a pipeline", 100000, 1 << 28},
    [STK_LIMIT_RANK] = {NULL, "STOKER_MAX_RANK", "dimensions in a sample", STK_MAX_RANK,
                        STK_MAX_RANK},
};

static stk_limits process_limits;
static char bad_variable[256]; /* the message, if there is one */

static _Thread_local stk_limits thread_limits;

static void read_environment(void)
{
    for (int i = 0; i < STK_LIMIT_COUNT; i++) {
        process_limits.of[i] = rules[i].usual;
        if (stk_env_int(rules[i].variable, 1, rules[i].ceiling, &process_limits.of[i]) != STK_OK)
            snprintf(bad_variable, sizeof bad_variable, "%s", stk_last_error());
    }
}

/* One bad variable fails all limits, so that it shows at the first node and not an hour later. */
static stk_status get_process_limit(stk_limit limit, int64_t *value)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, read_environment);
    *value = process_limits.of[limit];
    return *bad_variable ? stk_fail(STK_ERROR_ARGUMENT, "%s", bad_variable) : STK_OK;
}

stk_limits stk_thread_limits(void)
{
    return thread_limits;
}

stk_limits stk_swap_thread_limits(stk_limits limits)
{
    const stk_limits before = thread_limits;

    thread_limits = limits;
    return before;
}

stk_status stk_resolve_limit(stk_limit limit, int64_t *option)
{
    if (*option < 0)
        return stk_fail(STK_ERROR_ARGUMENT, "%s must not be negative", rules[limit].option);
    return *option ? STK_OK : get_process_limit(limit, option);
}

static stk_status refuse(stk_limit limit, int64_t amount, int64_t most)
{
    const char *variable = rules[limit].variable;
    const stk_status status =
        stk_fail(STK_ERROR_LIMIT, "%" PRId64 " %s is above the limit of %" PRId64, amount,
                 rules[limit].unit, most);

    if (amount > rules[limit].ceiling)
        return stk_error_suffix(status, "; %s cannot be raised above %" PRId64, variable,
                                rules[limit].ceiling);
    if (thread_limits.of[limit])
        return stk_error_suffix(status, "; set %s to raise it, or %s to raise its default",
                                rules[limit].option, variable);
    return stk_error_suffix(status, "; set %s to raise it", variable);
}

stk_status stk_check_limit(stk_limit limit, int64_t amount)
{
    int64_t most = thread_limits.of[limit];

    if (most == 0)
        STK_TRY(get_process_limit(limit, &most));
    return amount <= most ? STK_OK : refuse(limit, amount, most);
}
