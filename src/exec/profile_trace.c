/* A trace is large, so its events are made and written one at a time. */
#include "base/compose.h"
#include "exec/profile.h"
#include "formats/json/document.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { TRACE_VERSION = 1 };
enum { CONSUMER_TRACK = 1, FIRST_WORKER_TRACK, MOST_NAMES = 6 };
enum { MAX_INTERVALS = STK_MAX_STREAMS * (1 + STK_MAX_EXTRA_STREAMS) };

typedef struct {
    FILE *out;
    const stk_profile *profile;
    const stk_plan *plan;
    int process, first_stream_track, track_count;
    int64_t *ends;         /* of each track's last span */
    stk_timed_span *spans; /* by their start */
    int64_t span_count;
    json_t *unit_names;
} timeline;

typedef struct {
    const stk_plan *plan;
    const stk_list *nodes;
} node_list;

static stk_status write_node_names(FILE *out, const void *context)
{
    const node_list *list = context;
    const stk_list *nodes = list->nodes;

    if (nodes->count == 0)
        fputs("outputs", out);
    for (int i = 0; i < STK_MIN(nodes->count, MOST_NAMES); i++)
        fprintf(out, "%s%s", i ? " + " : "", list->plan->nodes[nodes->at[i]].instance.name);
    if (nodes->count > MOST_NAMES)
        fprintf(out, " + %d more", nodes->count - MOST_NAMES);
    return STK_OK;
}

static stk_status name_units(timeline *t)
{
    t->unit_names = json_array();
    for (int i = 0; i < t->plan->unit_count; i++) {
        char *name = NULL;
        STK_TRY(
            stk_compose(write_node_names, &(node_list){t->plan, &t->plan->units[i].nodes}, &name));
        t->unit_names = stk_json_appended(t->unit_names, stk_json_label(name));
        stk_free(name);
    }
    return t->unit_names ? STK_OK : stk_fail(STK_ERROR_MEMORY, "out of memory");
}

static json_t *process_event(const timeline *t)
{
    return json_pack("{ss si ss s{ss}}", "ph", "M", "pid", t->process, "name", "process_name",
                     "args", "name",
                     stk_is_simulated(t->profile) ? "Stoker (simulated GPU)" : "Stoker");
}

static json_t *track_event(const timeline *t, int track)
{
    const int interval = track - t->first_stream_track;
    const char *suffix = stk_is_simulated(t->profile) ? " (simulated)" : "";
    char name[64] = "consumer";

    if (interval >= STK_MAX_STREAMS)
        snprintf(name, sizeof name, "stream %d, extra %d%s", interval % STK_MAX_STREAMS,
                 interval / STK_MAX_STREAMS, suffix);
    else if (interval >= 0)
        snprintf(name, sizeof name, "stream %d%s", interval, suffix);
    else if (track != CONSUMER_TRACK)
        snprintf(name, sizeof name, "worker %d", track - FIRST_WORKER_TRACK);
    return json_pack("{ss si si ss s{ss}}", "ph", "M", "pid", t->process, "tid", track, "name",
                     "thread_name", "args", "name", name);
}

static json_t *span_event(const timeline *t, const stk_timed_span *span)
{
    static const char *const words[] = {
        [STK_SPAN_WORK] = "work", [STK_SPAN_OPEN] = "open", [STK_SPAN_CLOSE] = "close",
        [STK_SPAN_GPU] = "gpu",   [STK_SPAN_WAIT] = "wait", [STK_SPAN_INPUT] = "input"};
    const bool of_consumer = span->kind == STK_SPAN_WAIT || span->kind == STK_SPAN_INPUT;
    const int track = of_consumer                  ? CONSUMER_TRACK
                      : span->kind == STK_SPAN_GPU ? t->first_stream_track + span->track
                                                   : FIRST_WORKER_TRACK + span->track;

    /* Viewers drop spans that overlap, as rounding and a reset of the GPU's clock can make them. */
    const int64_t start = STK_MAX(span->start - t->profile->start, t->ends[track]);
    t->ends[track] = STK_MAX(span->start + span->ns - t->profile->start, start);

    json_t *name = span->kind == STK_SPAN_WORK || span->kind == STK_SPAN_GPU
                       ? json_incref(json_array_get(t->unit_names, (size_t)span->unit))
                       : json_string(words[span->kind]);
    json_t *event = json_pack("{ss si si so ss sf sf}", "ph", "X", "pid", t->process, "tid", track,
                              "name", name, "cat", words[span->kind], "ts", (double)start / 1e3,
                              "dur", (double)(t->ends[track] - start) / 1e3);
    if (of_consumer)
        return event;
    return stk_json_with(event, "args",
                         json_pack("{sI si si}", "iteration", (json_int_t)span->iteration, "unit",
                                   span->unit, "samples", span->samples));
}

static json_t *header_json(const timeline *t)
{
    return json_pack("{ss si sb sI}", "format", "stoker-trace", "version", TRACE_VERSION,
                     "simulated", stk_is_simulated(t->profile), "dropped_spans",
                     (json_int_t)(t->profile->span_count - t->span_count));
}

static stk_status write_after(const timeline *t, const char *before, json_t *json)
{
    fputs(before, t->out);
    return stk_write_json(t->out, json, JSON_COMPACT | JSON_REAL_PRECISION(DBL_DIG));
}

static stk_status write_timeline(const timeline *t)
{
    STK_TRY(write_after(t, "{\"otherData\":", header_json(t)));
    STK_TRY(write_after(t, ",\n\"traceEvents\":[\n", process_event(t)));
    for (int track = CONSUMER_TRACK; track < t->track_count; track++)
        STK_TRY(write_after(t, ",\n", track_event(t, track)));
    for (int64_t i = 0; i < t->span_count; i++)
        STK_TRY(write_after(t, ",\n", span_event(t, &t->spans[i])));
    for (int track = t->track_count; track < t->first_stream_track + MAX_INTERVALS; track++)
        if (t->ends[track] > 0) /* an extra stream that was used */
            STK_TRY(write_after(t, ",\n", track_event(t, track)));
    fputs("\n]}\n", t->out);
    return STK_OK;
}

static int by_start(const void *a, const void *b)
{
    const int64_t left = ((const stk_timed_span *)a)->start,
                  right = ((const stk_timed_span *)b)->start;
    return (left > right) - (left < right);
}

static stk_status prepare(timeline *t)
{
    const stk_executor *executor = t->profile->executor;

    t->first_stream_track = FIRST_WORKER_TRACK + t->plan->options.num_threads;
    t->track_count =
        t->first_stream_track + (executor->device ? executor->device->stream_count : 0);
    t->span_count = STK_MIN(t->profile->span_count, STK_MOST_SPANS);
    STK_TRY(STK_NEW(t->ends, t->first_stream_track + MAX_INTERVALS));
    STK_TRY(STK_NEW(t->spans, t->span_count));
    memcpy(t->spans, t->profile->spans, (size_t)t->span_count * sizeof *t->spans);
    qsort(t->spans, (size_t)t->span_count, sizeof *t->spans, by_start);
    return name_units(t);
}

stk_status stk_write_trace(FILE *out, const void *context)
{
    const stk_profile *profile = context;
    timeline t = {
        .out = out, .profile = profile, .plan = profile->executor->plan, .process = getpid()};
    stk_status status = prepare(&t);

    if (status == STK_OK)
        status = write_timeline(&t);
    json_decref(t.unit_names);
    stk_free(t.spans);
    stk_free(t.ends);
    return status;
}
