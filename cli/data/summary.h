/* The sizes, lengths and rates of the videos or the recordings that a check has decoded. */
#ifndef CLI_DATA_SUMMARY_H
#define CLI_DATA_SUMMARY_H

#include "data/media.h"

#include <jansson.h>
#include <stoker/types.h>

/* It starts as zeros. */
typedef struct cli_summary {
    struct cli_measures *at;
    size_t count, capacity;
} cli_summary;

/* `measures` are as in src/ops/survey/survey.h. */
stk_status cli_add_measures(cli_summary *summary, const char *measures);
void cli_free_summary(cli_summary *summary);

/* Gives JSON's null if there are no files, and NULL if memory runs out. It reorders them. */
json_t *cli_describe_summary(cli_summary *summary, cli_media media);
void cli_print_summary(const json_t *description, cli_media media);

#endif
