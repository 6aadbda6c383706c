#include "formats/parquet/files.h"

#include "base/alloc.h"
#include "base/arith.h"
#include "base/error.h"
#include "base/hash.h"
#include "os/tasks.h"
#include "storage/local.h"
#include "storage/stack.h"

/* Far above any real table, and low enough that sums of rows and of bytes cannot overflow. */
#define MAX_ROWS (INT64_C(1) << 48)

enum { LOCAL_THREADS = 4 };

/* Reading. */

/* A service's objects are held to their first version by the storage. */
static stk_status check_unchanged(const stk_parquet_input *input)
{
    const stk_table_file *file = input->file;
    stk_file_info now;

    STK_TRY(stk_identify_file(input->storage, file->path, &now));
    if (now.size == file->info.size && now.version == file->info.version)
        return STK_OK;
    return stk_flag_error(stk_fail(STK_ERROR_IO,
                                   "\"%s\" has changed since the pipeline was built; build it anew "
                                   "to read the new file",
                                   file->path),
                          STK_CHANGED);
}

static stk_status read_unchanged(const stk_parquet_input *input, int64_t offset, void *to,
                                 int64_t bytes)
{
    const stk_table_file *file = input->file;
    int64_t got = 0;

    STK_TRY(check_unchanged(input));
    STK_TRY(stk_read_up_to(input->storage, file->path, file->info.size, offset, to, bytes, &got));
    STK_TRY(check_unchanged(input));
    return got < bytes ? stk_fail_short_read(file->path, offset + got, offset + bytes) : STK_OK;
}

static stk_status read_input(stk_parquet_file *file, int64_t offset, void *to, int64_t bytes)
{
    stk_parquet_input *input = (stk_parquet_input *)file;
    const stk_status status = bytes > 0 ? read_unchanged(input, offset, to, bytes) : STK_OK;

    if (status != STK_OK && !input->error)
        input->error = stk_error_save(status);
    return status;
}

stk_parquet_input stk_parquet_input_of(const stk_parquet_files *table, const stk_table_file *file)
{
    return (stk_parquet_input){
        {file->info.size, file->fingerprint, read_input}, table->storage, file, NULL};
}

stk_status stk_take_read_error(stk_parquet_input *input)
{
    const stk_status status = input->error ? stk_error_raise(input->error) : STK_OK;

    stk_error_free(input->error);
    input->error = NULL;
    return status;
}

/* Footers. */

typedef struct {
    stk_parquet_footer public;
    stk_row_group *groups; /* that have rows; only some fields are set */
    size_t count, capacity;
    int64_t all_groups, rows;
    stk_cell_type *types;
} footer;

typedef struct {
    stk_parquet_files *table;
    footer *footers;
    size_t first; /* file of the tasks */
    stk_status (*report)(void *context, double done);
    void *context;
} survey;

static stk_status add_group(stk_parquet_footer *public, int64_t rows, int64_t bytes)
{
    footer *f = (footer *)public;
    const int64_t number = f->all_groups++;

    if (rows < 0 || rows > MAX_ROWS - f->rows)
        return stk_fail(STK_ERROR_DATA, "its footer gives an impossible number of rows");
    if (rows == 0)
        return STK_OK;
    STK_TRY(STK_RESERVE(f->groups, f->capacity, f->count + 1));
    f->groups[f->count++] = (stk_row_group){.number = number,
                                            .file_row = f->rows,
                                            .rows = rows,
                                            .bytes = STK_CLAMP(bytes, 1, MAX_ROWS)};
    f->rows += rows;
    return STK_OK;
}

static stk_status find_types(const stk_parquet_files *table, footer *f)
{
    STK_TRY(STK_NEW(f->types, table->columns.count));
    for (int64_t i = 0; i < table->columns.count; i++) {
        stk_arrow_column column;
        STK_TRY(stk_find_arrow_column(&f->public.schema, table->columns.at[i], &column));
        f->types[i] = column.values.cells;
    }
    return STK_OK;
}

static stk_status read_footer(void *context, size_t task, stk_task_control *control)
{
    const survey *s = context;
    const stk_parquet_decoder *decoder = &s->table->decoder;
    stk_table_file *file = &s->table->files[s->first + task];
    footer *f = &s->footers[s->first + task];

    (void)control;
    file->path = s->table->paths.at[s->first + task];
    STK_TRY(stk_identify_file(s->table->storage, file->path, &file->info));
    stk_parquet_input input = stk_parquet_input_of(s->table, file);
    f->public.add_group = add_group;
    stk_status status = decoder->read_footer(decoder->context, &input.public, &f->public);
    if (status == STK_OK && f->rows > 0) /* An empty file need not have any columns. */
        status = find_types(s->table, f);
    if (f->public.schema.release)
        f->public.schema.release(&f->public.schema);
    file->fingerprint = f->public.fingerprint;
    STK_TRY(stk_take_read_error(&input));
    return stk_error_prefix(status, "\"%s\": ", file->path);
}

static stk_status report_tasks(void *context, double done)
{
    const survey *s = context;

    return s->report(s->context, s->footers[s->first].public.wants_sample ? 0 : done);
}

/* The first file that has rows is sampled, alone. A mistake that all files share shows there. */
static stk_status read_all(survey *s, int64_t *extra_row_bytes)
{
    const stk_paths *paths = &s->table->paths;
    const bool is_remote = stk_is_remote(s->table->storage, paths->at[paths->count - 1]);
    stk_tasks tasks = {1, is_remote ? STK_MAX_TASK_THREADS : LOCAL_THREADS, s, read_footer,
                       report_tasks};

    for (bool has_rows = false; !has_rows && s->first < paths->count; s->first++) {
        footer *f = &s->footers[s->first];
        f->public.wants_sample = true;
        STK_TRY(stk_run_tasks(&tasks));
        has_rows = f->rows > 0;
        *extra_row_bytes = STK_CLAMP(f->public.extra_row_bytes, 0, INT32_MAX);
    }
    tasks.count = paths->count - s->first;
    return tasks.count > 0 ? stk_run_tasks(&tasks) : STK_OK;
}

static stk_status append_file(stk_parquet_files *table, const stk_table_file *file, const footer *f,
                              int64_t extra_row_bytes)
{
    if (f->rows > MAX_ROWS - table->rows)
        return stk_fail(STK_ERROR_DATA, "the footers give an impossible number of rows");
    for (int64_t i = 0; f->rows > 0 && i < table->columns.count; i++)
        STK_TRY(stk_error_prefix(stk_merge_cell_types(&table->types[i], &f->types[i]),
                                 "\"%s\": the column \"%s\": ", file->path, table->columns.at[i]));
    for (size_t i = 0; i < f->count; i++) {
        stk_row_group *group = &table->groups[table->group_count++];
        const double extra = (double)extra_row_bytes * (double)f->groups[i].rows;
        *group = f->groups[i];
        group->file = file;
        group->first = table->rows + group->file_row;
        group->bytes += (int64_t)STK_MIN(extra, (double)MAX_ROWS);
    }
    table->rows += f->rows;
    return STK_OK;
}

static stk_status gather(survey *s)
{
    stk_parquet_files *table = s->table;
    int64_t extra_row_bytes = 0;
    size_t groups = 0;

    STK_TRY(read_all(s, &extra_row_bytes));
    for (size_t i = 0; i < table->paths.count; i++)
        groups += s->footers[i].count;
    if (groups == 0)
        return stk_fail(STK_ERROR_DATA, "there are no rows in \"%s\"%s", table->paths.at[0],
                        table->paths.count > 1 ? " or the other files" : "");
    STK_TRY(STK_NEW(table->groups, groups));
    STK_TRY(STK_NEW(table->types, table->columns.count));
    for (int64_t i = 0; i < table->columns.count; i++)
        table->types[i].type = STK_NO_TYPE;
    for (size_t i = 0; i < table->paths.count; i++)
        STK_TRY(append_file(table, &table->files[i], &s->footers[i], extra_row_bytes));
    return STK_OK;
}

stk_status stk_read_parquet_footers(stk_parquet_files *table,
                                    stk_status (*report)(void *context, double done), void *context)
{
    survey s = {table, .report = report, .context = context};

    STK_TRY(STK_NEW(table->files, table->paths.count));
    STK_TRY(STK_NEW(s.footers, table->paths.count));
    const stk_status status = gather(&s);
    for (size_t i = 0; i < table->paths.count; i++) {
        stk_free(s.footers[i].groups);
        stk_free(s.footers[i].types);
    }
    stk_free(s.footers);
    return status;
}

void stk_parquet_files_free(stk_parquet_files *table)
{
    stk_paths_free(&table->paths);
    stk_free(table->files);
    stk_free(table->types);
    stk_free(table->groups);
}

uint64_t stk_parquet_fingerprint(const stk_parquet_files *table)
{
    uint64_t hash = STK_EMPTY_HASH;

    for (size_t i = 0; i < table->paths.count; i++)
        hash = stk_hash_number(hash, (int64_t)table->files[i].fingerprint);
    return hash;
}

const stk_row_group *stk_group_holding(const stk_parquet_files *table, int64_t row)
{
    const stk_row_group *group = table->groups;

    for (int64_t left = table->group_count; left > 1; left -= left / 2)
        if (group[left / 2].first <= row)
            group += left / 2;
    return group;
}
