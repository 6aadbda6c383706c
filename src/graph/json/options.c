/* The options that are saved with a graph. */
#include "base/arith.h"
#include "base/error.h"
#include "base/spelling.h"
#include "graph/json/json.h"

#include <float.h>
#include <math.h>
#include <string.h>

typedef struct {
    const char *name;
    size_t offset;
    enum { FLAG, INT, INT64, REAL, TEXT, WORD } kind;
    bool is_optional; /* is left out at its default, so that earlier versions can read the file */
    const char *const *words;
} option;

#define FIELD(field) .name = #field, .offset = offsetof(stk_options, field)

static const option saved[] = {
    {FIELD(batch_size), .kind = INT},
    {FIELD(num_threads), .kind = INT},
    {FIELD(seed), .kind = INT64},
    {FIELD(cpu_queue_depth), .kind = INT},
    {FIELD(gpu_queue_depth), .kind = INT},
    {FIELD(concurrency), .kind = WORD, .words = stk_concurrency_words},
    {FIELD(queue_policy), .kind = WORD, .words = stk_queue_policy_words},
    {FIELD(set_affinity), .kind = FLAG},
    {FIELD(device_id), .kind = INT},
    {FIELD(stream_policy), .kind = WORD, .words = stk_stream_policy_words},
    {FIELD(max_streams), .kind = INT},
    {FIELD(max_memory), .kind = INT64, .is_optional = true},
    {FIELD(retry_seconds), .kind = REAL, .is_optional = true},
    {FIELD(read_ahead_bytes), .kind = INT64, .is_optional = true},
    {FIELD(stall_seconds), .kind = INT64, .is_optional = true},
    {FIELD(max_pixels), .kind = INT64, .is_optional = true},
    {FIELD(max_sample_bytes), .kind = INT64, .is_optional = true},
    {FIELD(max_jpeg_scans), .kind = INT64, .is_optional = true},
    {FIELD(jpeg_index), .kind = TEXT, .is_optional = true},
    {FIELD(jpeg_index_group), .kind = TEXT, .is_optional = true},
    {FIELD(jpeg_index_bytes), .kind = INT64, .is_optional = true},
    {FIELD(cache), .kind = TEXT, .is_optional = true},
    {FIELD(cache_bytes), .kind = INT64, .is_optional = true},
    {FIELD(keep_damaged_shards), .kind = FLAG, .is_optional = true},
    {FIELD(max_video_frames), .kind = INT64, .is_optional = true},
    {FIELD(max_clip_frames), .kind = INT64, .is_optional = true},
    {FIELD(max_audio_samples), .kind = INT64, .is_optional = true},
    {FIELD(max_sample_rate), .kind = INT64, .is_optional = true},
};

static bool is_left_out(const option *entry, const void *place)
{
    if (!entry->is_optional)
        return false;
    switch (entry->kind) {
    case FLAG:
        return !*(const bool *)place;
    case REAL:
        return *(const double *)place == 0;
    case TEXT:
        return !*(const char *const *)place;
    default:
        return *(const int64_t *)place == 0;
    }
}

static json_t *value_of(const option *entry, const void *place)
{
    switch (entry->kind) {
    case FLAG:
        return json_boolean(*(const bool *)place);
    case INT:
        return json_integer(*(const int *)place);
    case REAL: /* JSON has no infinity */
        return json_real(STK_CLAMP(*(const double *)place, -DBL_MAX, DBL_MAX));
    case TEXT:
        return stk_json_text(*(const char *const *)place);
    case WORD:
        return json_string(entry->words[*(const int *)place]);
    default:
        return json_integer(*(const int64_t *)place);
    }
}

stk_status stk_options_to_json(const stk_options *options, json_t **json)
{
    if ((unsigned)options->concurrency > STK_CONCURRENCY_NONE ||
        (unsigned)options->queue_policy > STK_QUEUE_OUTPUT_ONLY ||
        (unsigned)options->stream_policy > STK_STREAMS_PER_OPERATOR)
        return stk_fail(STK_ERROR_ARGUMENT, "a policy is out of range");
    if (isnan(options->retry_seconds))
        return stk_fail(STK_ERROR_ARGUMENT, "retry_seconds must be a number, not NaN");
    *json = json_object();
    for (const option *entry = saved; entry < saved + STK_COUNT(saved); entry++) {
        const void *place = (const char *)options + entry->offset;
        if (!is_left_out(entry, place))
            *json = stk_json_with(*json, entry->name, value_of(entry, place));
    }
    return *json ? STK_OK : stk_fail(STK_ERROR_MEMORY, "out of memory");
}

static stk_status read_value(const option *entry, json_t *json, stk_arena *memory, void *place)
{
    const char *word = NULL;
    int flag = false;

    switch (entry->kind) {
    case FLAG:
        STK_TRY(stk_unpack(json, "b", &flag));
        *(bool *)place = flag;
        return STK_OK;
    case INT:
        return stk_read_int(json, place);
    case REAL:
        return stk_unpack(json, "F", place);
    case TEXT:
        return stk_read_json_text(json, memory, place);
    case WORD:
        STK_TRY(stk_unpack(json, "s", &word));
        return stk_read_word(entry->words, word, place);
    default:
        return stk_read_int64(json, place);
    }
}

static stk_status read_option(const char *name, json_t *json, stk_arena *memory,
                              stk_options *options)
{
    stk_suggestion guess = {.typed = name};

    for (const option *entry = saved; entry < saved + STK_COUNT(saved); entry++)
        if (!strcmp(entry->name, name))
            return stk_error_prefix(
                read_value(entry, json, memory, (char *)options + entry->offset), "'%s': ", name);
    for (size_t i = 0; i < STK_COUNT(saved); i++)
        stk_guess_consider(&guess, saved[i].name);
    return stk_guess_suggest(&guess, stk_fail(STK_ERROR_DATA, "there is no option '%s'", name));
}

stk_status stk_read_options(json_t *json, stk_arena *memory, stk_options *options)
{
    const char *name = NULL;
    json_t *value = NULL;

    if (!json_is_object(json))
        return stk_fail(STK_ERROR_DATA, "expected an object");
    json_object_foreach (json, name, value) {
        if (!json_is_null(value))
            STK_TRY(read_option(name, value, memory, options));
    }
    return STK_OK;
}
