/* The data set that a command line names, whatever its format. */
#ifndef CLI_DATA_DATA_H
#define CLI_DATA_DATA_H

#include "command.h"
#include "data/formats.h"

typedef struct cli_data_args {
    stk_strings data; /* Only shards may be several. */
    int format;
    const char *part, *root;
    int64_t threads;
    const char *label_kind;
} cli_data_args;

/* For CLI_OPTION(GROUP, ...). */
extern const cli_option cli_data_options[];

#define CLI_READER "reader"

typedef struct cli_data_visitor {
    stk_node_spec consumer; /* gets each file's bytes from the node CLI_READER, in order */
    cli_media media;
    /* If set, this reader does the consumer's work outside shards, and gets its arguments too. */
    const char *file_reader;
    const stk_options *options;
    /* Runs a pipeline whose output is the consumer's. There are several if a shard was refused. */
    stk_status (*take)(void *context, stk_pipeline *pipeline);
    /* Hears of a shard that the reader refuses, while stk_last_error() says why. If it is NULL,
     * that ends the visit. */
    void (*pass_over)(void *context, const char *shard);
    void *context;
} cli_data_visitor;

/* From --format, or else from the first name. */
stk_status cli_find_data_format(const cli_data_args *args, cli_format *format);

/* These two fill `shards`, whose names the caller frees. It stays empty for other data. */
stk_status cli_visit_data(const cli_data_args *args, const cli_data_visitor *visitor,
                          cli_shards *shards);
stk_status cli_find_data_shards(const cli_data_args *args, cli_shards *shards);

#endif
