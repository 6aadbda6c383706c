/* A reader of files that hold records of one size, as CIFAR-10's do. It gets shuffling, sharding,
 * resuming, retries and read-ahead from the engine. Build it as ../solarize. */
#include <inttypes.h>
#include <stdlib.h>
#include <stoker/plugin.h>
#include <stoker/reader.h>

typedef struct {
    stk_strings paths;
    int64_t record_size;
    stk_reader_args reader;
} records_args;

static const stk_param params[] = {
    STK_PARAM(STRINGS, records_args, paths, .required = true, .doc = "The files."),
    STK_PARAM(INT, records_args, record_size, .required = true, .min = 1, .max = INT32_MAX,
              .doc = "The bytes in a record."),
    STK_READER_PARAMS(records_args, reader),
    {0},
};

typedef struct {
    int64_t files;
    int64_t starts[]; /* each file's first record, and then the count of all */
} records;

static stk_status open_reader(stk_workspace *ws, void **state)
{
    const records_args *args = stk_args(ws);
    records *all = *state = calloc(1, sizeof *all + ((size_t)args->paths.count + 1) * 8);

    if (!all)
        return stk_fail(STK_ERROR_MEMORY, "out of memory");
    for (int64_t i = 0; i < args->paths.count; all->files = ++i) {
        stk_file file;
        STK_TRY(stk_file_open(&file, stk_node_storage(ws), args->paths.at[i]));
        stk_file_close(&file);
        if (file.size % args->record_size != 0)
            return stk_fail(STK_ERROR_DATA, "\"%s\" ends in the middle of record %" PRId64,
                            file.path, file.size / args->record_size);
        all->starts[i + 1] = all->starts[i] + file.size / args->record_size;
    }
    return STK_OK;
}

static void describe(const void *state, stk_reader_info *info)
{
    const records *all = state;
    const size_t bytes = ((size_t)all->files + 1) * sizeof *all->starts;

    info->epoch_size = all->starts[all->files];
    info->fingerprint = stk_fingerprint(STK_EMPTY_FINGERPRINT, all->starts, bytes);
}

/* Points at the start of the file that holds a record. */
static const int64_t *find_file(const records *all, int64_t index)
{
    const int64_t *start = all->starts;

    while (start[1] <= index)
        start++;
    return start;
}

static int64_t block_end(const void *state, int64_t index)
{
    return find_file(state, index)[1];
}

static stk_status read_record(stk_workspace *ws, int64_t index)
{
    const records_args *args = stk_args(ws);
    const records *all = stk_state(ws);
    const int64_t *start = find_file(all, index), size = args->record_size;
    const char *path = args->paths.at[start - all->starts];

    STK_TRY(stk_set_source(ws, path, 0));
    stk_shape_output(ws, 0, STK_UINT8, 1, &size);
    STK_TRY(stk_allocate_output(ws, 0));
    return stk_read_range(ws, path, (start[1] - start[0]) * size, (index - start[0]) * size,
                          stk_output(ws, 0)->data, size);
}

static const stk_op reader = {
    .size = sizeof(stk_op),
    .name = "acme.records",
    .doc = "Reads records of one size, and gives each one's bytes.",
    .outputs = 1,
    .params = params,
    .args_size = sizeof(records_args),
    .traits = STK_READER_TRAITS,
    .open = open_reader,
    .close = free,
    .describe_reader = describe,
    .block_end = block_end,
    .read = read_record,
};
STK_REGISTER_OPERATOR(reader);
