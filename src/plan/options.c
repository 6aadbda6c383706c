#include "plan/options.h"

#include "base/arith.h"
#include "base/env.h"
#include "base/error.h"
#include "base/sized.h"
#include "graph/json/json.h"
#include "os/cpu_share.h"
#include "os/entropy.h"

#include <inttypes.h>
#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stoker/pass.h>
#include <string.h>
#include <strings.h>

enum {
    DEFAULT_DEPTH = 2,
    DEFAULT_STREAMS = 8,
    DEFAULT_RETRY_SECONDS = 60,
    DEFAULT_READ_AHEAD_BYTES = 256 << 20,
    DEFAULT_STALL_SECONDS = 60,
    MAX_STALL_SECONDS = 1000000,
    MAX_RETRY_SECONDS = INT32_MAX, /* so that a deadline fits in 64 bits of nanoseconds */
    MAX_BATCH_SIZE = 1 << 24,
    MAX_THREADS = 4096,
    MAX_PASSES = 4096,
    MAX_DEPTH = 1 << 16
};

typedef struct {
    const char *variable;
    size_t offset;
    const char *const *words; /* NULL for a number of threads */
    const char *allowed;
} override;

static const override overrides[] = {
    {"STOKER_NUM_THREADS", offsetof(stk_options, num_threads), NULL, NULL},
    {"STOKER_CONCURRENCY", offsetof(stk_options, concurrency), stk_concurrency_words,
     "full, backend or none"},
    {"STOKER_QUEUE_POLICY", offsetof(stk_options, queue_policy), stk_queue_policy_words,
     "fully_buffered, backend_change or output_only"},
    {"STOKER_STREAM_POLICY", offsetof(stk_options, stream_policy), stk_stream_policy_words,
     "per_backend, single or per_operator"},
};

static stk_status read_override(const override *entry, const char *text, int64_t *value)
{
    if (!entry->words)
        return stk_env_int(entry->variable, 1, MAX_THREADS, value);
    for (*value = 0; entry->words[*value]; ++*value)
        if (!strcasecmp(entry->words[*value], text))
            return STK_OK;
    return stk_fail(STK_ERROR_ARGUMENT, "%s must be %s, not '%s'", entry->variable, entry->allowed,
                    text);
}

/* The one thing that the library prints. Whoever set the variable may not be who wrote the
 * program, and must hear of it even if that program drops warnings. */
static stk_status apply_overrides(stk_options *options)
{
    static atomic_bool announced[STK_COUNT(overrides)];

    for (size_t i = 0; i < STK_COUNT(overrides); i++) {
        const override *entry = &overrides[i];
        const char *text = stk_env_text(entry->variable);
        int64_t value = 0;
        if (!text)
            continue;
        STK_TRY(read_override(entry, text, &value));
        *(int *)((char *)options + entry->offset) = (int)value;
        if (!atomic_exchange(&announced[i], true))
            fprintf(stderr, "stoker: %s=%s overrides the program's setting\n", entry->variable,
                    text);
    }
    return STK_OK;
}

static stk_status check(const char *name, int64_t value, int64_t least, int64_t greatest)
{
    if (value >= least && value <= greatest)
        return STK_OK;
    return stk_fail(STK_ERROR_ARGUMENT,
                    "%s must be between %" PRId64 " and %" PRId64 ", not %" PRId64, name, least,
                    greatest, value);
}

stk_status stk_read_pass(const stk_stream_pass *given, stk_stream_pass *pass)
{
    if (!given)
        return stk_fail(STK_ERROR_ARGUMENT, "a stream pass must not be NULL");
    STK_TRY(STK_CHECK_SIZE(stk_stream_pass, given));
    stk_widen(pass, sizeof *pass, given);
    pass->size = sizeof *pass;
    if (!pass->name || !*pass->name || !pass->run)
        return stk_fail(STK_ERROR_ARGUMENT, "a stream pass needs a name and run");
    return STK_OK;
}

static stk_status check_stream_passes(const stk_options *options)
{
    stk_stream_pass pass;

    STK_TRY(check("stream_pass_count", options->stream_pass_count, 0, MAX_PASSES));
    for (int i = 0; i < options->stream_pass_count; i++) {
        const stk_stream_pass *given = options->stream_passes ? options->stream_passes[i] : NULL;
        STK_TRY(stk_error_prefix(stk_read_pass(given, &pass), "stream_passes[%d]: ", i));
    }
    return STK_OK;
}

/* Leaves a positive number, or -1 for no retries. In the variable, 0 stands for none. */
static stk_status resolve_retry_seconds(double *seconds)
{
    int64_t usual = DEFAULT_RETRY_SECONDS;

    if (isnan(*seconds))
        return stk_fail(STK_ERROR_ARGUMENT, "retry_seconds must be a number, not NaN");
    if (*seconds == 0) {
        STK_TRY(stk_env_int("STOKER_RETRY_SECONDS", 0, MAX_RETRY_SECONDS, &usual));
        *seconds = (double)usual;
    }
    *seconds = *seconds > 0 ? fmin(*seconds, MAX_RETRY_SECONDS) : -1;
    return STK_OK;
}

/* A positive number. In place of 0 comes the variable's, or else `usual`. */
static stk_status resolve_amount(const char *name, const char *variable, int64_t usual,
                                 int64_t greatest, int64_t *value)
{
    if (*value != 0)
        return check(name, *value, 1, greatest);
    *value = usual;
    return stk_env_int(variable, 1, greatest, value);
}

static stk_status read_defaults_from_environment(stk_options *options)
{
    STK_TRY(resolve_retry_seconds(&options->retry_seconds));
    STK_TRY(resolve_amount("read_ahead_bytes", "STOKER_READ_AHEAD_BYTES", DEFAULT_READ_AHEAD_BYTES,
                           INT64_MAX, &options->read_ahead_bytes));
    STK_TRY(resolve_amount("stall_seconds", "STOKER_STALL_SECONDS", DEFAULT_STALL_SECONDS,
                           MAX_STALL_SECONDS, &options->stall_seconds));
    STK_TRY(stk_resolve_limit(STK_LIMIT_PIXELS, &options->max_pixels));
    STK_TRY(stk_resolve_limit(STK_LIMIT_SAMPLE_BYTES, &options->max_sample_bytes));
    STK_TRY(stk_resolve_limit(STK_LIMIT_VIDEO_FRAMES, &options->max_video_frames));
    STK_TRY(stk_resolve_limit(STK_LIMIT_CLIP_FRAMES, &options->max_clip_frames));
    STK_TRY(stk_resolve_limit(STK_LIMIT_AUDIO_SAMPLES, &options->max_audio_samples));
    STK_TRY(stk_resolve_limit(STK_LIMIT_SAMPLE_RATE, &options->max_sample_rate));
    return stk_resolve_limit(STK_LIMIT_JPEG_SCANS, &options->max_jpeg_scans);
}

stk_status stk_resolve_options(const stk_options *given, stk_options *options)
{
    STK_TRY(STK_CHECK_SIZE(stk_options, given));
    stk_widen(options, sizeof *options, given);
    options->size = sizeof *options;
    if (options->num_threads == 0) {
        const stk_cpu_limits cpus = stk_read_cpu_limits();
        options->num_threads = stk_thread_share(&cpus);
    }
    if (options->cpu_queue_depth == 0)
        options->cpu_queue_depth = DEFAULT_DEPTH;
    if (options->gpu_queue_depth == 0)
        options->gpu_queue_depth = DEFAULT_DEPTH;
    if (options->max_streams == 0)
        options->max_streams = DEFAULT_STREAMS;
    if (options->seed < 0)
        options->seed = (int64_t)(stk_entropy() >> 1);
    STK_TRY(check("batch_size", options->batch_size, 1, MAX_BATCH_SIZE));
    STK_TRY(check("num_threads", options->num_threads, 1, MAX_THREADS));
    STK_TRY(check("the CPU queue depth", options->cpu_queue_depth, 1, MAX_DEPTH));
    STK_TRY(check("the GPU queue depth", options->gpu_queue_depth, 1, MAX_DEPTH));
    STK_TRY(check("concurrency", (int)options->concurrency, 0, STK_CONCURRENCY_NONE));
    STK_TRY(check("queue_policy", (int)options->queue_policy, 0, STK_QUEUE_OUTPUT_ONLY));
    STK_TRY(check("stream_policy", (int)options->stream_policy, 0, STK_STREAMS_PER_OPERATOR));
    STK_TRY(check("max_streams", options->max_streams, 1, STK_MAX_STREAMS));
    STK_TRY(check_stream_passes(options));
    if (options->max_memory < 0)
        return stk_fail(STK_ERROR_ARGUMENT, "max_memory must not be negative");
    STK_TRY(read_defaults_from_environment(options));
    return apply_overrides(options);
}

bool stk_should_optimize(void)
{
    const char *text = stk_env_text("STOKER_OPTIMIZE");
    return !text || strcmp(text, "0") != 0;
}

stk_limits stk_limits_of(const stk_options *options)
{
    return (stk_limits){{[STK_LIMIT_PIXELS] = options->max_pixels,
                         [STK_LIMIT_SAMPLE_BYTES] = options->max_sample_bytes,
                         [STK_LIMIT_JPEG_SCANS] = options->max_jpeg_scans,
                         [STK_LIMIT_VIDEO_FRAMES] = options->max_video_frames,
                         [STK_LIMIT_CLIP_FRAMES] = options->max_clip_frames,
                         [STK_LIMIT_AUDIO_SAMPLES] = options->max_audio_samples,
                         [STK_LIMIT_SAMPLE_RATE] = options->max_sample_rate}};
}

void stk_configure_thread(const stk_plan *plan, int worker)
{
    const stk_cpu_list *cpus = &plan->cpus;

    stk_swap_thread_limits(stk_limits_of(&plan->options));
    if (cpus->count == 0)
        return;
    if (worker >= 0)
        stk_pin_thread(&cpus->at[worker % cpus->count], 1);
    else
        stk_pin_thread(cpus->at, cpus->count);
}
