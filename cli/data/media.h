/* What the samples of a data set are. */
#ifndef CLI_DATA_MEDIA_H
#define CLI_DATA_MEDIA_H

/* In the order of --media's words. */
typedef enum { CLI_NO_MEDIA = -1, CLI_IMAGES, CLI_VIDEOS, CLI_AUDIO, CLI_MEDIA_COUNT } cli_media;

typedef struct cli_media_info {
    const char *name, *one; /* "videos", and "a video" */
    const char *parts;      /* its extensions, as readers.webdataset takes them */
    const char *recipes;    /* follows "use" in a message */
} cli_media_info;

extern const cli_media_info cli_media_infos[CLI_MEDIA_COUNT];

cli_media cli_media_by_name(const char *name);

enum { CLI_MOST_EXTENSIONS = 16 };

typedef struct cli_patterns {
    char texts[CLI_MOST_EXTENSIONS][16];
    const char *at[CLI_MOST_EXTENSIONS];
} cli_patterns;

/* Gives "*.jpg" and "*.png" for "jpg;png", and their number. */
int cli_make_patterns(const char *parts, cli_patterns *patterns);

#endif
