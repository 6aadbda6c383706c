#include "pipeline.h"

#include "data/census.h"
#include "data/files.h"
#include "data/reader.h"
#include "recipes.h"
#include "terminal/output.h"
#include "terminal/waiting.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* Catches a data set that is given in a pipeline's place, before it fills the memory. */
enum { LARGEST_FILE = 1 << 30 };

#define OPTION(kind, ...) CLI_OPTION(kind, cli_pipeline_args, __VA_ARGS__)

const cli_option cli_pipeline_options[] = {
    OPTION(OPERAND, pipeline, .placeholder = "PIPELINE", .required = true,
           .help = "A file from Pipeline.serialize(), - for standard input, or a recipe: train, "
                   "val, randaugment, autoaugment, trivialaugment, video or speech."),
    OPTION(TEXT, data, .placeholder = "DATA",
           .help = "The images, videos or recordings, by path or address: in a folder for each "
                   "class or all together, "
                   "in a zip archive, a file list or shards. A recipe needs it; in a file, it "
                   "replaces the reader's file_root or its shards."),
    OPTION(FLAG, gpu, .help = "Take the form of the recipe that runs on the GPU."),
    OPTION(NUMBER, batch_size, .min = 1, .max = 1 << 20,
           .help = "Samples in a batch. A recipe has 64, but video has 8. Like the settings below, "
                   "it replaces a file's own."),
    OPTION(NUMBER, threads, .min = 1, .max = 1024,
           .help = "Workers. A recipe has as many as 'stoker info' shows."),
    OPTION(NUMBER, seed, .value = -1, .max = INT64_MAX,
           .help = "The seed of all that is random. A recipe has 0."),
    OPTION(NUMBER, device_id, .value = -1, .max = 1024, .help = "Which GPU."),
    OPTION(WORD, concurrency, .value = -1, .words = STK_WORDS("full", "backend", "none"),
           .help = "How many units run at a time."),
    OPTION(WORD, queue_policy, .value = -1,
           .words = STK_WORDS("fully_buffered", "backend_change", "output_only"),
           .help = "Which units may run ahead."),
    OPTION(WORD, stream_policy, .value = -1,
           .words = STK_WORDS("per_backend", "single", "per_operator"),
           .help = "How nodes share the GPU's streams."),
    OPTION(NUMBER, max_streams, .min = 1, .max = STK_MAX_STREAMS,
           .help = "The most streams that per_operator may use."),
    OPTION(TEXTS, plugin, .placeholder = "LIBRARY",
           .help = "Load operators or stream passes. May be repeated."),
    {0},
};

typedef struct {
    stk_graph *graph;
    stk_options options;
} definition;

stk_status cli_load_plugins(const cli_texts *paths)
{
    STK_TRY(stk_load_plugin_path());
    for (int i = 0; i < paths->count; i++)
        STK_TRY(stk_load_plugin(paths->at[i]));
    return STK_OK;
}

static stk_status read_all(FILE *file, const char *path, char **text, size_t *bytes)
{
    for (size_t room = 1 << 16; room <= LARGEST_FILE; room *= 2) {
        char *grown = realloc(*text, room);
        if (!grown)
            return cli_out_of_memory();
        *text = grown;
        *bytes += fread(grown + *bytes, 1, room - *bytes, file);
        if (ferror(file) && errno == EISDIR)
            return stk_fail(STK_ERROR_ARGUMENT,
                            "'%s' is a folder, not a pipeline; try 'train --data %s'", path, path);
        if (ferror(file))
            return cli_fail_file("read", path);
        if (feof(file))
            return STK_OK;
    }
    return stk_fail(STK_ERROR_DATA, "'%s' is too large to be a pipeline", path);
}

/* It may be a pipe, which has no size. */
static stk_status read_local(const char *path, const char *similar_recipe, char **text,
                             size_t *bytes)
{
    FILE *file = strcmp(path, "-") != 0 ? fopen(path, "rb") : stdin;

    if (!file && errno == ENOENT)
        return stk_fail(similar_recipe ? STK_ERROR_NAME : STK_ERROR_IO,
                        "there is no file or recipe '%s'%s", path,
                        cli_suggest(similar_recipe, "").text);
    if (!file)
        return cli_fail_file("read", path);
    const stk_status status = read_all(file, path, text, bytes);
    if (file != stdin)
        fclose(file);
    return status;
}

static stk_status load_file(const char *path, const char *similar_recipe, definition *loaded)
{
    char *text = NULL;
    size_t bytes = 0;
    stk_status status = cli_is_address(path) ? cli_read_file(path, LARGEST_FILE, &text, &bytes)
                                             : read_local(path, similar_recipe, &text, &bytes);

    if (status == STK_OK)
        status = stk_graph_load(text, bytes, &loaded->graph, &loaded->options);
    free(text);
    return status;
}

static stk_status load(const cli_pipeline_args *args, definition *loaded)
{
    const bool looks_like_a_path = strpbrk(args->pipeline, "./") != NULL;
    const char *meant = NULL;

    for (const cli_recipe *recipe = cli_recipes; recipe->name; recipe++) {
        meant = stk_closer_name(args->pipeline, meant, recipe->name);
        if (strcmp(recipe->name, args->pipeline) != 0 || recipe->gpu != args->gpu)
            continue;
        if (!args->data)
            return stk_fail(STK_ERROR_ARGUMENT, "the recipe '%s' needs --data FOLDER",
                            recipe->name);
        return stk_graph_load(recipe->json, strlen(recipe->json), &loaded->graph, &loaded->options);
    }
    STK_TRY(load_file(args->pipeline, looks_like_a_path ? NULL : meant, loaded));
    if (args->gpu)
        return stk_fail(STK_ERROR_ARGUMENT,
                        "--gpu is for recipes: a file says where its nodes run");
    return STK_OK;
}

static void apply_settings(const cli_pipeline_args *args, stk_options *options)
{
    const stk_options ours = cli_engine_options();

    options->warn = ours.warn;
    options->progress = ours.progress;
    if (args->batch_size)
        options->batch_size = (int)args->batch_size;
    if (args->threads)
        options->num_threads = (int)args->threads;
    if (args->seed >= 0)
        options->seed = args->seed;
    if (args->device_id >= 0)
        options->device_id = (int)args->device_id;
    if (args->concurrency >= 0)
        options->concurrency = (stk_concurrency)args->concurrency;
    if (args->queue_policy >= 0)
        options->queue_policy = (stk_queue_policy)args->queue_policy;
    if (args->stream_policy >= 0)
        options->stream_policy = (stk_stream_policy)args->stream_policy;
    if (args->max_streams)
        options->max_streams = (int)args->max_streams;
}

static bool is_recipe(const char *name)
{
    const cli_recipe *recipe = cli_recipes;

    while (recipe->name && strcmp(recipe->name, name) != 0)
        recipe++;
    return recipe->name != NULL;
}

static cli_media media_of_recipe(const char *name)
{
    return !strcmp(name, "video") ? CLI_VIDEOS : !strcmp(name, "speech") ? CLI_AUDIO : CLI_IMAGES;
}

static stk_status refuse_other_media(const cli_pipeline_args *args)
{
    const cli_census census =
        cli_take_census(&(cli_data_args){.data = {&args->data, 1}, .format = CLI_UNKNOWN});
    const cli_media wanted = media_of_recipe(args->pipeline), found = cli_most_common(&census);
    char shown[PATH_MAX];

    if (census.of[wanted] || !census.of[found])
        return STK_OK;
    snprintf(shown, sizeof shown, "%s", args->data);
    stk_hide_secrets(shown);
    return stk_fail(STK_ERROR_DATA, "the recipe '%s' is for %s, but '%s' has %s; use %s",
                    args->pipeline, cli_media_infos[wanted].name, shown,
                    cli_media_infos[found].name, cli_media_infos[found].recipes);
}

/* Looking at the data only after a failure costs a sound run nothing. */
stk_status cli_explain_failure(const cli_pipeline_args *args, stk_status status)
{
    if (!args->data || !is_recipe(args->pipeline) || cli_interrupted())
        return status;
    /* A recipe takes one file of other media for a folder that it cannot list. */
    if (status != STK_ERROR_DATA &&
        (status != STK_ERROR_IO || cli_format_by_name(args->data) != CLI_ONE_FILE))
        return status;
    char *message = strdup(stk_last_error());
    if (!message)
        return status;
    const stk_status refusal = refuse_other_media(args);
    status = refusal != STK_OK ? refusal : stk_fail(status, "%s", message);
    free(message);
    return status;
}

typedef stk_status builder(const stk_graph *, const stk_options *, stk_pipeline **);

static stk_status build(const cli_pipeline_args *args, builder *make, stk_pipeline **pipeline)
{
    definition loaded = {.options.size = sizeof(stk_options)};

    STK_TRY(cli_load_plugins(&args->plugin));
    stk_status status = load(args, &loaded);
    if (status == STK_OK && args->data)
        status = cli_point_at_data(&loaded.graph, &loaded.options, args->data);
    if (status == STK_OK) {
        apply_settings(args, &loaded.options);
        status = make(loaded.graph, &loaded.options, pipeline);
    }
    stk_graph_destroy(loaded.graph);
    cli_end_progress();
    return cli_explain_failure(args, status);
}

static stk_status refuse_inputs(stk_pipeline *pipeline)
{
    for (int i = 0; i < stk_pipeline_node_count(pipeline); i++) {
        stk_node_info node = {.size = sizeof node};
        STK_TRY(stk_pipeline_node(pipeline, i, &node));
        if (node.op->traits & STK_OP_FED)
            return stk_fail(STK_ERROR_ARGUMENT,
                            "'%s' is an external source, which only a program can feed", node.name);
    }
    return STK_OK;
}

stk_status cli_open_pipeline(const cli_pipeline_args *args, stk_pipeline **pipeline)
{
    STK_TRY(build(args, stk_pipeline_create, pipeline));
    const stk_status status = refuse_inputs(*pipeline);
    if (status != STK_OK) {
        stk_pipeline_destroy(*pipeline);
        *pipeline = NULL;
    }
    return status;
}

stk_status cli_plan_pipeline(const cli_pipeline_args *args, stk_pipeline **pipeline)
{
    return build(args, stk_pipeline_plan, pipeline);
}
