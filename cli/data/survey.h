/* Takes every file of a data set once through an operator that reports findings; see
 * src/ops/survey/survey.h. */
#ifndef CLI_DATA_SURVEY_H
#define CLI_DATA_SURVEY_H

#include "data/data.h"
#include "data/summary.h"

#include <jansson.h>

typedef struct cli_kind {
    const char *name;
    const char *meaning; /* for the summary */
    bool is_fault;
} cli_kind;

/* Those that any survey may find. */
/* clang-format off */
#define CLI_SHARED_KINDS \
    {"unreadable", "cannot be read", true}, \
    {"empty", "no content", true}, \
    {"broken", "cannot be decoded", true}, \
    {"cut", "cut short", true}
#define CLI_IMAGE_KINDS CLI_SHARED_KINDS, {"oversized", "more pixels than STOKER_MAX_PIXELS", true}
/* clang-format on */

enum { CLI_MOST_KINDS = 16 };

typedef struct cli_survey {
    const char *task; /* for the progress bar */
    const char *op;
    cli_media media;
    const char *file_reader; /* as in cli_data_visitor */
    const stk_arg *args;
    const char *jpeg_index;         /* for stk_options */
    cli_kind kinds[CLI_MOST_KINDS]; /* the rest have no name */
    /* The kind for what the reader warns of or refuses at build. If NULL, that warns or fails. */
    const char *gaps_as;
    bool prints;      /* each finding, as it comes */
    json_t *findings; /* an array that gets each, or NULL */

    cli_shards shards;   /* if the data is such; the caller frees their names */
    cli_summary summary; /* The caller frees it. */
    int64_t files, noted_files, faulty_files;
    int64_t counts[CLI_MOST_KINDS];
} cli_survey;

stk_status cli_run_survey(cli_survey *survey, const cli_data_args *data);

int64_t cli_count_of(const cli_survey *survey, const char *kind);
void cli_print_counts(const cli_survey *survey); /* a line for each kind that was found */
json_t *cli_describe_counts(const cli_survey *survey);

#endif
