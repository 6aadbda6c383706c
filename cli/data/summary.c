#include "data/summary.h"

#include "terminal/output.h"

#include <math.h>
#include <stdlib.h>

enum { VALUES_SHOWN = 4 };

/* A recording has its own two in the places of the size. */
typedef enum {
    WIDTH,
    HEIGHT,
    FRAMES,
    SECONDS,
    FPS,
    MEASURES,
    SAMPLE_RATE = WIDTH,
    CHANNELS = HEIGHT
} measure;

typedef struct cli_measures {
    double of[MEASURES];
} cli_measures;

stk_status cli_add_measures(cli_summary *summary, const char *measures)
{
    if (summary->count == summary->capacity) {
        const size_t capacity = 2 * summary->capacity + 64;
        cli_measures *grown = realloc(summary->at, capacity * sizeof *grown);
        if (!grown)
            return cli_out_of_memory();
        summary->at = grown;
        summary->capacity = capacity;
    }
    double *of = summary->at[summary->count++].of;
    char *rest = (char *)measures;
    for (int i = WIDTH; i <= SECONDS; i++)
        of[i] = (double)strtoll(rest, &rest, 10);
    of[SECONDS] /= 1e6;
    of[FPS] = of[SECONDS] > 0 ? round(100 * of[FRAMES] / of[SECONDS]) / 100 : 0;
    return STK_OK;
}

void cli_free_summary(cli_summary *summary)
{
    free(summary->at);
    *summary = (cli_summary){0};
}

/* JSON. */

static int by_measure(const void *one, const void *other, void *which)
{
    const double a = ((const cli_measures *)one)->of[*(measure *)which],
                 b = ((const cli_measures *)other)->of[*(measure *)which];

    return (a > b) - (a < b);
}

static json_t *number(double value, measure which)
{
    return which == FRAMES ? json_integer((json_int_t)value) : json_real(value);
}

static double total_of(const cli_summary *summary, measure which)
{
    double total = 0;

    for (size_t i = 0; i < summary->count; i++)
        total += summary->at[i].of[which];
    return total;
}

static json_t *describe_spread(cli_summary *summary, measure which)
{
    const cli_measures *at = summary->at;

    qsort_r(summary->at, summary->count, sizeof *at, by_measure, &which);
    return json_pack("{so so so so*}", "min", number(at[0].of[which], which), "median",
                     number(at[summary->count / 2].of[which], which), "max",
                     number(at[summary->count - 1].of[which], which), "total",
                     which == FPS ? NULL : number(total_of(summary, which), which));
}

/* How many files have one value, or one pair of them. */
typedef struct {
    json_int_t first, second, count;
} tally;

static int most_common_first(const void *one, const void *other)
{
    const tally *a = one, *b = other;
    const json_int_t order = a->count != b->count   ? b->count - a->count
                             : a->first != b->first ? a->first - b->first
                                                    : a->second - b->second;

    return (order > 0) - (order < 0);
}

static size_t count_values(const cli_summary *summary, measure which, bool is_pair, tally *tallies)
{
    size_t count = 0;

    for (size_t i = 0; i < summary->count; i++) {
        const double *values = &summary->at[i].of[which];
        tallies[i] = (tally){(json_int_t)values[0], is_pair ? (json_int_t)values[1] : 0, 1};
    }
    qsort(tallies, summary->count, sizeof *tallies, most_common_first);
    for (const tally *next = tallies; next < tallies + summary->count; next++)
        if (count && next->first == tallies[count - 1].first &&
            next->second == tallies[count - 1].second)
            tallies[count - 1].count++;
        else
            tallies[count++] = *next;
    qsort(tallies, count, sizeof *tallies, most_common_first);
    return count;
}

/* With a `second_key`, it takes the next measure too. */
static json_t *describe_values(const cli_summary *summary, measure which, const char *key,
                               const char *second_key)
{
    tally *tallies = calloc(summary->count, sizeof *tallies);
    json_t *list = tallies ? json_array() : NULL;
    const size_t count = list ? count_values(summary, which, second_key, tallies) : 0;

    for (const tally *t = tallies; list && t < tallies + count; t++) {
        json_t *entry = second_key ? json_pack("{sI sI sI}", key, t->first, second_key, t->second,
                                               "count", t->count)
                                   : json_pack("{sI sI}", key, t->first, "count", t->count);
        if (json_array_append_new(list, entry) != 0) {
            json_decref(list);
            list = NULL;
        }
    }
    free(tallies);
    return list;
}

static json_t *describe_videos(cli_summary *summary)
{
    return json_pack("{sI so so so so}", "count", (json_int_t)summary->count, "sizes",
                     describe_values(summary, WIDTH, "width", "height"), "frames",
                     describe_spread(summary, FRAMES), "seconds", describe_spread(summary, SECONDS),
                     "fps", describe_spread(summary, FPS));
}

static json_t *describe_recordings(cli_summary *summary)
{
    const double hours = total_of(summary, SECONDS) / 3600;

    return json_pack("{sI sf so so so}", "count", (json_int_t)summary->count, "hours", hours,
                     "seconds", describe_spread(summary, SECONDS), "sample_rates",
                     describe_values(summary, SAMPLE_RATE, "sample_rate", NULL), "channels",
                     describe_values(summary, CHANNELS, "channels", NULL));
}

json_t *cli_describe_summary(cli_summary *summary, cli_media media)
{
    if (summary->count == 0)
        return json_null();
    return media == CLI_AUDIO ? describe_recordings(summary) : describe_videos(summary);
}

/* Text. */

static double field(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static void print_values(const char *name, const json_t *list, const char *key,
                         const char *second_key)
{
    const size_t count = json_array_size(list);

    printf("  %-9s", name);
    for (size_t i = 0; i < count && i < VALUES_SHOWN; i++) {
        const json_t *entry = json_array_get(list, i);
        printf("%s%.0f", i ? ", " : "", field(entry, key));
        if (second_key)
            printf("x%.0f", field(entry, second_key));
        printf(" (%.0f)", field(entry, "count"));
    }
    if (count > VALUES_SHOWN)
        printf(" and %zu more", count - VALUES_SHOWN);
    putchar('\n');
}

static void print_spread(const json_t *description, const char *name, int decimals)
{
    const json_t *spread = json_object_get(description, name);

    printf("  %-9s%.*f", name, decimals, field(spread, "min"));
    if (field(spread, "max") > field(spread, "min"))
        printf(" to %.*f, median %.*f", decimals, field(spread, "max"), decimals,
               field(spread, "median"));
    if (json_object_get(spread, "total") && field(description, "count") > 1)
        printf("; %.*f in all", decimals, field(spread, "total"));
    putchar('\n');
}

static void print_videos(const json_t *description)
{
    print_values("sizes", json_object_get(description, "sizes"), "width", "height");
    print_spread(description, "frames", 0);
    print_spread(description, "seconds", 2);
    print_spread(description, "fps", 2);
}

static void print_recordings(const json_t *description)
{
    printf("  %-9s%.2f\n", "hours", field(description, "hours"));
    print_spread(description, "seconds", 2);
    print_values("Hz", json_object_get(description, "sample_rates"), "sample_rate", NULL);
    print_values("channels", json_object_get(description, "channels"), "channels", NULL);
}

void cli_print_summary(const json_t *description, cli_media media)
{
    if (json_is_null(description))
        return;
    const double count = field(description, "count");
    printf("\n%.0f %s%s without faults:\n", count, media == CLI_AUDIO ? "recording" : "video",
           count == 1 ? "" : "s");
    (media == CLI_AUDIO ? print_recordings : print_videos)(description);
}
