#include "base/compose.h"
#include "exec/profile.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CONSUMER_TRACK = 1, FIRST_WORKER_TRACK, MOST_NAMES = 6 };
enum { MAX_INTERVALS = STK_MAX_STREAMS * (1 + STK_MAX_EXTRA_STREAMS) };

typedef struct {
    FILE *out;
    const stk_profile *profile;
    const stk_plan *plan;
    int process, first_stream_track, track_count;
    int64_t *ends; /* of each track's last span */
} timeline;

static void begin_event(const timeline *t, char phase, int track)
{
    fprintf(t->out, ",\n{\"ph\":\"%c\",\"pid\":%d,\"tid\":%d,\"name\":\"", phase, t->process,
            track);
}

static void name_track(const timeline *t, int track)
{
    const int interval = track - t->first_stream_track;

    begin_event(t, 'M', track);
    fputs("thread_name\",\"args\":{\"name\":\"", t->out);
    if (track == CONSUMER_TRACK)
        fputs("consumer", t->out);
    else if (track < t->first_stream_track)
        fprintf(t->out, "worker %d", track - FIRST_WORKER_TRACK);
    else if (interval < STK_MAX_STREAMS)
        fprintf(t->out, "stream %d", interval);
    else
        fprintf(t->out, "stream %d, extra %d", interval % STK_MAX_STREAMS,
                interval / STK_MAX_STREAMS);
    if (interval >= 0 && stk_is_simulated(t->profile))
        fputs(" (simulated)", t->out);
    fputs("\"}}", t->out);
}

static void write_unit_name(const timeline *t, const stk_timed_span *span)
{
    const stk_list *nodes = &t->plan->units[span->unit].nodes;

    if (nodes->count == 0)
        fputs("outputs", t->out);
    for (int i = 0; i < STK_MIN(nodes->count, MOST_NAMES); i++) {
        fputs(i ? " + " : "", t->out);
        stk_write_json_characters(t->out, t->plan->nodes[nodes->at[i]].instance.name);
    }
    if (nodes->count > MOST_NAMES)
        fprintf(t->out, " + %d more", nodes->count - MOST_NAMES);
}

static void write_span(const timeline *t, const stk_timed_span *span)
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

    begin_event(t, 'X', track);
    if (span->kind == STK_SPAN_WORK || span->kind == STK_SPAN_GPU)
        write_unit_name(t, span);
    else
        fputs(words[span->kind], t->out);
    fprintf(t->out, "\",\"cat\":\"%s\",\"ts\":", words[span->kind]);
    stk_write_decimal(t->out, start, 3);
    fputs(",\"dur\":", t->out);
    stk_write_decimal(t->out, t->ends[track] - start, 3);
    if (!of_consumer)
        fprintf(t->out, ",\"args\":{\"iteration\":%" PRId64 ",\"unit\":%d,\"samples\":%d}",
                span->iteration, span->unit, span->samples);
    fputc('}', t->out);
}

static int by_start(const void *a, const void *b)
{
    const int64_t left = ((const stk_timed_span *)a)->start,
                  right = ((const stk_timed_span *)b)->start;
    return (left > right) - (left < right);
}

static void write_timeline(const timeline *t, stk_timed_span *spans, int64_t count)
{
    const bool simulated = stk_is_simulated(t->profile);

    fprintf(t->out,
            "{\"otherData\":{\"format\":\"stoker-trace\",\"version\":1,\"simulated\":%s,"
            "\"dropped_spans\":%" PRId64 "},\n\"traceEvents\":[\n"
            "{\"ph\":\"M\",\"pid\":%d,\"name\":\"process_name\",\"args\":{\"name\":\"Stoker%s\"}}",
            simulated ? "true" : "false", t->profile->span_count - count, t->process,
            simulated ? " (simulated GPU)" : "");
    for (int track = CONSUMER_TRACK; track < t->track_count; track++)
        name_track(t, track);
    memcpy(spans, t->profile->spans, (size_t)count * sizeof *spans);
    qsort(spans, (size_t)count, sizeof *spans, by_start);
    for (int64_t i = 0; i < count; i++)
        write_span(t, &spans[i]);
    for (int track = t->track_count; track < t->first_stream_track + MAX_INTERVALS; track++)
        if (t->ends[track] > 0)
            name_track(t, track); /* an extra stream */
    fputs("\n]}\n", t->out);
}

stk_status stk_write_trace(FILE *out, const void *context)
{
    const stk_profile *profile = context;
    const stk_executor *executor = profile->executor;
    const int64_t count = STK_MIN(profile->span_count, STK_MOST_SPANS);
    timeline t = {.out = out, .profile = profile, .plan = executor->plan, .process = getpid()};
    stk_timed_span *spans = NULL;

    t.first_stream_track = FIRST_WORKER_TRACK + t.plan->options.num_threads;
    t.track_count = t.first_stream_track + (executor->device ? executor->device->stream_count : 0);
    STK_TRY(STK_NEW(t.ends, t.first_stream_track + MAX_INTERVALS));
    const stk_status status = STK_NEW(spans, count);
    if (status == STK_OK)
        write_timeline(&t, spans, count);
    stk_free(spans);
    stk_free(t.ends);
    return status;
}
