#include "exec/profile.h"
#include "formats/json/document.h"
#include "plan/dump.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { PROFILE_VERSION = 1 };

/* A consumer that is held up for less than this share of its time is itself the limit. */
#define NEGLIGIBLE 0.1

/* Workers that wait this much for remote data are idle, whichever node is the heaviest. */
#define MUCH_WAITING 0.25

typedef enum { UNKNOWN, CONSUMER, READING, NETWORK, CACHE, OPERATOR } limit;

typedef struct {
    const stk_plan_node *node;
    double cpu_ns, gpu_ns; /* per batch */
    double load;           /* how long a batch would take if there were no other node */
} row;

typedef struct {
    row *rows; /* the heaviest first */
    int row_count;
    double waiting, feeding; /* shares of the consumer's time */
    stk_traffic traffic;
    limit limit;
    const stk_plan_node *bottleneck;
} summary;

static row row_of(const stk_profile *profile, int id)
{
    const stk_plan *plan = profile->executor->plan;
    const stk_node_time *time = &profile->nodes[id];
    row made = {&plan->nodes[id], time->cpu_batches > 0 ? time->cpu_ns / time->cpu_batches : 0,
                time->gpu_batches > 0 ? time->gpu_ns / time->gpu_batches : 0, 0};
    const bool shared = plan->units[made.node->unit].kind == STK_UNIT_SEGMENT;

    made.load = STK_MAX(made.cpu_ns / (shared ? plan->options.num_threads : 1), made.gpu_ns);
    return made;
}

static int heaviest_first(const void *a, const void *b)
{
    const row *left = a, *right = b;

    if (left->load < right->load || left->load > right->load)
        return left->load < right->load ? 1 : -1;
    return (left->node > right->node) - (left->node < right->node);
}

/* What brings data in from outside, and does nothing else there. */
static bool reads(const stk_plan_node *node)
{
    return node->instance.call->op->describe_reader ||
           (stk_node_has(node, STK_OP_IMPURE) && !stk_node_has(node, STK_OP_SIDE_EFFECTS));
}

static bool has_traffic(const summary *s)
{
    return s->traffic.requests > 0 || s->traffic.cached_bytes > 0;
}

static stk_traffic traffic_of(const stk_profile *profile)
{
    const stk_traffic *from = &profile->traffic_before, *to = &profile->traffic_after;

    return (stk_traffic){
        to->requests - from->requests,           to->retries - from->retries,
        to->fetched_bytes - from->fetched_bytes, to->cached_bytes - from->cached_bytes,
        to->network_ns - from->network_ns,       to->cache_ns - from->cache_ns};
}

/* The heaviest node that reads storage, if much of the time goes there; or NULL. */
static const stk_plan_node *find_slow_reader(const summary *s)
{
    double total = 0;

    for (const row *r = s->rows; r < s->rows + s->row_count; r++)
        total += r->load;
    for (const row *r = s->rows; r < s->rows + s->row_count; r++)
        if (stk_node_has(r->node, STK_OP_WAITS) && r->load >= MUCH_WAITING * total)
            return r->node;
    return NULL;
}

/* Filling the queue, and whatever follows the last batch, say nothing about a steady run. */
static void find_limit(const stk_profile *profile, summary *s)
{
    const bool steady = profile->batches > 1;
    const stk_consumption from =
        steady ? profile->at_first_batch : (stk_consumption){.at = profile->start};
    const stk_consumption to = steady ? profile->at_last_batch : profile->total;
    const double ns = (double)STK_MAX(to.at - from.at, 1);

    s->waiting = (double)(to.waited_ns - from.waited_ns) / ns;
    s->feeding = (double)(to.input_ns - from.input_ns) / ns;
    if (profile->batches == 0) {
        s->limit = UNKNOWN;
    } else if (s->waiting < NEGLIGIBLE || s->row_count == 0) {
        s->limit = s->feeding > 1 - s->feeding - s->waiting ? READING : CONSUMER;
    } else if (s->feeding * ns / (double)STK_MAX(profile->batches - 1, 1) > s->rows[0].load) {
        s->limit = READING;
    } else if (has_traffic(s) && (s->bottleneck = find_slow_reader(s))) {
        s->limit = s->traffic.network_ns >= s->traffic.cache_ns ? NETWORK : CACHE;
    } else {
        s->bottleneck = s->rows[0].node;
        s->limit = reads(s->bottleneck) ? READING : OPERATOR;
    }
}

static stk_status summarize(const stk_profile *profile, summary *s)
{
    const stk_plan *plan = profile->executor->plan;

    STK_TRY(STK_NEW(s->rows, plan->node_count));
    for (int id = 0; id < plan->node_count; id++)
        if (plan->nodes[id].live && plan->nodes[id].unit != STK_NONE)
            s->rows[s->row_count++] = row_of(profile, id);
    qsort(s->rows, (size_t)s->row_count, sizeof *s->rows, heaviest_first);
    s->traffic = traffic_of(profile);
    find_limit(profile, s);
    return STK_OK;
}

static void write_verdict(FILE *out, const summary *s)
{
    if (s->limit == UNKNOWN) {
        fputs("No verdict: no batch was fetched.", out);
        return;
    }
    if (s->limit == CONSUMER)
        fputs("Limited by the consumer.", out);
    else if (s->limit == OPERATOR)
        fprintf(out, "Limited by the operator '%s'.", s->bottleneck->instance.name);
    else if (s->bottleneck)
        fprintf(out, "Limited by %s, in '%s'.",
                s->limit == NETWORK ? "the network"
                : s->limit == CACHE ? "the disk cache"
                                    : "reading",
                s->bottleneck->instance.name);
    else
        fputs("Limited by reading, in the external sources.", out);
    fprintf(out, " The consumer waited for %.0f%% of its time", 100 * s->waiting);
    if (s->feeding >= 0.01)
        fprintf(out, ", and got inputs for %.0f%%", 100 * s->feeding);
    fputc('.', out);
    if (has_traffic(s))
        fprintf(out,
                " Remote data: %" PRId64 " requests, of which %" PRId64
                " were retries; %.1f MB from the network, and %.1f MB from the disk cache.",
                s->traffic.requests, s->traffic.retries, 1e-6 * (double)s->traffic.fetched_bytes,
                1e-6 * (double)s->traffic.cached_bytes);
}

stk_status stk_write_report(FILE *out, const void *context)
{
    const stk_profile *profile = context;
    const stk_plan *plan = profile->executor->plan;
    summary s = {0};

    STK_TRY(summarize(profile, &s));
    fprintf(out, "batches: %" PRId64 ", seconds: %.3f, workers: %d%s\n", profile->batches,
            1e-9 * (double)(profile->total.at - profile->start), plan->options.num_threads,
            stk_is_simulated(profile) ? ", GPU: simulated" : "");
    fprintf(out, "CPU ms/batch%s  node\n", plan->stream_count ? "  GPU ms/batch  stream" : "");
    for (const row *r = s.rows; r < s.rows + s.row_count; r++) {
        fprintf(out, "%12.3f", 1e-6 * r->cpu_ns);
        if (r->node->stream != STK_NONE)
            fprintf(out, "  %12.3f  %6d", 1e-6 * r->gpu_ns, r->node->stream);
        else if (plan->stream_count)
            fprintf(out, "  %12s  %6s", "-", "-");
        fprintf(out, "  %s\n", r->node->instance.name);
    }
    write_verdict(out, &s);
    stk_free(s.rows);
    return STK_OK;
}

static json_t *seconds_json(double ns)
{
    return json_real(trunc(ns) / 1e9);
}

static json_t *rows_json(const summary *s)
{
    json_t *rows = json_array();

    for (const row *r = s->rows; r < s->rows + s->row_count; r++) {
        const double ns = r->node->stream != STK_NONE ? r->gpu_ns : r->cpu_ns;
        json_t *json = stk_plan_node_json(r->node);
        json = stk_json_with(json, "seconds_per_batch", seconds_json(ns));
        json = stk_json_with(json, "cpu_seconds_per_batch", seconds_json(r->cpu_ns));
        rows = stk_json_appended(rows, json);
    }
    return rows;
}

static json_t *profile_json(const stk_profile *profile, const summary *s)
{
    static const char *const limits[] = {[CONSUMER] = "consumer",
                                         [READING] = "reading",
                                         [NETWORK] = "network",
                                         [CACHE] = "cache",
                                         [OPERATOR] = "operator"};
    const stk_consumption *total = &profile->total;
    json_t *json = json_pack("{ss si sb si sI}", "format", "stoker-profile", "version",
                             PROFILE_VERSION, "simulated", stk_is_simulated(profile), "workers",
                             profile->executor->plan->options.num_threads, "batches",
                             (json_int_t)profile->batches);

    json = stk_json_with(json, "seconds", seconds_json((double)(total->at - profile->start)));
    json = stk_json_with(json, "waited_seconds", seconds_json((double)total->waited_ns));
    json = stk_json_with(json, "input_seconds", seconds_json((double)total->input_ns));
    json = stk_json_with(json, "limited_by",
                         s->limit == UNKNOWN ? json_null() : json_string(limits[s->limit]));
    json =
        stk_json_with(json, "limiting_node",
                      s->bottleneck ? stk_json_label(s->bottleneck->instance.name) : json_null());
    if (has_traffic(s))
        json = stk_json_with(json, "remote",
                             json_pack("{sIsIsIsI}", "requests", (json_int_t)s->traffic.requests,
                                       "retries", (json_int_t)s->traffic.retries, "fetched_bytes",
                                       (json_int_t)s->traffic.fetched_bytes, "cached_bytes",
                                       (json_int_t)s->traffic.cached_bytes));
    return stk_json_with(json, "nodes", rows_json(s));
}

stk_status stk_write_profile(FILE *out, const void *context)
{
    const stk_profile *profile = context;
    summary s = {0};

    STK_TRY(summarize(profile, &s));
    json_t *json = profile_json(profile, &s);
    stk_free(s.rows);
    STK_TRY(stk_write_json(out, json, JSON_INDENT(2) | JSON_REAL_PRECISION(DBL_DIG)));
    fputc('\n', out);
    return STK_OK;
}
