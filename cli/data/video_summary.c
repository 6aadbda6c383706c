#include "data/video_summary.h"

#include "terminal/output.h"

#include <math.h>
#include <stdlib.h>

enum { VALUES_SHOWN = 4 };

typedef enum { WIDTH, HEIGHT, FRAMES, SECONDS, RATE, MEASURES } measure;

typedef struct cli_video {
    double of[MEASURES];
} cli_video;

stk_status cli_add_video(cli_video_summary *summary, const char *measures)
{
    if (summary->count == summary->capacity) {
        const size_t capacity = 2 * summary->capacity + 64;
        cli_video *grown = realloc(summary->at, capacity * sizeof *grown);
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
    of[RATE] = of[SECONDS] > 0 ? round(100 * of[FRAMES] / of[SECONDS]) / 100 : 0;
    return STK_OK;
}

void cli_free_video_summary(cli_video_summary *summary)
{
    free(summary->at);
    *summary = (cli_video_summary){0};
}

/* JSON. */

static int by_measure(const void *one, const void *other, void *which)
{
    const double a = ((const cli_video *)one)->of[*(measure *)which],
                 b = ((const cli_video *)other)->of[*(measure *)which];

    return (a > b) - (a < b);
}

static json_t *number(double value, measure which)
{
    return which == FRAMES ? json_integer((json_int_t)value) : json_real(value);
}

static json_t *describe_spread(cli_video_summary *summary, measure which)
{
    const cli_video *at = summary->at;
    double total = 0;

    qsort_r(summary->at, summary->count, sizeof *at, by_measure, &which);
    for (size_t i = 0; i < summary->count; i++)
        total += at[i].of[which];
    return json_pack("{so so so so*}", "min", number(at[0].of[which], which), "median",
                     number(at[summary->count / 2].of[which], which), "max",
                     number(at[summary->count - 1].of[which], which), "total",
                     which == RATE ? NULL : number(total, which));
}

typedef struct {
    json_int_t width, height, count;
} size_count;

static int by_size(const void *one, const void *other)
{
    const int order = by_measure(one, other, &(measure){WIDTH});

    return order ? order : by_measure(one, other, &(measure){HEIGHT});
}

static int most_common_first(const void *one, const void *other)
{
    const size_count *a = one, *b = other;
    const json_int_t order = a->count != b->count   ? b->count - a->count
                             : a->width != b->width ? a->width - b->width
                                                    : a->height - b->height;

    return (order > 0) - (order < 0);
}

static size_t count_sizes(cli_video_summary *summary, size_count *sizes)
{
    const cli_video *at = summary->at;
    size_t count = 0;

    qsort(summary->at, summary->count, sizeof *at, by_size);
    for (size_t i = 0; i < summary->count; i++) {
        if (i == 0 || by_size(&at[i - 1], &at[i]) != 0)
            sizes[count++] =
                (size_count){(json_int_t)at[i].of[WIDTH], (json_int_t)at[i].of[HEIGHT], 0};
        sizes[count - 1].count++;
    }
    qsort(sizes, count, sizeof *sizes, most_common_first);
    return count;
}

static json_t *describe_sizes(cli_video_summary *summary)
{
    size_count *sizes = calloc(summary->count, sizeof *sizes);
    json_t *list = sizes ? json_array() : NULL;
    const size_t count = list ? count_sizes(summary, sizes) : 0;

    for (size_t i = 0; i < count && list; i++) {
        json_t *size = json_pack("{sI sI sI}", "width", sizes[i].width, "height", sizes[i].height,
                                 "count", sizes[i].count);
        if (json_array_append_new(list, size) != 0) {
            json_decref(list);
            list = NULL;
        }
    }
    free(sizes);
    return list;
}

json_t *cli_describe_videos(cli_video_summary *summary)
{
    if (summary->count == 0)
        return json_null();
    return json_pack("{sI so so so so}", "count", (json_int_t)summary->count, "sizes",
                     describe_sizes(summary), "frames", describe_spread(summary, FRAMES), "seconds",
                     describe_spread(summary, SECONDS), "fps", describe_spread(summary, RATE));
}

/* Text. */

static double field(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static void print_sizes(const json_t *sizes)
{
    const size_t count = json_array_size(sizes);

    printf("  %-9s", "sizes");
    for (size_t i = 0; i < count && i < VALUES_SHOWN; i++) {
        const json_t *size = json_array_get(sizes, i);
        printf("%s%.0fx%.0f (%.0f)", i ? ", " : "", field(size, "width"), field(size, "height"),
               field(size, "count"));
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

void cli_print_videos(const json_t *description)
{
    if (json_is_null(description))
        return;
    const double count = field(description, "count");
    printf("\n%.0f video%s without faults:\n", count, count == 1 ? "" : "s");
    print_sizes(json_object_get(description, "sizes"));
    print_spread(description, "frames", 0);
    print_spread(description, "seconds", 2);
    print_spread(description, "fps", 2);
}
