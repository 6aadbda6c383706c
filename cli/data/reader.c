#include "data/reader.h"

#include "data/formats.h"
#include "data/split_reader.h"
#include "terminal/output.h"

#include <stdlib.h>
#include <stoker/op.h>
#include <string.h>

typedef struct {
    json_t *document, *node, *args;
    size_t number;
} reader;

/* In the form of a pipeline's file that holds any bytes. */
static json_t *hexadecimal(const char *path)
{
    char *digits = calloc(strlen(path) + 1, 2);

    for (size_t i = 0; digits && path[i]; i++)
        snprintf(digits + 2 * i, 3, "%02x", (unsigned char)path[i]);
    json_t *text = json_pack("{ss}", "hex", digits);
    free(digits);
    return text;
}

static stk_status set(json_t *object, const char *key, json_t *value)
{
    return json_object_set_new(object, key, value) == 0 ? STK_OK : cli_out_of_memory();
}

static void remove_keys(json_t *object, const char *const *keys)
{
    for (; *keys; keys++)
        json_object_del(object, *keys);
}

static bool is_op(const json_t *node, const char *name)
{
    return strcmp(json_string_value(json_object_get(node, "op")), name) == 0;
}

static bool has_root(const json_t *node)
{
    return json_object_get(json_object_get(node, "args"), "file_root") != NULL;
}

static bool reads_shards(const json_t *node)
{
    return is_op(node, "readers.webdataset") || is_op(node, "readers.tfrecord");
}

static bool reads_videos(const json_t *node)
{
    return is_op(node, "readers.video_clips") || is_op(node, "readers.video") ||
           is_op(node, "experimental.readers.video");
}

static int count_nodes(json_t *document, bool (*is_wanted)(const json_t *), reader *last)
{
    json_t *node = NULL;
    size_t number = 0;
    int count = 0;

    json_array_foreach(json_object_get(document, "nodes"), number, node)
    {
        if (is_wanted(node)) {
            *last = (reader){document, node, json_object_get(node, "args"), number};
            count++;
        }
    }
    return count;
}

static bool decodes_audio(const json_t *node)
{
    return is_op(node, "decoders.audio");
}

static cli_media media_of(const reader *r)
{
    if (reads_videos(r->node))
        return CLI_VIDEOS;
    return count_nodes(r->document, decodes_audio, &(reader){0}) ? CLI_AUDIO : CLI_IMAGES;
}

/* Shards. */

static stk_status add_video_decoder(const reader *r)
{
    if (!is_op(r->node, "readers.video_clips"))
        return stk_fail(STK_ERROR_ARGUMENT,
                        "--data can put shards in the place of readers.video_clips, but not of %s",
                        json_string_value(json_object_get(r->node, "op")));
    return cli_split_clip_reader(r->document, r->number);
}

/* A shard's labels have no usual form, so only its media are read. */
static stk_status become_shard_reader(const reader *r, cli_format format)
{
    json_t *outputs = json_object_get(r->document, "outputs");
    const cli_media media = media_of(r);
    const char *parts = cli_media_infos[media].parts;

    if (media != CLI_IMAGES && format != CLI_TAR)
        return stk_fail(STK_ERROR_ARGUMENT, "--data takes %s in tar shards, not in TFRecords",
                        cli_media_infos[media].name);
    if (media == CLI_VIDEOS)
        STK_TRY(add_video_decoder(r));
    for (size_t i = json_array_size(outputs); i-- > 0;) {
        const json_t *from = json_object_get(json_array_get(outputs, i), "from");
        if (json_integer_value(json_array_get(from, 0)) == (json_int_t)r->number &&
            json_integer_value(json_array_get(from, 1)) > 0)
            json_array_remove(outputs, i);
    }
    remove_keys(r->args, STK_WORDS("file_root", "flat", "file_filters", "case_sensitive_filter"));
    json_t *more = format == CLI_TAR
                       ? json_pack("{s[s] sb}", "ext", parts, "case_sensitive_extensions", 0)
                       : json_pack("{s[s] s[i] s[i] s[i]}", "features", CLI_IMAGE_FEATURE, "dtypes",
                                   STK_UINT8, "ranks", 0, "default_sizes", -1);
    if (json_object_update_new(r->args, more) != 0)
        return cli_out_of_memory();
    return set(r->node, "op",
               json_string(format == CLI_TAR ? "readers.webdataset" : "readers.tfrecord"));
}

static stk_status set_shards(const reader *r, const cli_shards *shards)
{
    if (!reads_shards(r->node))
        STK_TRY(become_shard_reader(r, shards->format));
    remove_keys(r->args, STK_WORDS("index_paths", "index_path", "manifest"));
    json_t *paths = json_array();
    STK_TRY(set(r->args, shards->format == CLI_TAR ? "paths" : "path", paths));
    for (int64_t i = 0; i < shards->names.count; i++)
        if (json_array_append_new(paths, hexadecimal(shards->names.at[i])) != 0)
            return cli_out_of_memory();
    return STK_OK;
}

static stk_status read_shards(const reader *r, cli_format format, const char *data)
{
    cli_shards shards = {.format = format};
    stk_status status = cli_find_shards(data, &shards);

    if (status == STK_OK)
        status = shards.names.count ? set_shards(r, &shards)
                                    : stk_fail(STK_ERROR_DATA, "'%s' holds no such shards", data);
    cli_free_names(&shards.names);
    return status;
}

/* Files. */

static bool has_only_shards(const cli_names *files, cli_media media)
{
    bool has_shards = false;

    for (int64_t i = 0; i < files->count; i++) {
        const char *name = strrchr(files->at[i], '/');
        if (cli_media_by_name(name) == media)
            return false;
        has_shards |= cli_is_sharded(cli_format_by_name(name));
    }
    return has_shards;
}

/* Files without folders are one class. What cannot be listed is left for the reader to refuse. */
static stk_status read_folder(const reader *r, const char *data)
{
    cli_names files = {0};
    const stk_status status = cli_list_folder(data, &files);
    const bool is_flat = status == STK_OK && !files.skipped_folders;
    const cli_media media = media_of(r);
    /* Filters may ask for files of any name. For audio they only add the usual ones. */
    const bool takes_usual_files = media == CLI_AUDIO || !json_object_get(r->args, "file_filters");
    const bool is_sharded = is_flat && takes_usual_files && has_only_shards(&files, media);

    cli_free_names(&files);
    if (status == STK_ERROR_MEMORY)
        return status;
    if (is_sharded)
        return read_shards(r, CLI_UNKNOWN, data);
    return is_flat ? set(r->args, "flat", json_true()) : STK_OK;
}

/* The label keeps the reader's outputs as they are. */
static stk_status read_one_file(const reader *r, const char *data)
{
    remove_keys(r->args, STK_WORDS("file_root", "flat"));
    STK_TRY(set(r->args, "labels", json_pack("[i]", 0)));
    return set(r->args, reads_videos(r->node) ? "filenames" : "files",
               json_pack("[o]", hexadecimal(data)));
}

static bool finds_its_files(const reader *r)
{
    for (const char *const *key = STK_WORDS("files", "filenames", "file_list", "dir_filters"); *key;
         key++)
        if (json_object_get(r->args, *key))
            return false;
    return is_op(r->node, "readers.file") || reads_videos(r->node);
}

static stk_status read_files(const reader *r, const char *data)
{
    bool is_folder = false;

    STK_TRY(set(r->args, "file_root", hexadecimal(data)));
    if (!finds_its_files(r))
        return STK_OK;
    STK_TRY(cli_is_folder(data, &is_folder));
    const cli_format format = is_folder ? CLI_FOLDER : cli_format_by_name(data);
    if (cli_is_sharded(format))
        return read_shards(r, format, data);
    if (format == CLI_ONE_FILE && media_of(r) != CLI_IMAGES &&
        cli_media_by_name(data) == media_of(r))
        return read_one_file(r, data);
    if (format != CLI_LIST)
        return read_folder(r, data);
    remove_keys(r->args, STK_WORDS("file_root", "flat"));
    return set(r->args, "file_list", hexadecimal(data));
}

static stk_status replace_data(json_t *document, const char *data)
{
    reader r = {0};
    int count = count_nodes(document, has_root, &r);

    if (count == 1)
        return read_files(&r, data);
    if (count == 0 && (count = count_nodes(document, reads_shards, &r)) == 1)
        return read_shards(&r, is_op(r.node, "readers.tfrecord") ? CLI_TFRECORD : CLI_TAR, data);
    return stk_fail(STK_ERROR_ARGUMENT,
                    "--data needs one reader with a file_root or with shards, and this pipeline "
                    "has %d",
                    count);
}

/* A graph cannot be changed, so it goes through JSON once more. */
stk_status cli_point_at_data(stk_graph **graph, stk_options *options, const char *data)
{
    char *text = NULL;

    STK_TRY(stk_graph_save(*graph, options, &text));
    json_t *document = json_loads(text, 0, NULL);
    stk_text_free(text);
    stk_graph_destroy(*graph);
    *graph = NULL;

    stk_status status = document ? replace_data(document, data) : cli_out_of_memory();
    if (status == STK_OK) {
        text = json_dumps(document, JSON_COMPACT);
        status = text ? stk_graph_load(text, strlen(text), graph, options) : cli_out_of_memory();
        free(text);
    }
    json_decref(document);
    return status;
}
