#include "formats/shards/webdataset.h"
#include "base/address.h"
#include "base/alloc.h"
#include "base/arith.h"
#include "ops/common/arguments.h"
#include "ops/readers/sharded.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

typedef struct {
    stk_strings paths;
    stk_strings index_paths;
    stk_strings ext;
    bool case_sensitive_extensions;
    const char *missing_component_behavior;
    stk_ints dtypes;
    stk_reader_args reader;
    const char *manifest;
    enum { FIRST_DOT, LAST_DOT } split_at;
} webdataset_args;

typedef struct {
    stk_sharded_reader sharded;
    stk_wds_settings settings;
    atomic_bool has_checked_parts;
} webdataset_reader;

/* If more than this lies unwanted between a sample's parts, they are read one by one. */
enum { MAX_WASTED_BYTES = 1 << 20 };
enum { NAME_SIZE = 2 * PATH_MAX };

static const stk_param params[] = {
    STK_PARAM(
        STRINGS, webdataset_args, paths, .required = true,
        .doc = "The paths or addresses of tar archives, which may be compressed with gzip or zstd; "
               "or patterns such as `train-{0000..0146}.tar`; or one manifest that lists them."),
    STK_PARAM(STRINGS, webdataset_args, index_paths, .optional = true,
              .doc = "An index file from DALI's wds2idx for each archive, or patterns. They are "
                     "not needed."),
    STK_PARAM(STRINGS, webdataset_args, ext, .required = true,
              .doc =
                  "For each output, the extension of its part: all after the first dot of the "
                  "file's name. Of several, as in \"jpg;png\", the first in the archive counts."),
    STK_PARAM(BOOL, webdataset_args, case_sensitive_extensions, .value = true,
              .doc = "Whether `ext` tells upper case from lower case."),
    STK_PARAM(STRING, webdataset_args, missing_component_behavior, .text = "",
              .doc = "For a sample that lacks a part: \"empty\" (or \"\") gives an empty tensor, "
                     "\"skip\" leaves the sample out, and \"error\" fails at build, or when the "
                     "sample is read if another program has counted the shards."),
    STK_PARAM(INTS, webdataset_args, dtypes, .optional = true, .min = STK_UINT8, .max = STK_BOOL,
              .doc = "For each output, the type that its bytes are taken as. By default uint8."),
    STK_READER_PARAMS(webdataset_args, reader),
    STK_MANIFEST_PARAM(webdataset_args),
    STK_PARAM(CHOICE, webdataset_args, split_at, .choices = STK_WORDS("first_dot", "last_dot"),
              .text = "first_dot",
              .doc = "Where a file's name is split into its sample's key and its extension. The "
                     "counts in a manifest hold only for the first dot."),
    {0},
};

static int count_outputs(const void *args)
{
    return stk_sharded_count_outputs(((const webdataset_args *)args)->ext);
}

static stk_type type_of(const webdataset_args *args, int output)
{
    return args->dtypes.count ? (stk_type)args->dtypes.at[output] : STK_UINT8;
}

static stk_status read_settings(const webdataset_args *args, stk_wds_settings *settings)
{
    static const char *const words[] = {"empty", "skip", "error"};
    const char *word = args->missing_component_behavior;

    for (size_t i = 0; i < STK_COUNT(words); i++)
        if (!*word || strcasecmp(word, words[i]) == 0) {
            *settings =
                (stk_wds_settings){args->ext, args->case_sensitive_extensions, .if_missing = i,
                                   .splits_at_last_dot = args->split_at == LAST_DOT};
            return STK_OK;
        }
    return stk_fail(STK_ERROR_ARGUMENT,
                    "`missing_component_behavior` must be \"empty\", \"skip\" or \"error\", but is "
                    "\"%s\"",
                    word);
}

static stk_status infer(stk_workspace *ws)
{
    const webdataset_args *args = stk_args(ws);

    STK_TRY(stk_refuse_empty_list(ws, &args->paths, "paths"));
    STK_TRY(stk_refuse_empty_list(ws, &args->ext, "ext"));
    STK_TRY(read_settings(args, &(stk_wds_settings){0}));
    if (args->dtypes.count && args->dtypes.count != args->ext.count)
        return stk_fail(STK_ERROR_ARGUMENT,
                        "`dtypes` must be as long as `ext`, which has %" PRId64
                        " entries, but has %" PRId64,
                        args->ext.count, args->dtypes.count);
    for (int i = 0; i < stk_output_count(ws); i++)
        stk_shape_output(ws, i, type_of(args, i), 1, NULL);
    return STK_OK;
}

static bool has_part(const stk_members *members, stk_wds_part *parts, int count, int output)
{
    for (size_t sample = 0; members && sample < members->count; sample++) {
        stk_wds_get(members, sample, parts, count);
        if (parts[output].offset != 0)
            return true;
    }
    return false;
}

/* An output that is always empty is most likely a slip in `ext`. This looks at what a scan has left
 * behind, or else at the first run that is read. */
static stk_status warn_of_absent_parts(stk_workspace *ws, const stk_shard_table *table,
                                       const stk_members *run)
{
    const webdataset_args *args = stk_args(ws);
    const stk_strings wanted = args->ext;
    stk_wds_part *parts = stk_scratch(ws, (size_t)wanted.count * sizeof *parts);
    const bool sees_all = !run && table->shards[table->count - 1].members;

    if (!parts)
        return STK_ERROR_MEMORY;
    for (int output = 0; output < wanted.count; output++) {
        bool is_found = has_part(run, parts, (int)wanted.count, output);
        for (size_t i = 0; !run && i < table->count && !is_found; i++)
            is_found = has_part(table->shards[i].members, parts, (int)wanted.count, output);
        if (!is_found)
            stk_warn(ws, "no sample has a part \"%s\"%s; an extension is all after the %s dot",
                     wanted.at[output], sees_all ? "" : ", of the first that were read",
                     args->split_at == LAST_DOT ? "last" : "first");
    }
    return STK_OK;
}

static stk_status open_reader(stk_workspace *ws, void **state)
{
    const webdataset_args *args = stk_args(ws);
    webdataset_reader *reader = NULL;

    STK_TRY(STK_NEW(reader, 1));
    *state = reader;
    STK_TRY(read_settings(args, &reader->settings));
    const stk_shard_source source = {args->paths,
                                     args->index_paths,
                                     args->manifest,
                                     {"tar", stk_wds_scan, stk_tar_starts, stk_wds_trusts,
                                      &reader->settings, stk_wds_hash_settings(&reader->settings)}};
    STK_TRY(stk_sharded_open(ws, &reader->sharded, &source,
                             reader->settings.if_missing == STK_MISSING_IS_SKIPPED
                                 ? "those that lack a part in `ext` are skipped"
                                 : "files that are hidden or have no extension do not count"));
    const stk_shard_table *table = &reader->sharded.table;
    const stk_shard *first = stk_shard_holding(table, 0);
    reader->has_checked_parts = first->counted == STK_BY_SCAN; /* now, or in an earlier run */
    return first->members ? warn_of_absent_parts(ws, table, NULL) : STK_OK;
}

/* A part that is absent has the offset 0, and only its key for a name. */
static const char *name_part(char text[NAME_SIZE], const char *path, const stk_wds_part *part)
{
    char shown[PATH_MAX];

    snprintf(text, NAME_SIZE, "%s:%" PRId64 ":%s%s%s", stk_without_secrets(path, shown),
             part->offset, part->key, part->offset ? "." : "", part->extension);
    return text;
}

/* The stretch of the archive that holds all the parts with their headers. It is empty if there are
 * none, or if they lie too far apart. */
typedef struct {
    int64_t start, size;
    const uint8_t *data;
} stretch;

static stretch stretch_over(const stk_wds_part *parts, int count)
{
    int64_t start = INT64_MAX, end = 0;
    double wanted = 0;

    for (const stk_wds_part *part = parts; part < parts + count; part++)
        if (part->offset) {
            start = STK_MIN(start, part->offset - STK_TAR_BLOCK);
            end = STK_MAX(end, part->offset + part->size);
            wanted += (double)part->size;
        }
    if (end == 0 || (double)(end - start) - wanted > MAX_WASTED_BYTES)
        return (stretch){0};
    return (stretch){.start = start, .size = end - start};
}

static stk_status give_part(stk_workspace *ws, int output, const stk_shard_sample *sample,
                            const stk_wds_part *part, stretch read)
{
    const stk_type type = type_of(stk_args(ws), output);
    const int64_t width = (int64_t)stk_type_size(type), length = part->size / width;

    stk_shape_output(ws, output, type, 1, &length);
    if (!part->offset)
        return stk_allocate_output(ws, output);
    if (!read.data) {
        read.start = part->offset - STK_TAR_BLOCK;
        STK_TRY(stk_sharded_read(ws, sample, read.start, STK_TAR_BLOCK + part->size, &read.data));
    }
    const uint8_t *data = read.data + (part->offset - read.start);
    STK_TRY(stk_wds_check(sample->members, part, data - STK_TAR_BLOCK));
    if (part->size % width != 0)
        return stk_fail(STK_ERROR_DATA,
                        "\"%s.%s\" has %" PRId64 " bytes, which is no whole number of %s",
                        part->key, part->extension, part->size, stk_type_name(type));
    STK_TRY(stk_sharded_fill(ws, output, data));
    uint8_t *truths = type == STK_BOOL ? stk_output(ws, output)->data : NULL;
    for (int64_t i = 0; truths && i < length; i++)
        truths[i] = truths[i] != 0;
    return STK_OK;
}

static stk_status give_parts(stk_workspace *ws, const stk_shard_sample *sample)
{
    webdataset_reader *reader = stk_state(ws);
    const char *path = sample->members->path;
    const int count = stk_output_count(ws);
    stk_wds_part *parts = stk_scratch(ws, (size_t)count * sizeof *parts);
    char name[NAME_SIZE];

    if (!parts)
        return STK_ERROR_MEMORY;
    if (!reader->has_checked_parts && !atomic_exchange(&reader->has_checked_parts, true))
        STK_TRY(warn_of_absent_parts(ws, sample->table, sample->members));
    stk_wds_get(sample->members, sample->place, parts, count);
    STK_TRY(stk_set_source(ws, name_part(name, path, parts), 0));
    stretch whole = stretch_over(parts, count);
    if (whole.size > 0)
        STK_TRY(stk_sharded_read(ws, sample, whole.start, whole.size, &whole.data));
    for (int i = 0; i < count; i++)
        STK_TRY(give_part(ws, i, sample, &parts[i], whole));
    for (int i = 1; i < count; i++)
        STK_TRY(stk_set_output_source(ws, i, name_part(name, path, &parts[i])));
    return STK_OK;
}

static stk_status read_sample(stk_workspace *ws, int64_t index)
{
    return stk_sharded_take(ws, index, give_parts);
}

const stk_op stk_op_readers_webdataset = {
    .size = sizeof(stk_op),
    .name = "readers.webdataset",
    .doc = "Reads samples from tar archives, in any order, and gives the bytes of one part for "
           "each entry of `ext`. Neighbours whose names agree up to the first dot after the last "
           "slash are the parts of a sample. Hidden files and those with no extension are skipped. "
           "Each part's source_info is \"ARCHIVE:OFFSET:NAME\".",
    .count_outputs = count_outputs,
    .params = params,
    .args_size = sizeof(webdataset_args),
    .traits = STK_READER_TRAITS,
    .infer = infer,
    .open = open_reader,
    STK_SHARDED_CALLBACKS,
    .read = read_sample,
};
