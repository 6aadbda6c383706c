#include "formats/shards/webdataset.h"
#include "base/address.h"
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
} webdataset_args;

/* If more than this lies unwanted between a sample's parts, they are read one by one. */
enum { MAX_WASTED_BYTES = 1 << 20 };
enum { NAME_SIZE = 2 * PATH_MAX };

static const stk_param params[] = {
    STK_PARAM(STRINGS, webdataset_args, paths, .required = true,
              .doc = "Uncompressed tar archives, or patterns such as `train-{0000..0146}.tar`."),
    STK_PARAM(STRINGS, webdataset_args, index_paths, .optional = true,
              .doc = "An index file from DALI's wds2idx for each archive, or patterns. Without "
                     "them the archives are scanned."),
    STK_PARAM(STRINGS, webdataset_args, ext, .required = true,
              .doc =
                  "For each output, the extension of its part: all after the first dot of the "
                  "file's name. Of several, as in \"jpg;png\", the first in the archive counts."),
    STK_PARAM(BOOL, webdataset_args, case_sensitive_extensions, .value = true,
              .doc = "Whether `ext` tells upper case from lower case."),
    STK_PARAM(STRING, webdataset_args, missing_component_behavior, .text = "",
              .doc = "For a sample that lacks a part: \"empty\" (or \"\") gives an empty tensor, "
                     "\"skip\" leaves the sample out, and \"error\" fails at build."),
    STK_PARAM(INTS, webdataset_args, dtypes, .optional = true, .min = STK_UINT8, .max = STK_BOOL,
              .doc = "For each output, the type that its bytes are taken as. By default uint8."),
    STK_READER_PARAMS(webdataset_args, reader),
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
            *settings = (stk_wds_settings){args->ext, args->case_sensitive_extensions, i};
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

/* An output that is always empty is most likely a slip in `ext`. */
static stk_status warn_of_absent_parts(stk_workspace *ws, const stk_shard_table *table)
{
    const stk_strings wanted = ((const webdataset_args *)stk_args(ws))->ext;
    stk_wds_part *parts = stk_scratch(ws, (size_t)wanted.count * sizeof *parts);

    if (!parts)
        return STK_ERROR_MEMORY;
    for (int output = 0; output < wanted.count; output++) {
        bool is_found = false;
        for (int64_t sample = 0; sample < table->samples && !is_found; sample++) {
            const stk_shard *shard = stk_shard_holding(table, sample);
            stk_wds_get(shard, (size_t)(sample - shard->first), parts, (int)wanted.count);
            is_found = parts[output].offset != 0;
        }
        if (!is_found)
            stk_warn(ws, "no sample has a part \"%s\"; an extension is all after the first dot",
                     wanted.at[output]);
    }
    return STK_OK;
}

static stk_status open_reader(stk_workspace *ws, void **state)
{
    const webdataset_args *args = stk_args(ws);
    stk_wds_settings settings = {0};

    STK_TRY(read_settings(args, &settings));
    const stk_sharded_source source = {
        .paths = args->paths,
        .index_paths = args->index_paths,
        .scanner = stk_wds_scan,
        .settings = &settings,
        .advice = settings.if_missing == STK_MISSING_IS_SKIPPED
                      ? "those that lack a part in `ext` are skipped"
                      : "files that are hidden or have no extension do not count",
    };
    STK_TRY(stk_sharded_open(ws, &source, state));
    return warn_of_absent_parts(ws, &((stk_sharded_reader *)*state)->table);
}

/* A part that is absent has the offset 0, and only its key for a name. */
static const char *name_part(char text[NAME_SIZE], const stk_shard *shard, const stk_wds_part *part)
{
    char shown[PATH_MAX];

    snprintf(text, NAME_SIZE, "%s:%" PRId64 ":%s%s%s", stk_without_secrets(shard->path, shown),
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

static stk_status give_part(stk_workspace *ws, int output, const stk_shard *shard,
                            const stk_wds_part *part, stretch read)
{
    const stk_type type = type_of(stk_args(ws), output);
    const int64_t width = (int64_t)stk_type_size(type), length = part->size / width;

    stk_shape_output(ws, output, type, 1, &length);
    if (!part->offset)
        return stk_allocate_output(ws, output);
    if (!read.data) {
        read.start = part->offset - STK_TAR_BLOCK;
        STK_TRY(stk_sharded_read(ws, shard, read.start, STK_TAR_BLOCK + part->size, &read.data));
    }
    const uint8_t *data = read.data + (part->offset - read.start);
    STK_TRY(stk_wds_check(shard, part, data - STK_TAR_BLOCK));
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

static stk_status read_sample(stk_workspace *ws, int64_t index)
{
    const int count = stk_output_count(ws);
    size_t place = 0;
    const stk_shard *shard = stk_sharded_locate(ws, index, &place);
    stk_wds_part *parts = stk_scratch(ws, (size_t)count * sizeof *parts);
    char name[NAME_SIZE];

    if (!parts)
        return STK_ERROR_MEMORY;
    stk_wds_get(shard, place, parts, count);
    STK_TRY(stk_set_source(ws, name_part(name, shard, parts), 0));
    stretch whole = stretch_over(parts, count);
    if (whole.size > 0)
        STK_TRY(stk_sharded_read(ws, shard, whole.start, whole.size, &whole.data));
    for (int i = 0; i < count; i++)
        STK_TRY(give_part(ws, i, shard, &parts[i], whole));
    for (int i = 1; i < count; i++)
        STK_TRY(stk_set_output_source(ws, i, name_part(name, shard, &parts[i])));
    return STK_OK;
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
    .close = stk_sharded_close,
    .describe_reader = stk_sharded_describe,
    .block_end = stk_sharded_block_end,
    .read = read_sample,
};
