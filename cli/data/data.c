#include "data/data.h"

#include "terminal/output.h"

#include <fnmatch.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef enum { GUESSED = -1, FOLDER, LIST, TAR, TFRECORD } data_format;

#define OPTION(kind, ...) CLI_OPTION(kind, cli_data_args, __VA_ARGS__)

const cli_option cli_data_options[] = {
    OPTION(OPERAND, data, .placeholder = "DATA", .required = true,
           .help =
               "A folder of images or of shards, an image, a file list, or tar or TFRecord shards, "
               "as one path or a quoted pattern: 'train-*.tar' or 'train-{000..146}.tar'."),
    OPTION(WORD, format, .value = GUESSED, .words = STK_WORDS("folder", "list", "tar", "tfrecord"),
           .help = "What DATA is, where its name does not tell."),
    OPTION(TEXT, part, .placeholder = "NAME",
           .help = "The image's extension in a tar sample, or its feature in a record. By default, "
                   "any image extension, and image/encoded."),
    OPTION(TEXT, root, .placeholder = "FOLDER",
           .help = "Where a list's paths start. By default, the list's folder."),
    OPTION(NUMBER, threads, .min = 1, .max = 1024,
           .help = "Workers. By default, as many as 'stoker info' shows."),
    {0},
};

static const struct {
    const char *pattern;
    data_format format;
} names[] = {
    {"*.tar", TAR},
    {"*.txt", LIST},
    {"*.csv", LIST},
    {"*.lst", LIST},
    {"*.tfrec", TFRECORD},
    {"*.tfrecord", TFRECORD},
    {"*.tfrecords", TFRECORD},
    {"*-of-*[0-9]", TFRECORD},
};

static const char image_parts[] = "jpg;jpeg;png;webp;tif;tiff;gif;bmp;pnm;ppm;pgm;pbm";

typedef struct {
    const cli_data_args *args;
    const cli_data_visitor *visitor;
} request;

static stk_status connect_nodes(stk_graph *graph, const stk_node_spec *reader,
                                stk_node_spec consumer)
{
    stk_port bytes, output;

    STK_TRY(stk_graph_add(graph, reader, &bytes));
    consumer.inputs = &bytes;
    consumer.input_count = 1;
    STK_TRY(stk_graph_add(graph, &consumer, &output));
    return stk_graph_add_output(graph, output);
}

static stk_status visit(const request *r, const char *reader, const stk_arg *args)
{
    const stk_node_spec spec = {.size = sizeof spec, .op = reader, .args = args};
    stk_graph *graph = NULL;
    stk_pipeline *pipeline = NULL;

    STK_TRY(stk_graph_create(&graph));
    stk_status status = connect_nodes(graph, &spec, r->visitor->consumer);
    if (status == STK_OK)
        status = stk_pipeline_create(graph, r->visitor->options, &pipeline);
    stk_graph_destroy(graph);
    if (status == STK_OK)
        status = r->visitor->take(r->visitor->context, pipeline);
    stk_pipeline_destroy(pipeline);
    cli_end_progress();
    return status;
}

static stk_status visit_shards(const request *r, data_format format, stk_strings paths)
{
    const char *part = r->args->part;
    const stk_arg where = {format == TAR ? "paths" : "path", STK_ARG_STRINGS, .strings = paths};

    if (format == TAR)
        return visit(r, "readers.webdataset",
                     STK_ARGS(STK_TEXT("name", CLI_READER), where,
                              STK_TEXT("ext", part ? part : image_parts),
                              STK_NUMBERS("case_sensitive_extensions", false)));
    return visit(r, "readers.tfrecord",
                 STK_ARGS(STK_TEXT("name", CLI_READER), where,
                          STK_TEXT("features", part ? part : "image/encoded"),
                          STK_NUMBERS("dtypes", STK_UINT8), STK_NUMBERS("ranks", 0),
                          STK_NUMBERS("default_sizes", -1)));
}

/* One shard that the reader refuses must not hide what is in the others. */
static stk_status visit_sound_shards(const request *r, data_format format, stk_strings paths)
{
    const stk_status status = visit_shards(r, format, paths);

    if (status != STK_ERROR_DATA || !r->visitor->pass_over)
        return status;
    if (paths.count == 1)
        r->visitor->pass_over(r->visitor->context, paths.at[0]);
    for (int64_t i = 0; i < paths.count && paths.count > 1; i++)
        STK_TRY(visit_sound_shards(r, format, (stk_strings){&paths.at[i], 1}));
    return STK_OK;
}

static stk_status visit_found(const request *r, data_format format, glob_t *found)
{
    const stk_strings paths = {(const char *const *)found->gl_pathv, (int64_t)found->gl_pathc};
    const stk_status status = visit_sound_shards(r, format, paths);

    globfree(found);
    return status;
}

/* What matches no file goes to the reader as it is, which expands ranges. */
static stk_status visit_pattern(const request *r, data_format format)
{
    glob_t found;

    if (glob(r->args->data, GLOB_NOCHECK | GLOB_NOESCAPE, NULL, &found) != 0)
        return cli_out_of_memory();
    return visit_found(r, format, &found);
}

/* A pattern for the `entries` of a folder, whose own name is matched to the letter. */
static char *pattern_in(const char *folder, const char *entries)
{
    char *pattern = malloc(strlen(folder) * strlen("[*]") + strlen(entries) + sizeof "/");
    char *end = pattern;

    if (!pattern)
        return NULL;
    for (; *folder; folder++)
        end += sprintf(end, strchr("*?[", *folder) ? "[%c]" : "%c", *folder);
    sprintf(end, "/%s", entries);
    return pattern;
}

/* Gives `otherwise` if the folder has no shards of that format. */
static stk_status visit_shards_in_folder(const request *r, data_format format, stk_status otherwise)
{
    for (size_t i = 0; i < CLI_COUNT(names); i++) {
        glob_t found;
        if (names[i].format == LIST || (format != GUESSED && format != names[i].format))
            continue;
        char *pattern = pattern_in(r->args->data, names[i].pattern);
        if (!pattern)
            return cli_out_of_memory();
        const bool has_shards = glob(pattern, GLOB_NOESCAPE, NULL, &found) == 0;
        free(pattern);
        if (has_shards)
            return visit_found(r, names[i].format, &found);
    }
    return otherwise;
}

static stk_status visit_folder(const request *r, data_format format)
{
    const char *path = r->args->data;

    if (format == TAR || format == TFRECORD || r->args->part)
        return visit_shards_in_folder(r, format,
                                      stk_fail(STK_ERROR_DATA, "'%s' holds no such shards", path));
    const stk_status status = visit(r, "readers.file",
                                    STK_ARGS(STK_TEXT("name", CLI_READER),
                                             STK_TEXT("file_root", path), STK_NUMBERS("flat", 1)));
    if (status == STK_ERROR_DATA && format == GUESSED)
        return visit_shards_in_folder(r, GUESSED, status);
    return status;
}

static stk_status visit_list(const request *r)
{
    const stk_arg root = STK_TEXT("file_root", r->args->root);

    if (r->args->part)
        return stk_fail(STK_ERROR_ARGUMENT, "--part is for shards, not for a file list");
    return visit(r, "readers.file",
                 STK_ARGS(STK_TEXT("name", CLI_READER), STK_TEXT("file_list", r->args->data),
                          r->args->root ? root : (stk_arg){0}));
}

static bool is_named_like_an_image(const char *path)
{
    const char *dot = strrchr(path, '.');

    for (const char *part = image_parts; dot && *part; part += *part == ';') {
        const size_t length = strcspn(part, ";");
        if (strlen(dot + 1) == length && strncasecmp(dot + 1, part, length) == 0)
            return true;
        part += length;
    }
    return false;
}

static stk_status visit_image(const request *r)
{
    if (r->args->part)
        return stk_fail(STK_ERROR_ARGUMENT, "--part is for shards, not for an image");
    return visit(r, "readers.file",
                 STK_ARGS(STK_TEXT("name", CLI_READER), STK_TEXT("files", r->args->data)));
}

static data_format format_by_name(const char *path)
{
    for (size_t i = 0; i < CLI_COUNT(names); i++)
        if (fnmatch(names[i].pattern, path, FNM_CASEFOLD) == 0)
            return names[i].format;
    return GUESSED;
}

stk_status cli_visit_data(const cli_data_args *args, const cli_data_visitor *visitor)
{
    const request r = {args, visitor};
    struct stat info;
    const bool exists = stat(args->data, &info) == 0;
    const bool is_folder = exists && S_ISDIR(info.st_mode);
    const data_format format =
        args->format == GUESSED && !is_folder ? format_by_name(args->data) : args->format;

    if (format == LIST)
        return visit_list(&r);
    if (args->root)
        return stk_fail(STK_ERROR_ARGUMENT, "--root is for a file list");
    if (is_folder || format == FOLDER)
        return visit_folder(&r, format);
    if (format != GUESSED && exists)
        return visit_sound_shards(&r, format, (stk_strings){&args->data, 1});
    if (format != GUESSED)
        return visit_pattern(&r, format);
    if (exists && is_named_like_an_image(args->data))
        return visit_image(&r);
    if (!strpbrk(args->data, "*?[{") && stat(args->data, &info) != 0)
        return cli_fail_file("read", args->data);
    return stk_fail(STK_ERROR_ARGUMENT,
                    "the name '%s' does not tell what it is; add --format list, tar or tfrecord",
                    args->data);
}
