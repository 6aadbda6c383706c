#include "data/data.h"

#include "terminal/output.h"

#include <string.h>
#include <unistd.h>

enum { MOST_ARGS = 16 };

#define OPTION(kind, ...) CLI_OPTION(kind, cli_data_args, __VA_ARGS__)

const cli_option cli_data_options[] = {
    OPTION(OPERANDS, data, .placeholder = "DATA", .required = true,
           .help = "By path or address: a folder of files or of shards, a zip archive, one file, "
                   "a file list, or tar or TFRecord shards. Those may be several, or a quoted "
                   "pattern: 'train-*.tar' or 'train-{000..146}.tar'."),
    OPTION(WORD, format, .value = CLI_UNKNOWN,
           .words = STK_WORDS("folder", "list", "tar", "tfrecord"),
           .help = "What DATA is, where its name does not tell."),
    OPTION(TEXT, part, .placeholder = "NAME",
           .help = "The file's extension in a tar sample, or its feature in a record. By default, "
                   "any usual extension, and image/encoded."),
    OPTION(TEXT, root, .placeholder = "FOLDER",
           .help = "Where a list's paths start. By default, the list's folder."),
    OPTION(TEXT, label_kind, .placeholder = "KIND",
           .help = "What a list's labels are: integer, which is the default, name or float."),
    OPTION(NUMBER, threads, .min = 1, .max = 1024,
           .help = "Workers. By default, as many as 'stoker info' shows."),
    {0},
};

typedef struct {
    const cli_data_args *args;
    const cli_data_visitor *visitor;
    const char *name; /* the first */
    cli_shards *shards;
} request;

static stk_status connect_nodes(stk_graph *graph, const stk_node_spec *reader,
                                stk_node_spec consumer)
{
    stk_port bytes, output;

    STK_TRY(stk_graph_add(graph, reader, &bytes));
    if (!consumer.op)
        return stk_graph_add_output(graph, bytes);
    consumer.inputs = &bytes;
    consumer.input_count = 1;
    STK_TRY(stk_graph_add(graph, &consumer, &output));
    return stk_graph_add_output(graph, output);
}

static stk_status visit(const request *r, const char *reader, const stk_arg *args,
                        stk_node_spec consumer)
{
    const stk_node_spec spec = {.size = sizeof spec, .op = reader, .args = args};
    stk_graph *graph = NULL;
    stk_pipeline *pipeline = NULL;

    STK_TRY(stk_graph_create(&graph));
    stk_status status = connect_nodes(graph, &spec, consumer);
    if (status == STK_OK)
        status = stk_pipeline_create(graph, r->visitor->options, &pipeline);
    stk_graph_destroy(graph);
    if (status == STK_OK)
        status = r->visitor->take(r->visitor->context, pipeline);
    stk_pipeline_destroy(pipeline);
    cli_end_progress();
    return status;
}

static int append_args(stk_arg all[MOST_ARGS], int count, const stk_arg *more)
{
    for (; more && more->name && count < MOST_ARGS - 1; more++)
        all[count++] = *more;
    return count;
}

static stk_status visit_files(const request *r, const stk_arg *args)
{
    const cli_data_visitor *visitor = r->visitor;
    stk_arg all[MOST_ARGS] = {0};

    if (!visitor->file_reader)
        return visit(r, "readers.file", args, visitor->consumer);
    append_args(all, append_args(all, 0, args), visitor->consumer.args);
    return visit(r, visitor->file_reader, all, (stk_node_spec){0});
}

static stk_status visit_shards(const request *r, cli_format format, stk_strings paths)
{
    const char *part = r->args->part;
    const cli_media_info *media = &cli_media_infos[r->visitor->media];
    const stk_arg where = {format == CLI_TAR ? "paths" : "path", STK_ARG_STRINGS, .strings = paths};

    if (format == CLI_TAR)
        return visit(r, "readers.webdataset",
                     STK_ARGS(STK_TEXT("name", CLI_READER), where,
                              STK_TEXT("ext", part ? part : media->parts),
                              STK_NUMBERS("case_sensitive_extensions", false)),
                     r->visitor->consumer);
    if (r->visitor->media != CLI_IMAGES && !part)
        return stk_fail(STK_ERROR_ARGUMENT, "give --part, the feature that holds %s", media->one);
    return visit(r, "readers.tfrecord",
                 STK_ARGS(STK_TEXT("name", CLI_READER), where,
                          STK_TEXT("features", part ? part : CLI_IMAGE_FEATURE),
                          STK_NUMBERS("dtypes", STK_UINT8), STK_NUMBERS("ranks", 0),
                          STK_NUMBERS("default_sizes", -1)),
                 r->visitor->consumer);
}

/* One shard that the reader refuses must not hide what is in the others. */
static stk_status visit_sound_shards(const request *r, cli_format format, stk_strings paths)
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

stk_status cli_find_data_shards(const cli_data_args *args, cli_shards *shards)
{
    shards->format = args->format;
    for (int64_t i = 0; i < args->data.count; i++) {
        const char *name = args->data.at[i];
        const cli_format named =
            args->format == CLI_UNKNOWN && i > 0 ? cli_format_by_name(name) : CLI_UNKNOWN;
        const int64_t before = shards->names.count;
        if (named == CLI_UNKNOWN || named == shards->format)
            STK_TRY(cli_find_shards(name, shards));
        if (args->data.count > 1 && shards->names.count == before)
            return stk_fail(
                STK_ERROR_ARGUMENT,
                "only shards of one format may be several, so '%s' is one argument too many",
                args->data.at[i ? i : 1]);
    }
    return STK_OK;
}

static stk_status visit_all_shards(const request *r)
{
    STK_TRY(cli_find_data_shards(r->args, r->shards));
    if (r->shards->names.count == 0)
        return stk_fail(STK_ERROR_DATA, "'%s' holds no such shards", r->name);
    return visit_sound_shards(r, r->shards->format, cli_strings(&r->shards->names));
}

/* For images, the reader's own filters hold, as they do in training. */
static stk_status visit_files_in_folder(const request *r)
{
    const cli_media media = r->visitor->media;
    cli_patterns patterns;
    const int count = cli_make_patterns(cli_media_infos[media].parts, &patterns);
    const stk_arg filters = {"file_filters", STK_ARG_STRINGS, .strings = {patterns.at, count}};

    return visit_files(r, STK_ARGS(STK_TEXT("name", CLI_READER), STK_TEXT("file_root", r->name),
                                   STK_NUMBERS("flat", 1),
                                   media == CLI_IMAGES ? (stk_arg){0} : filters));
}

/* Looks for shards only if it has no files to visit. */
static stk_status visit_folder(const request *r)
{
    char cause[1024];
    const stk_status status = visit_files_in_folder(r);

    if (status != STK_ERROR_DATA || r->args->format != CLI_UNKNOWN)
        return status;
    snprintf(cause, sizeof cause, "%s", stk_last_error());
    STK_TRY(cli_find_data_shards(r->args, r->shards));
    if (r->shards->names.count == 0)
        return stk_fail(status, "%s", cause);
    return visit_sound_shards(r, r->shards->format, cli_strings(&r->shards->names));
}

static stk_status visit_list(const request *r)
{
    const stk_arg root = STK_TEXT("file_root", r->args->root);
    const char *kind = r->args->label_kind ? r->args->label_kind : "integer";

    if (r->args->part)
        return stk_fail(STK_ERROR_ARGUMENT, "--part is for shards, not for a file list");
    return visit_files(r,
                       STK_ARGS(STK_TEXT("name", CLI_READER), STK_TEXT("file_list", r->name),
                                STK_TEXT("label_kind", kind), r->args->root ? root : (stk_arg){0}));
}

static stk_status visit_file(const request *r)
{
    if (r->args->part)
        return stk_fail(STK_ERROR_ARGUMENT, "--part is for shards, not for %s",
                        cli_media_infos[r->visitor->media].one);
    return visit_files(r, STK_ARGS(STK_TEXT("name", CLI_READER), STK_TEXT("files", r->name)));
}

stk_status cli_find_data_format(const cli_data_args *args, cli_format *format)
{
    bool is_folder = false;

    if (args->format != CLI_LIST)
        STK_TRY(cli_is_folder(args->data.at[0], &is_folder));
    *format = args->format != CLI_UNKNOWN ? args->format
              : is_folder                 ? CLI_FOLDER
                                          : cli_format_by_name(args->data.at[0]);
    return STK_OK;
}

stk_status cli_visit_data(const cli_data_args *args, const cli_data_visitor *visitor,
                          cli_shards *shards)
{
    const request r = {args, visitor, args->data.at[0], shards};
    cli_format format = CLI_UNKNOWN;

    STK_TRY(cli_find_data_format(args, &format));
    const bool exists = cli_is_address(r.name) || access(r.name, F_OK) == 0;

    if (format == CLI_LIST && args->data.count == 1)
        return visit_list(&r);
    if (args->root || args->label_kind)
        return stk_fail(STK_ERROR_ARGUMENT, "%s is for a file list",
                        args->root ? "--root" : "--label-kind");
    if (cli_is_sharded(format) || args->data.count > 1 || (format == CLI_FOLDER && args->part))
        return visit_all_shards(&r);
    if (format == CLI_FOLDER)
        return visit_folder(&r);
    if (format == CLI_ONE_FILE && exists)
        return visit_file(&r);
    if (!strpbrk(r.name, "*?[{") && !exists)
        return cli_fail_file("read", r.name);
    return stk_fail(STK_ERROR_ARGUMENT,
                    "the name '%s' does not tell what it is; add --format list, tar or tfrecord",
                    r.name);
}
