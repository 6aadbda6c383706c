/* What kind of data a name stands for. */
#ifndef CLI_DATA_FORMATS_H
#define CLI_DATA_FORMATS_H

#include "data/files.h"

/* From CLI_FOLDER to CLI_TFRECORD, in the order of --format's words. A zip archive is a folder. */
typedef enum {
    CLI_UNKNOWN = -1,
    CLI_FOLDER,
    CLI_LIST,
    CLI_TAR,
    CLI_TFRECORD,
    CLI_IMAGE,
    CLI_VIDEO
} cli_format;

#define CLI_IMAGE_PARTS "jpg;jpeg;png;webp;tif;tiff;gif;bmp;pnm;ppm;pgm;pbm"
#define CLI_IMAGE_FEATURE "image/encoded"
#define CLI_VIDEO_PARTS "mp4;m4v;mov;3gp;mkv;webm;avi;ts;mts;m2ts;flv;ivf"

/* Takes the first extension off such a list, and gives it as a pattern: "*.jpg". */
const char *cli_next_pattern(const char **parts, char pattern[16]);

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
