#include "formats/shards/tfrecord.h"
#include "base/alloc.h"
#include "base/arith.h"
#include "base/error.h"
#include "base/limit.h"
#include "formats/shards/example.h"
#include "ops/common/arguments.h"
#include "ops/readers/sharded.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    stk_strings path;
    stk_strings index_path;
    stk_strings features;
    stk_ints dtypes;
    stk_ints ranks, shapes;
    stk_ints default_sizes, defaults;
    stk_reader_args reader;
    const char *manifest;
} tfrecord_args;

#define STRING_BYTES STK_UINT8
#define STRING_LENGTHS STK_INT32 /* of strings */

/* What is asked of one feature. */
typedef struct {
    const char *name;
    stk_type type;
    stk_ints shape;    /* the first extent may be STK_UNKNOWN */
    stk_ints fallback; /* bytes; the count is -1 if there is no default */
} request;

static const stk_param params[] = {
    STK_PARAM(STRINGS, tfrecord_args, path, .required = true,
              .doc = "The paths or addresses of TFRecord files, which may be compressed with gzip, "
                     "zlib or zstd; or patterns such as `train-{00000..01023}-of-01024`; or one "
                     "manifest that lists them."),
    STK_PARAM(STRINGS, tfrecord_args, index_path, .optional = true,
              .doc = "An index file from DALI's tfrecord2idx for each file, or patterns. They are "
                     "not needed."),
    STK_PARAM(STRINGS, tfrecord_args, features, .required = true,
              .doc = "For each output, the name of its feature."),
    STK_PARAM(
        INTS, tfrecord_args, dtypes, .required = true,
        .doc = "For each feature: int64, float32, uint8 for strings, or int32 for their lengths."),
    STK_PARAM(INTS, tfrecord_args, ranks, .required = true, .max = INT32_MAX,
              .doc = "For each feature, how many of `shapes` are its own."),
    STK_PARAM(INTS, tfrecord_args, shapes, .optional = true, .min = STK_UNKNOWN, .max = INT32_MAX,
              .doc = "All features' extents. A first extent of -1 follows from the record."),
    STK_PARAM(INTS, tfrecord_args, default_sizes, .required = true, .min = -1, .max = INT32_MAX,
              .doc = "For each feature, how many of `defaults` are its own, or -1 if a record "
                     "must have it."),
    STK_PARAM(INTS, tfrecord_args, defaults, .optional = true, .max = UINT8_MAX,
              .doc = "The bytes of all features' defaults: a string, one number, or all numbers."),
    STK_HINT(BOOL, use_o_direct),
    STK_READER_PARAMS(tfrecord_args, reader),
    STK_MANIFEST_PARAM(tfrecord_args),
    {0},
};

static int count_outputs(const void *args)
{
    return stk_sharded_count_outputs(((const tfrecord_args *)args)->features);
}

/* Moves from the request of the feature before, or from one of zeros, to that of `feature`. */
static void next_request(const tfrecord_args *args, int feature, request *r)
{
    static const int64_t none[1];
    const int64_t *shape = args->shapes.count ? args->shapes.at : none;
    const int64_t *fallback = args->defaults.count ? args->defaults.at : none;

    if (feature > 0) {
        shape = r->shape.at + r->shape.count;
        fallback = r->fallback.at + STK_MAX(r->fallback.count, 0);
    }
    *r = (request){args->features.at[feature],
                   (stk_type)args->dtypes.at[feature],
                   {shape, args->ranks.at[feature]},
                   {fallback, args->default_sizes.at[feature]}};
}

static bool varies(const request *r)
{
    return r->shape.count > 0 && r->shape.at[0] == STK_UNKNOWN;
}

/* The product of the extents that are given, or -1 if they are negative or absurd. */
static int64_t fixed_volume(const request *r)
{
    int64_t volume = 1;

    for (int64_t axis = varies(r) ? 1 : 0; axis < r->shape.count; axis++) {
        volume *= r->shape.at[axis];
        if (r->shape.at[axis] < 0 || volume > INT32_MAX)
            return -1;
    }
    return volume;
}

static bool is_one_string(const request *r)
{
    return !varies(r) && fixed_volume(r) == 1;
}

/* `rows` stands for a first extent that varies. Strings have one more axis, of `bytes`. */
static stk_tensor *shape_feature(stk_workspace *ws, int output, const request *r, int64_t rows,
                                 int64_t bytes)
{
    const bool is_of_strings = r->type == STRING_BYTES || r->type == STRING_LENGTHS;
    const int rank = is_of_strings && is_one_string(r) ? 0 : (int)r->shape.count;
    stk_tensor *tensor = stk_shape_output(ws, output, r->type, rank, r->shape.at);

    if (varies(r))
        tensor->shape[0] = rows;
    if (r->type == STRING_BYTES)
        tensor->shape[tensor->ndim++] = bytes;
    return tensor;
}

static stk_status check_lists(const tfrecord_args *args)
{
    const int64_t count = args->features.count;
    int64_t extents = 0, bytes = 0;

    if (args->dtypes.count != count || args->ranks.count != count ||
        args->default_sizes.count != count)
        return stk_fail(STK_ERROR_ARGUMENT,
                        "`dtypes`, `ranks` and `default_sizes` must be as long as `features`");
    for (int64_t i = 0; i < count; i++) {
        const int64_t type = args->dtypes.at[i];
        if (type != STRING_BYTES && type != STRING_LENGTHS && type != STK_FLOAT32 &&
            type != STK_INT64)
            return stk_fail(STK_ERROR_ARGUMENT, "`dtypes` must be uint8, int32, float32 or int64");
        STK_TRY(stk_check_limit(STK_LIMIT_RANK, args->ranks.at[i]));
        extents += args->ranks.at[i];
        bytes += STK_MAX(args->default_sizes.at[i], 0);
    }
    if (extents != args->shapes.count || bytes != args->defaults.count)
        return stk_fail(STK_ERROR_ARGUMENT, "`ranks` and `default_sizes` must add up to the "
                                            "lengths of `shapes` and `defaults`");
    return STK_OK;
}

static stk_status check_request(const request *r)
{
    const int64_t volume = fixed_volume(r), width = (int64_t)stk_type_size(r->type);

    if (volume < 0 || (volume == 0 && varies(r)))
        return stk_fail(STK_ERROR_ARGUMENT, "its shape is negative, empty or too large");
    if (r->type == STRING_BYTES)
        return is_one_string(r) ? STK_OK : stk_check_limit(STK_LIMIT_RANK, r->shape.count + 1);
    if (!varies(r) && r->fallback.count >= 0 && r->fallback.count != width &&
        r->fallback.count != width * volume)
        return stk_fail(STK_ERROR_ARGUMENT,
                        "its default must be one number or %" PRId64 ", but is %" PRId64, volume,
                        r->fallback.count / width);
    return STK_OK;
}

static stk_status infer(stk_workspace *ws)
{
    const tfrecord_args *args = stk_args(ws);
    request r = {0};

    STK_TRY(stk_refuse_empty_list(ws, &args->path, "path"));
    STK_TRY(stk_refuse_empty_list(ws, &args->features, "features"));
    STK_TRY(check_lists(args));
    for (int i = 0; i < stk_output_count(ws); i++) {
        next_request(args, i, &r);
        STK_TRY(stk_error_prefix(check_request(&r), "the feature \"%s\": ", r.name));
        shape_feature(ws, i, &r, STK_UNKNOWN, STK_UNKNOWN);
    }
    return STK_OK;
}

static stk_status open_reader(stk_workspace *ws, void **state)
{
    const tfrecord_args *args = stk_args(ws);
    const stk_shard_source source = {
        args->path,
        args->index_path,
        args->manifest,
        {"tfrecord", stk_tfrecord_scan, .starts = stk_tfrecord_starts}};
    stk_sharded_reader *reader = NULL;

    STK_TRY(STK_NEW(reader, 1));
    *state = reader;
    return stk_sharded_open(ws, reader, &source, NULL);
}

static const char *name_of(stk_type type)
{
    return type == STRING_BYTES ? "string" : stk_type_name(type);
}

static int64_t length_of(stk_span string)
{
    return string.end - string.at;
}

static stk_status give_strings(stk_workspace *ws, int output, const request *r, int64_t rows,
                               const stk_feature *found)
{
    stk_span list = found->list;
    int64_t longest = 0;

    for (int64_t i = 0; i < found->count; i++) {
        const int64_t length = length_of(stk_take_feature_string(&list));
        longest = STK_MAX(longest, length);
    }
    const stk_tensor *tensor = shape_feature(ws, output, r, rows, longest);
    STK_TRY(stk_allocate_output(ws, output));
    list = found->list;
    for (int64_t i = 0; i < found->count && longest > 0; i++) {
        const stk_span string = stk_take_feature_string(&list);
        const size_t length = (size_t)length_of(string);
        memset(mempcpy((uint8_t *)tensor->data + i * longest, string.at, length), 0,
               (size_t)longest - length);
    }
    return STK_OK;
}

static void copy_lengths(const stk_feature *found, int32_t *to)
{
    stk_span list = found->list;

    for (int64_t i = 0; i < found->count; i++)
        to[i] = (int32_t)length_of(stk_take_feature_string(&list));
}

static stk_status give_values(stk_workspace *ws, int output, const request *r,
                              const stk_feature *found)
{
    const int64_t volume = fixed_volume(r);
    const stk_type stored = r->type == STRING_LENGTHS ? STRING_BYTES : r->type;

    if (found->count > 0 && found->type != stored)
        return stk_fail(STK_ERROR_DATA, "the feature \"%s\" is of type %s, not %s", r->name,
                        name_of(found->type), name_of(stored));
    if (varies(r) ? found->count % volume != 0 : found->count != volume)
        return stk_fail(STK_ERROR_DATA,
                        "the feature \"%s\" has %" PRId64 " values, but its shape needs %s%" PRId64,
                        r->name, found->count, varies(r) ? "a multiple of " : "", volume);
    const int64_t rows = varies(r) ? found->count / volume : 0;
    if (r->type == STRING_BYTES)
        return give_strings(ws, output, r, rows, found);
    const stk_tensor *tensor = shape_feature(ws, output, r, rows, 0);
    STK_TRY(stk_allocate_output(ws, output));
    if (r->type == STRING_LENGTHS)
        copy_lengths(found, tensor->data);
    else if (found->count > 0)
        stk_feature_copy(found, tensor->data);
    return STK_OK;
}

/* A slip in a name must not train on the default, or on no boxes, unnoticed. */
static stk_status report_absence(stk_workspace *ws, int output, const request *r, stk_span example)
{
    stk_sharded_reader *reader = stk_state(ws);
    const uint64_t bit = UINT64_C(1) << output % 64;
    const bool is_required = r->fallback.count < 0 && !varies(r);
    char names[1024];

    /* Lengths are asked for beside their strings, which have the warning. */
    if (!is_required &&
        (r->type == STRING_LENGTHS || (atomic_fetch_or(&reader->warned_of, bit) & bit)))
        return STK_OK;
    stk_example_list_names(example, names, sizeof names);
    if (is_required)
        return stk_fail(STK_ERROR_DATA,
                        "it has no value for \"%s\", which has no default; its features are %s",
                        r->name, names);
    stk_warn(ws,
             "the record has no value for \"%s\"; it and others like it get %s. Its features "
             "are %s",
             r->name, varies(r) ? "an empty tensor" : "the default", names);
    return STK_OK;
}

static stk_status give_default(stk_workspace *ws, int output, const request *r)
{
    const stk_tensor *tensor = shape_feature(ws, output, r, 0, r->fallback.count);

    STK_TRY(stk_allocate_output(ws, output));
    for (size_t i = 0, bytes = stk_tensor_bytes(tensor); i < bytes; i++)
        ((uint8_t *)tensor->data)[i] = (uint8_t)r->fallback.at[i % (size_t)r->fallback.count];
    return STK_OK;
}

static stk_status give_features(stk_workspace *ws, stk_span example)
{
    const tfrecord_args *args = stk_args(ws);
    stk_feature *found = stk_scratch(ws, (size_t)args->features.count * sizeof *found);
    request r = {0};

    if (!found)
        return STK_ERROR_MEMORY;
    STK_TRY(stk_example_find(example, args->features, found));
    for (int i = 0; i < stk_output_count(ws); i++) {
        next_request(args, i, &r);
        const bool is_absent = found[i].type == STK_NO_TYPE;
        if (is_absent)
            STK_TRY(report_absence(ws, i, &r, example));
        STK_TRY(is_absent && !varies(&r) ? give_default(ws, i, &r)
                                         : give_values(ws, i, &r, &found[i]));
    }
    return STK_OK;
}

static stk_status give_record(stk_workspace *ws, const stk_shard_sample *sample)
{
    const stk_members *members = sample->members;
    const size_t record = sample->place;
    const int64_t offset = members->starts[record];
    const uint8_t *bytes = NULL;
    char source[PATH_MAX + 32];
    stk_span example;

    snprintf(source, sizeof source, "%s at index %" PRId64, members->path, offset);
    STK_TRY(stk_set_source(ws, source, 0));
    STK_TRY(stk_sharded_read(ws, sample, offset, stk_tfrecord_size(members, record), &bytes));
    STK_TRY(stk_tfrecord_unwrap(members, record, bytes, &example));
    return stk_error_prefix(give_features(ws, example), "the record at offset %" PRId64 ": ",
                            offset);
}

static stk_status read_sample(stk_workspace *ws, int64_t index)
{
    return stk_sharded_take(ws, index, give_record);
}

const stk_op stk_op_readers_tfrecord = {
    .size = sizeof(stk_op),
    .name = "readers.tfrecord",
    .old_names = STK_WORDS("tfrecord_reader"),
    .doc = "Reads tf.train.Example records from TFRecord files, in any order, verifies their "
           "checksums, and gives a tensor for each feature. A string is a vector of uint8, and "
           "several are rows, padded with zeros to the longest. A "
           "sample's source_info is \"FILE at index OFFSET\".",
    .count_outputs = count_outputs,
    .params = params,
    .args_size = sizeof(tfrecord_args),
    .traits = STK_READER_TRAITS,
    .infer = infer,
    .open = open_reader,
    STK_SHARDED_CALLBACKS,
    .read = read_sample,
};
