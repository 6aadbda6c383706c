/* What kind of data a name stands for. */
#ifndef CLI_DATA_FORMATS_H
#define CLI_DATA_FORMATS_H

#include "data/files.h"
#include "data/media.h"

/* From CLI_FOLDER to CLI_TFRECORD, in the order of --format's words. A zip archive is a folder. */
typedef enum {
    CLI_UNKNOWN = -1,
    CLI_FOLDER,
    CLI_LIST,
    CLI_TAR,
    CLI_TFRECORD,
    CLI_ONE_FILE
} cli_format;

#define CLI_IMAGE_FEATURE "image/encoded"

cli_format cli_format_by_name(const char *name);

static inline bool cli_is_sharded(cli_format format)
{
    return format == CLI_TAR || format == CLI_TFRECORD;
}

/* Asks a service only if the name does not tell. */
stk_status cli_is_folder(const char *name, bool *is_folder);

typedef struct cli_shards {
    cli_format format; /* CLI_UNKNOWN is for the names to settle */
    cli_names names;
} cli_shards;

/* Adds the shards in a folder, or those that a name or a pattern stands for; perhaps none. */
stk_status cli_find_shards(const char *name, cli_shards *shards);

#endif
