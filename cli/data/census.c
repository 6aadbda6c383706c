#include "data/census.h"

#include "terminal/output.h"
#include "terminal/waiting.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { LIST_BYTES = 1 << 16, TAR_SAMPLES = 8, TAR_TRIES = 4 };

static void count_name(cli_census *census, const char *name)
{
    const cli_media media = cli_media_by_name(name);

    if (media != CLI_NO_MEDIA)
        census->of[media]++;
}

/* Lists. */

/* Dropping the zeros makes the extensions of UTF-16 legible too. */
static void count_words(cli_census *census, char *text, size_t bytes)
{
    static const char separators[] = " \t\r\n,;\"?";
    char *end = text, *rest = NULL;

    for (size_t i = 0; i < bytes; i++)
        if (text[i])
            *end++ = text[i];
    *end = '\0';
    for (char *word = strtok_r(text, separators, &rest); word;
         word = strtok_r(NULL, separators, &rest))
        count_name(census, word);
}

static void count_list(cli_census *census, const char *list)
{
    char *text = NULL;
    size_t bytes = 0;

    if (cli_read_start(list, LIST_BYTES, &text, &bytes) == STK_OK)
        count_words(census, text, bytes);
    free(text);
}

/* Folders, archives and shards are seen through their readers. */

static void ignore_warning(void *context, const char *message)
{
    (void)context, (void)message;
}

typedef stk_status builder(const stk_graph *, const stk_options *, stk_pipeline **);

/* Gives NULL if the reader refuses the data. */
static stk_pipeline *open_reader(builder *make, const char *op, const stk_arg *args, int outputs)
{
    const stk_node_spec spec = {.size = sizeof spec, .op = op, .args = args};
    stk_options options = cli_engine_options();
    stk_graph *graph = NULL;
    stk_pipeline *pipeline = NULL;
    stk_port port = {0};

    options.batch_size = options.num_threads = 1;
    options.warn = ignore_warning;
    stk_status status = stk_graph_create(&graph);
    if (status == STK_OK)
        status = stk_graph_add(graph, &spec, &port);
    for (; status == STK_OK && port.output < outputs; port.output++)
        status = stk_graph_add_output(graph, port);
    if (status == STK_OK)
        status = make(graph, &options, &pipeline);
    stk_graph_destroy(graph);
    cli_end_progress();
    return status == STK_OK ? pipeline : NULL;
}

static int64_t count_samples(stk_pipeline *pipeline)
{
    stk_reader_info reader = {.size = sizeof reader};

    return pipeline && stk_pipeline_reader(pipeline, CLI_READER, &reader) == STK_OK
               ? reader.epoch_size
               : 0;
}

static int64_t count_files(const char *folder, cli_media media)
{
    cli_patterns patterns;
    int count = cli_make_patterns(cli_media_infos[media].parts, &patterns);

    if (media == CLI_IMAGES)
        patterns.at[count++] = "*.jp2"; /* which readers.file takes, though it is not decoded */
    const stk_arg filter = {"file_filters", STK_ARG_STRINGS, .strings = {patterns.at, count}};
    stk_pipeline *pipeline =
        open_reader(stk_pipeline_plan, "readers.file",
                    STK_ARGS(STK_TEXT("name", CLI_READER), STK_TEXT("file_root", folder),
                             STK_NUMBERS("flat", 1), filter),
                    1);
    const int64_t files = count_samples(pipeline);
    stk_pipeline_destroy(pipeline);
    return files;
}

static void count_parts(cli_census *census, stk_pipeline *pipeline)
{
    stk_batch *parts[CLI_MEDIA_COUNT] = {0};

    if (stk_pipeline_schedule(pipeline) != STK_OK || cli_fetch(pipeline, parts) != STK_OK)
        return;
    for (cli_media media = 0; media < CLI_MEDIA_COUNT; media++) {
        census->of[media] += stk_batch_sample(parts[media], 0)->shape[0] > 0;
        stk_batch_release(parts[media]);
    }
}

/* "a-{00..99}.tar" becomes "a-00.tar", and "{a,b}.tar" becomes "a.tar". */
static const char *first_of_range(const char *pattern, char name[PATH_MAX])
{
    snprintf(name, PATH_MAX, "%s", pattern);
    for (char *open, *close; (open = strchr(name, '{')) && (close = strchr(open, '}'));) {
        const size_t length = strcspn(open + 1, ".,}");
        memmove(open, open + 1, length);
        memmove(open + length, close + 1, strlen(close + 1) + 1);
    }
    return name;
}

static bool count_tar(cli_census *census, const char *path)
{
    const char *extensions[CLI_MEDIA_COUNT];

    for (cli_media media = 0; media < CLI_MEDIA_COUNT; media++)
        extensions[media] = cli_media_infos[media].parts;
    const stk_arg parts = {"ext", STK_ARG_STRINGS, .strings = {extensions, CLI_MEDIA_COUNT}};
    stk_pipeline *pipeline =
        open_reader(stk_pipeline_create, "readers.webdataset",
                    STK_ARGS(STK_TEXT("name", CLI_READER), STK_TEXT("paths", path), parts,
                             STK_NUMBERS("case_sensitive_extensions", false)),
                    CLI_MEDIA_COUNT);
    const int64_t samples = count_samples(pipeline);

    for (int64_t i = 0; i < samples && i < TAR_SAMPLES; i++)
        count_parts(census, pipeline);
    stk_pipeline_destroy(pipeline);
    return samples > 0;
}

/* One sound shard stands for all, since counting the samples of each may take hours. */
static void count_shards(cli_census *census, const cli_data_args *args)
{
    cli_shards shards = {0};
    char name[PATH_MAX];

    if (cli_find_data_shards(args, &shards) == STK_OK && shards.format == CLI_TAR)
        for (int64_t i = 0; i < shards.names.count && i < TAR_TRIES; i++)
            if (count_tar(census, first_of_range(shards.names.at[i], name)))
                break;
    census->of[CLI_IMAGES] += shards.format == CLI_TFRECORD;
    cli_free_names(&shards.names);
}

static void count_folder(cli_census *census, const cli_data_args *args)
{
    for (cli_media media = 0; media < CLI_MEDIA_COUNT; media++)
        census->of[media] = count_files(args->data.at[0], media);
    if (census->of[CLI_IMAGES] == 0 && args->format == CLI_UNKNOWN)
        count_shards(census, args);
}

static void count_part_option(cli_census *census, const char *part)
{
    char name[PATH_MAX];

    snprintf(name, sizeof name, "sample.%s", part);
    count_name(census, name);
}

cli_census cli_take_census(const cli_data_args *args)
{
    cli_census census = {0};
    cli_format format = CLI_UNKNOWN;

    if (args->part)
        count_part_option(&census, args->part);
    else if (cli_find_data_format(args, &format) != STK_OK)
        return census;
    else if (cli_is_sharded(format) || args->data.count > 1)
        count_shards(&census, args);
    else if (format == CLI_FOLDER)
        count_folder(&census, args);
    else if (format == CLI_LIST)
        count_list(&census, args->data.at[0]);
    else
        count_name(&census, args->data.at[0]);
    return census;
}

cli_media cli_most_common(const cli_census *census)
{
    cli_media most = CLI_IMAGES;

    for (cli_media media = 0; media < CLI_MEDIA_COUNT; media++)
        if (census->of[media] > census->of[most])
            most = media;
    return most;
}
