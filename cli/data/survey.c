/* Each file is an iteration of its own, so one that cannot be read takes no other with it. A deep
 * queue keeps the workers busy, and the findings come in the data set's order. */
#include "data/survey.h"

#include "terminal/output.h"
#include "terminal/waiting.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

enum { FILES_UNDER_WAY = 256, LARGE_FILES_PER_WORKER = 4 };

typedef struct {
    cli_survey *survey;
    const char *data;
    bool is_running;
    bool is_noted, is_faulty; /* the file at hand */
    bool lacks_memory;
} progress;

static int place_of(const cli_survey *survey, const char *kind)
{
    int place = 0;

    while (survey->kinds[place].name && strcmp(survey->kinds[place].name, kind) != 0)
        place++;
    return place;
}

static void note(progress *p, const char *file, const char *kind, const char *cause)
{
    cli_survey *survey = p->survey;
    const int place = place_of(survey, kind);

    survey->counts[place]++;
    p->is_noted = true;
    p->is_faulty |= survey->kinds[place].is_fault;
    if (survey->findings)
        p->lacks_memory |=
            json_array_append_new(survey->findings,
                                  json_pack("{so ss so}", "file", cli_json_text(file), "kind", kind,
                                            "cause", cli_json_text(cause))) != 0;
    if (!survey->prints)
        return;
    cli_end_progress();
    printf("%-11s", kind);
    cli_put_name(stdout, file);
    fputs(": ", stdout);
    cli_put_name(stdout, cause);
    putchar('\n');
}

static void hear_warning(void *context, const char *message)
{
    progress *p = context;

    /* Only a node's warning at build tells of a gap. */
    if (p->is_running || !p->survey->gaps_as || !stk_warning_info()->op)
        cli_warn(message);
    else
        note(p, p->data, p->survey->gaps_as, stk_warning_info()->cause);
}

static void note_findings(progress *p, const stk_tensor *findings)
{
    const char *text = findings->data;

    for (int64_t at = 0; at < findings->shape[0];) {
        const char *kind = text + at, *cause = strchr(kind, '\0') + 1;
        if (strcmp(kind, "measured") == 0)
            p->lacks_memory |= cli_add_measures(&p->survey->summary, cause) != STK_OK;
        else
            note(p, findings->source ? findings->source : p->data, kind, cause);
        at = strchr(cause, '\0') + 1 - text;
    }
}

static void pass_over_shard(void *context, const char *shard)
{
    progress *p = context;

    note(p, shard, p->survey->gaps_as, stk_last_error_info()->cause);
}

static void note_failure(progress *p, const char *file)
{
    struct stat info;

    if (stat(file, &info) == 0 && S_ISREG(info.st_mode) && info.st_size == 0)
        note(p, file, "empty", "it has 0 bytes");
    else
        note(p, file, "unreadable", stk_last_error_info()->cause);
}

static stk_status take_file(progress *p, stk_pipeline *pipeline)
{
    stk_batch *batch = NULL;
    const stk_status status = cli_fetch(pipeline, &batch);

    p->is_noted = p->is_faulty = false;
    if (status == STK_OK)
        note_findings(p, stk_batch_sample(batch, 0));
    else if (status == STK_TIMED_OUT || status == STK_ERROR_MEMORY ||
             !stk_last_error_info()->source)
        return status;
    else
        note_failure(p, stk_last_error_info()->source);
    stk_batch_release(batch);
    p->survey->noted_files += p->is_noted;
    p->survey->faulty_files += p->is_faulty;
    return p->lacks_memory ? cli_out_of_memory() : STK_OK;
}

/* A shard's videos and recordings are read whole, and wait in memory for their turn. */
static int64_t files_under_way(const cli_survey *survey, stk_pipeline *pipeline)
{
    const int few = LARGE_FILES_PER_WORKER * stk_pipeline_options(pipeline)->num_threads;
    const bool may_be_large = survey->media != CLI_IMAGES && survey->shards.names.count > 0;

    return may_be_large && few < FILES_UNDER_WAY ? few : FILES_UNDER_WAY;
}

static stk_status take_all(void *context, stk_pipeline *pipeline)
{
    progress *p = context;
    stk_reader_info reader = {.size = sizeof reader};

    STK_TRY(stk_pipeline_reader(pipeline, CLI_READER, &reader));
    const int64_t files = reader.epoch_size, ahead = files_under_way(p->survey, pipeline);
    p->survey->files += files;
    p->is_running = true;
    for (int64_t done = 0, scheduled = 0; done < files; done++) {
        for (; scheduled < files && scheduled < done + ahead; scheduled++)
            STK_TRY(stk_pipeline_schedule(pipeline));
        STK_TRY(take_file(p, pipeline));
        cli_progress(p->survey->task, (double)(done + 1) / (double)files);
    }
    p->is_running = false;
    return STK_OK;
}

stk_status cli_run_survey(cli_survey *survey, const cli_data_args *data)
{
    progress p = {.survey = survey, .data = data->data.at[0]};
    stk_options options = cli_engine_options();
    const cli_data_visitor visitor = {
        .consumer = {.size = sizeof(stk_node_spec), .op = survey->op, .args = survey->args},
        .media = survey->media,
        .file_reader = survey->file_reader,
        .options = &options,
        .take = take_all,
        .pass_over = survey->gaps_as ? pass_over_shard : NULL,
        .context = &p,
    };

    options.batch_size = 1;
    options.num_threads = (int)data->threads;
    options.jpeg_index = survey->jpeg_index;
    options.cpu_queue_depth = FILES_UNDER_WAY;
    options.warn = hear_warning;
    options.warn_context = &p;
    return cli_visit_data(data, &visitor, &survey->shards);
}

int64_t cli_count_of(const cli_survey *survey, const char *kind)
{
    return survey->counts[place_of(survey, kind)];
}

void cli_print_counts(const cli_survey *survey)
{
    for (int i = 0; survey->kinds[i].name; i++)
        if (survey->counts[i])
            printf("%9" PRId64 " %-11s%s\n", survey->counts[i], survey->kinds[i].name,
                   survey->kinds[i].meaning);
}

json_t *cli_describe_counts(const cli_survey *survey)
{
    json_t *counts = json_object();

    for (int i = 0; survey->kinds[i].name; i++)
        json_object_set_new(counts, survey->kinds[i].name, json_integer(survey->counts[i]));
    return counts;
}
