#include "data/formats.h"

#include "command.h"

#include <string.h>

static const struct {
    const char *pattern;
    cli_format format;
} endings[] = {
    {"*.tar", CLI_TAR},
    {"*.tar.gz", CLI_TAR},
    {"*.tgz", CLI_TAR},
    {"*.tar.zst", CLI_TAR},
    {"*.txt", CLI_LIST},
    {"*.csv", CLI_LIST},
    {"*.lst", CLI_LIST},
    {"*.zip", CLI_FOLDER},
    {"*.tfrec", CLI_TFRECORD},
    {"*.tfrecord", CLI_TFRECORD},
    {"*.tfrecords", CLI_TFRECORD},
    {"*.tfrec*.gz", CLI_TFRECORD},
    {"*.tfrec*.zst", CLI_TFRECORD},
    {"*-of-*[0-9].zst", CLI_TFRECORD},
    {"*-of-*[0-9]", CLI_TFRECORD},
    {"*-of-*[0-9].gz", CLI_TFRECORD},
};

cli_format cli_format_by_name(const char *name)
{
    /* First, or "tour-of-rome.mp4" would be a TFRecord. */
    if (cli_media_by_name(name) != CLI_NO_MEDIA)
        return CLI_ONE_FILE;
    for (size_t i = 0; i < CLI_COUNT(endings); i++)
        if (cli_is_named(name, endings[i].pattern))
            return endings[i].format;
    return CLI_UNKNOWN;
}

stk_status cli_is_folder(const char *name, bool *is_folder)
{
    const bool is_address = cli_is_address(name);
    stk_file_info info = {0};

    *is_folder = false;
    if (is_address && (cli_is_named(name, "*[*{]*") || cli_format_by_name(name) != CLI_UNKNOWN))
        return STK_OK;
    const stk_status status = cli_look_up(name, &info);
    *is_folder = status == STK_OK && info.kind == STK_FILE_FOLDER;
    return is_address ? status : STK_OK;
}

/* Takes those with the first ending that any has, since the others may be copies. */
static stk_status pick_shards(const cli_names *files, cli_shards *shards)
{
    const int64_t before = shards->names.count;

    for (size_t i = 0; i < CLI_COUNT(endings) && shards->names.count == before; i++) {
        const cli_format format = endings[i].format;
        if (!cli_is_sharded(format) || (shards->format != CLI_UNKNOWN && shards->format != format))
            continue;
        for (int64_t k = 0; k < files->count; k++)
            if (cli_is_named(strrchr(files->at[k], '/'), endings[i].pattern) &&
                cli_media_by_name(files->at[k]) == CLI_NO_MEDIA) {
                shards->format = format;
                STK_TRY(cli_add_name(&shards->names, files->at[k]));
            }
    }
    return STK_OK;
}

stk_status cli_find_shards(const char *name, cli_shards *shards)
{
    cli_names files = {0};
    bool is_folder = false;

    STK_TRY(cli_is_folder(name, &is_folder));
    if (!is_folder) {
        if (shards->format == CLI_UNKNOWN && cli_is_sharded(cli_format_by_name(name)))
            shards->format = cli_format_by_name(name);
        return cli_is_sharded(shards->format) ? cli_match_files(name, &shards->names) : STK_OK;
    }
    stk_status status = cli_list_folder(name, &files);
    if (status == STK_OK)
        status = pick_shards(&files, shards);
    cli_free_names(&files);
    return status;
}
